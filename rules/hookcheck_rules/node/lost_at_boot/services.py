"""Services that a hook starts, and that nothing starts at boot."""

import posixpath
import re

from hookcheck.api import Resource, Verb, fill, is_known
from hookcheck_rules.node.lost_at_boot.bundle import Provisions
from hookcheck_rules.node.steps import Step

_RPM = frozenset({"yum", "dnf", "dnf5", "zypper"})
# A distribution enables these, or starts them on demand.
_PRESET = re.compile(
    r"systemd-.*|ssh|sshd|crond?|chronyd?|auditd|rsyslog|dbus|firewalld|ufw|tuned|irqbalance|NetworkManager|network(ing)?"
    r"|apparmor|udev|multipathd|rpcbind|rpc-statd|lvm2-.*|getty.*|sssd|procps|kmod|snapd|fstrim|logrotate|cloud-.*"
)
_OF_A_NODE = re.compile(r"kubelet|containerd|docker|crio|etcd|k[03]s.*|rke2.*")  # Whoever installed them enabled them.


def is_left_disabled(step: Step, unit: str, verb: Verb, bundle: Provisions) -> bool:
    stem = unit.removesuffix(".service")
    if not is_known(unit) or _is_decided(stem, bundle):
        return False
    names = {stem, f"{stem}.service", re.sub(r"@.*", "@.service", stem)}
    own = [each for each in bundle.files if "/systemd/" in each.name and posixpath.basename(each.name) in names]
    if own:
        is_meant_for_boot = any(re.search(r"(?m)^\s*(Wanted|Required)By\s*=", each.content or "") for each in own)
        is_downloaded = all(each.content is None for each in own) and bool(_OF_A_NODE.fullmatch(stem))
        return (is_meant_for_boot or is_downloaded) and not _is_pulled_in(stem, bundle)
    if verb is not Verb.START or step.is_handler or "." in stem or _PRESET.fullmatch(stem):
        return False
    installers = [each for each in bundle.steps if each.module in _RPM or each.program in _RPM]
    packages = [each for each in bundle.changes if each.resource is Resource.PACKAGE and each.verb is Verb.CREATE]
    if packages:  # A Debian package enables its service, and an RPM does not.
        is_debian = any(each.module in ("apt", "package") or each.program.startswith("apt") for each in bundle.steps)
        is_brought = any(_letters(each.name).startswith(_letters(stem).removesuffix("d")) for each in packages)
        return bool(installers) and is_brought and not is_debian and not _is_pulled_in(stem, bundle)
    is_revival = bool(step.source.guards) or _OF_A_NODE.fullmatch(stem)
    return not is_revival and not _is_pulled_in(stem, bundle)


def _letters(name: str) -> str:
    """The package `cri-o` brings the service `crio`."""
    return name.replace("-", "")


def _is_decided(stem: str, bundle: Provisions) -> bool:
    """Whether the bundle says if the unit is to start at boot, or only runs it for a while."""
    related = {stem, *(f"{stem}.{kind}" for kind in ("service", "socket", "timer", "path"))}
    for change in bundle.changes:
        is_it = change.resource is Resource.UNIT and (change.name in related or not is_known(change.name))
        if is_it and change.verb in (Verb.ENABLE, Verb.DISABLE, Verb.MASK, Verb.STOP):
            return True
    return any(
        ("enabled" in step.args and step.text("name", "service", "unit") in related)
        or (step.program == "systemctl" and not {"preset", "preset-all", "add-wants"}.isdisjoint(step.words))
        for step in bundle.steps
    )


def _is_pulled_in(stem: str, bundle: Provisions) -> bool:
    name = re.escape(stem)
    by_file = re.compile(rf"\.(wants|requires)/{name}|/rc\d\.d/S\d+{name}")
    by_unit = re.compile(rf"(?m)^\s*(Wants|Requires|BindsTo|Upholds|Unit|Also)\s*=.*\b{name}\b")
    for change in bundle.files:
        is_trigger = posixpath.basename(change.name) in (f"{stem}.timer", f"{stem}.socket", f"{stem}.path")
        if (is_trigger and "." not in stem) or by_file.search(change.name):
            return True
        if by_unit.search(fill(change.content or "", "")) and posixpath.basename(change.name) != stem:
            return True
    if any(step.is_deferred and stem in step.words for step in bundle.steps):
        return True
    return bundle.has_unseen_code or bool(re.search(rf"(?m)^(?=.*enable).*{name}", bundle.unevaluated))
