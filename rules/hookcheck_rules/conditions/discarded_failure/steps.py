"""The steps that later ones depend on. Probes, clean-ups and creations that fail when repeated are not among them."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from hookcheck.api import Action, listed

_PREFIX = re.compile(r"sudo|env|timeout|nohup|time|command|retry|-.*|\w+=.*|\d+[smh]?")
_SUBCOMMANDS = {
    **dict.fromkeys(("apt", "apt-get", "yum", "dnf", "tdnf", "zypper", "snap", "pip", "pip3"), ("install",)),
    **dict.fromkeys(("docker", "podman", "nerdctl", "crictl", "ctr"), ("pull", "load", "import")),
    **dict.fromkeys(("kubectl", "oc", "calicoctl"), ("apply", "replace")),
    "kubeadm": ("init", "join", "upgrade", "pull", "renew"),
    "etcdctl": ("save", "restore"),
    "helm": ("install", "upgrade"),
    "apk": ("add",),
    "dpkg": ("-i", "--install"),
    "rpm": ("-i", "-ivh", "-U", "-Uvh", "--install"),
    "git": ("clone",),
    "netplan": ("apply",),
    "modprobe": ("br_netfilter", "overlay"),
}
# Without these, a file that was just written has no effect.
_APPLIERS = (
    "update-grub",
    "grub-mkconfig",
    "grub2-mkconfig",
    "update-initramfs",
    "update-ca-certificates",
    "update-ca-trust",
)
_HARMLESS = re.compile(r"--(?:dry-run|help|version|spider|fix-broken|check).*|plan|plugin|status|get|delete|remove")
_SETTING_UP = ("init", "join", "install", "bootstrap", "enrol", "enroll", "register", "apply", "deploy", "setup")
_TAKE_ANY_WORD = frozenset(
    """
    echo printf grep egrep pgrep pkill killall kill rm rmdir ls cat test [ [[ which type id cd mv ln mkdir stat find
    sed awk logger log systemctl service journalctl userdel groupdel umount unset
    """.split()  # noqa: SIM905
)
_NEEDED = re.compile(r"/etc/|/usr/(?:local/)?s?bin\b")
_BACKUP = re.compile(r"\.(?:bak|orig|old|save)\b|backup")
_INSTALLERS = ("package", "apt", "yum", "dnf", "dnf5", "zypper", "apk", "pacman", "snap", "pip")
_WRITERS = ("template", "copy", "lineinfile", "blockinfile", "get_url", "unarchive", "git", "k8s", "helm")
_SERVICES = ("service", "systemd", "systemd_service", "sysvinit")


class Step(NamedTuple):
    name: str  # For messages.
    unit: str = ""  # The service that it starts.
    product: str = ""  # The file that it makes.


def step_of_command(words: Sequence[str], before: Sequence[Sequence[str]] = ()) -> Step | None:
    """`before` are the earlier stages of its pipeline."""
    start = next((index for index, word in enumerate(words) if not _PREFIX.fullmatch(word)), None)
    if start is None:
        return None
    program, args = words[start].rpartition("/")[2].strip("${}"), words[start + 1 :]
    program = next((name for name in ("kubectl", "kubeadm", "helm") if program.lower().startswith(name)), program)
    operands = [arg for arg in args if not arg.startswith("-")]
    if re.fullmatch(r"(?:sha\d+|md5)sum", program) and not {"-c", "--check"}.isdisjoint(args):
        return Step(f"{program} --check")
    if any(map(_HARMLESS.fullmatch, args)):
        return None
    if program in _APPLIERS:
        return Step(program)
    if program in _SUBCOMMANDS:
        verb = next((arg for arg in args if arg in _SUBCOMMANDS[program]), None)
        return Step(f"{program} {verb}") if verb and operands != ["install"] else None
    match program, operands:
        case ("systemctl", ["start" | "restart" as verb, unit, *_]) | ("service", [unit, "start" | "restart" as verb]):
            return Step(f"{program} {verb} {unit}", unit=unit.removesuffix(".service"))
        case "systemctl", ["enable", unit, *_] if "--now" in args:
            return Step(f"systemctl enable --now {unit}", unit=unit.removesuffix(".service"))
        case "sysctl", _ if "--system" in args or "-p" in args:
            return Step("sysctl")
        case "curl" | "wget", _:
            return _download(program, args)
        case "sh" | "bash", _ if any(word in ("curl", "wget") for stage in before for word in stage):
            return Step(f"... | {program}")
        case "cp", [source, target] if _NEEDED.match(target) and not _BACKUP.search(source + target):
            return Step(f"cp {source} {target}", product=target)
        case "tar", _ if args and re.fullmatch(r"-?[a-zA-Z]*x[a-zA-Z]*|--extract", args[0]):
            return Step("tar")
        case "install", [_, *_, target]:
            return Step("install", product=target)
        case _, [verb, *_] if verb in _SETTING_UP and program not in _TAKE_ANY_WORD:
            return Step(f"{program} {verb}")
    script = operands[0].rpartition("/")[2] if program in ("sh", "bash") and operands else program
    is_installer = re.fullmatch(r"(?:install|bootstrap|setup|join)(?:[-_].*|\.sh)", script)
    return Step(is_installer[0]) if is_installer and ("/" in words[start] or script.endswith(".sh")) else None


def _download(program: str, args: Sequence[str]) -> Step | None:
    option = r"-[a-zA-Z]*o|--output" if program == "curl" else r"-[a-zA-Z]*O|--output-document"
    target = next((value for arg, value in pairwise(args) if re.fullmatch(option, arg)), "")
    if program == "curl":
        saves = bool(target) or any(re.fullmatch(r"-[a-zA-Z]*O[a-zA-Z]*", arg) for arg in args)
    else:
        saves = not any(re.fullmatch(r"-[a-zA-Z]*O(?:-|/dev/null)", arg) for arg in args)
    return Step(program, product=target) if saves and target not in ("-", "/dev/null") else None


def step_of_module(action: Action) -> Step | None:
    module, args = action.module, action.args
    state, name = str(args.get("state", "present")), ", ".join(map(str, listed(args.get("name", args.get("deb")))))
    if module in _SERVICES and state in ("started", "restarted"):
        return Step(f"{module}: {name}", unit=name.removesuffix(".service"))
    if state not in ("present", "latest", "installed", "mounted"):
        return None
    if name and (module in _INSTALLERS or (module == "modprobe" and name in _SUBCOMMANDS["modprobe"])):
        return Step(f"{module}: {name}")
    if module == "sysctl" and name.endswith((".ip_forward", ".bridge-nf-call-iptables")):  # Pods need these.
        return Step(f"{module}: {name}")
    if module in _WRITERS or module == "mount":
        target = str(args.get("dest", args.get("path", "")))
        is_backup = _BACKUP.search(target)
        # An edit of a file that may be missing is a best effort.
        is_edit = module.endswith("infile") and not args.get("create")
        return None if is_backup or is_edit else Step(f"{module}: {target or name}".rstrip(": "), product=target)
    return None
