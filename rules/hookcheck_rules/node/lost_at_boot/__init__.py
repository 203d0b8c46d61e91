import re
from collections.abc import Callable, Iterator
from functools import cache, partial

from hookcheck.api import Change, Inspection, Problem, Resource, Verb, is_known
from hookcheck_rules.node.lost_at_boot.bundle import Provisions
from hookcheck_rules.node.lost_at_boot.services import Services
from hookcheck_rules.node.steps import Step, is_scratch, tears_down
from hookcheck_rules.wording import listed

Loss = tuple[str, str, str]  # A message with `{}` for what is lost, that thing, and the remedy.

_WORKLOAD = re.compile(r"applies the (DaemonSet|Deployment|StatefulSet) ")
_MODULE_LISTS = r"modules-load\.d|/etc/(rc\.)?modules\b|sysconfig/modules|initramfs-tools/modules|dracut"
_SYSCTL_FILES = r"sysctl\.(d|conf)|/ufw/|(?m:^sysctl )"
# Writing these does something once, and sets nothing.
_TRIGGERS = re.compile(r"drop_caches|compact_memory|stat_refresh|\.flush$|binfmt_misc|ns_last_pid|kernel\.sysrq")


def inspect(inspection: Inspection) -> Iterator[Problem]:
    bundle = Provisions(inspection)
    services = cache(partial(Services, bundle))  # Most bundles start none.
    found: dict[object, tuple[Step, str, str, list[str]]] = {}
    for step in bundle.steps:
        if step.is_local or not (step.changes or step.words or step.module == "modprobe"):
            continue
        for message, thing, remedy in _losses(step, bundle, services):
            if not (_runs_at_boot(step) or tears_down(step, inspection)):
                found.setdefault((step.source.span, message), (step, message, remedy, []))[3].append(thing)
    for step, message, remedy, things in found.values():
        yield step.problem("lost-at-boot", message.format(listed(things)), remedy)


def _runs_at_boot(step: Step) -> bool:
    """The Pods of a workload start again with their node."""
    return step.is_deferred or any(_WORKLOAD.match(hop.message) for hop in step.source.via)


def _losses(step: Step, bundle: Provisions, services: Callable[[], Services]) -> Iterator[Loss]:
    if step.program == "swapoff" and step.words and not _keeps_swap_off(bundle):
        message = "`{}` lasts until the next boot, and nothing takes the swap area out of /etc/fstab"
        yield message, " ".join(("swapoff", *step.words)), "Comment out the entry in /etc/fstab, or mask `swap.target`."
    elif step.program == "setenforce" and not _keeps_selinux(step, bundle):
        message = "`{}` lasts until the next boot, and nothing changes /etc/selinux/config"
        yield message, " ".join(("setenforce", *step.words)), "Set `SELINUX=` in /etc/selinux/config too."
    elif step.program == "mount" and (point := _mount_point(step)) and not _keeps_mount(point, bundle):
        yield "mounts {}, and nothing mounts it at the next boot", point, "Add it to /etc/fstab, or write a mount unit."
    for module in _loaded(step):
        if not _keeps_module(module, bundle):
            message = "loads {} into the kernel, and nothing does so at the next boot"
            yield message, module, "List each module in a `.conf` file in /etc/modules-load.d."
    for change in step.changes:
        if change.resource is Resource.FILE and change.verb in (Verb.WRITE, Verb.APPEND):
            yield from _kernel_setting(change, bundle)
        elif change.resource is Resource.UNIT and change.verb in (Verb.START, Verb.RESTART):  # noqa: SIM102
            if services().is_left_disabled(step, change.name, change.verb):
                message = "starts {}, and nothing enables it for the next boot"
                yield message, change.name, "Add `enabled: true`, or use `systemctl enable --now`."


def _keeps_swap_off(bundle: Provisions) -> bool:
    for change in bundle.changes:
        if change.name == "/etc/fstab":
            is_other_entry = change.verb is Verb.APPEND or re.match(r"\S+ /\S* \w+", change.content or "")
            if change.verb is Verb.WRITE or not is_other_entry:
                return True
        elif (
            change.resource is Resource.UNIT and change.verb in (Verb.MASK, Verb.DISABLE) and not is_known(change.name)
        ) or (change.resource is not Resource.OBJECT and re.search("swap|zram|waagent", change.name)):
            return True
    return bundle.runs("swapon", "-a") or _turns_swap_on(bundle) or bundle.may_set("fstab", "swapoff|swap=|noswap")


def _turns_swap_on(bundle: Provisions) -> bool:
    return any(step.program == "swapon" and step.operands for step in bundle.steps)


def _keeps_selinux(step: Step, bundle: Provisions) -> bool:
    if [word.lower() for word in step.words] not in (["0"], ["permissive"]):
        return True
    if bundle.uses("selinux") or bundle.runs("setenforce", "1") or bundle.runs("grubby"):
        return True
    return any("selinux" in each.name for each in bundle.files) or bundle.may_set("selinux", "setenforce|selinux=0")


def _mount_point(step: Step) -> str:
    """Only of a disk or a share. With one operand, /etc/fstab has the entry already."""
    if len(step.operands) < 2 or any(re.search("remount|loop|bind", word) for word in step.words):
        return ""
    source, point = step.operands[-2:]
    is_storage = re.match(r"/dev/(?!sr|cdrom|loop)|UUID=|LABEL=|[^/]+:/", source)
    is_for_a_while = is_scratch(point) or point.rstrip("/") == "/mnt" or point.startswith("/media")
    return point if is_storage and point.startswith("/") and not is_for_a_while else ""


def _keeps_mount(point: str, bundle: Provisions) -> bool:
    is_listed = any(change.name.endswith(("/fstab", ".mount")) for change in bundle.files)
    return is_listed or bundle.runs("umount") or bundle.may_set("fstab", re.escape(point))


def _loaded(step: Step) -> list[str]:
    if step.module == "modprobe":
        is_loaded = step.text("state") in ("", "present") and step.text("persistent") in ("", "disabled")
        return [step.text("name")] if is_loaded and "name" in step.args else []
    if step.program != "modprobe" or step.has_option("[rncDRV]"):
        return []
    if any(word.startswith(("--remove", "--dry-run", "--show", "--resolve")) for word in step.words):
        return []
    return step.operands if step.has_option("a", "--all") else step.operands[:1]


def _keeps_module(module: str, bundle: Provisions) -> bool:
    if not is_known(module):
        is_listed = bundle.writes(_MODULE_LISTS) or any("persistent" in step.args for step in bundle.steps)
        return is_listed or bundle.may_set(_MODULE_LISTS, "modprobe")
    either_spelling = "[-_]".join(map(re.escape, re.split("[-_]", module)))
    name = rf"(?<![\w-]){either_spelling}(?![\w-])"
    for step in bundle.steps:
        is_unloaded = step.program == "rmmod" or (step.program == "modprobe" and step.has_option("r", "--remove"))
        is_decided = step.module == "modprobe" and not _loaded(step)
        if (is_unloaded or is_decided) and re.search(name, " ".join((*step.words, step.text("name")))):
            return True
    return module == "configs" or bundle.may_set(_MODULE_LISTS, name)  # `configs` only shows how the kernel was built.


def _kernel_setting(change: Change, bundle: Provisions) -> Iterator[Loss]:
    path = change.name
    if not path.startswith(("/proc/sys/", "/sys/kernel/mm/")):
        return
    places = {each.source.span for each in bundle.steps if any(other.name == path for other in each.changes)}
    values = {other.content for other in bundle.changes if other.name == path}
    if len(places) > 1 and len(values) > 1:  # It is changed for a while, and then put back.
        return
    if path.startswith("/sys/"):
        if not (
            bundle.runs("grubby") or bundle.runs("tuned-adm") or bundle.may_set(r"sysfs|sysctl\.", "hugepage|/mm/")
        ):
            yield (
                "sets {} until the next boot only",
                path,
                "Set it in /etc/tmpfiles.d, or on the kernel's command line.",
            )
        return
    key = path.removeprefix("/proc/sys/").replace("/", ".")
    if not is_known(key) and (bundle.uses("sysctl") or bundle.writes(_SYSCTL_FILES)):
        return
    pattern = "[./]".join(rf"(?:{re.escape(part)}|\*)" for part in key.split(".")) + r"(?![\w-])"
    is_by_module = any(each.module == "sysctl" and each.text("name", "key") == key for each in bundle.steps)
    if not (_TRIGGERS.search(key) or is_by_module or bundle.may_set(_SYSCTL_FILES, pattern)):
        yield "sets {} until the next boot only", key, "Put the setting in a `.conf` file in /etc/sysctl.d."
