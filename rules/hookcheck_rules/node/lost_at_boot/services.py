"""Services that a hook starts, and that nothing starts at boot."""

import posixpath
import re

from hookcheck.api import Change, Resource, Verb, fill, is_known
from hookcheck_rules.node.lost_at_boot.bundle import Provisions
from hookcheck_rules.node.steps import Step

_RPM = frozenset({"yum", "dnf", "dnf5", "zypper"})
# A distribution enables these, or starts them on demand.
_PRESET = re.compile(
    r"systemd-.*|ssh|sshd|crond?|chronyd?|auditd|rsyslog|dbus|firewalld|ufw|tuned|irqbalance|NetworkManager|network(ing)?"
    r"|apparmor|udev|multipathd|rpcbind|rpc-statd|lvm2-.*|getty.*|sssd|procps|kmod|snapd|fstrim|logrotate|cloud-.*"
)
_OF_A_NODE = re.compile(r"kubelet|containerd|docker|crio|etcd|k[03]s.*|rke2.*")  # Whoever installed them enabled them.
_DECIDING = (Verb.ENABLE, Verb.DISABLE, Verb.MASK, Verb.STOP)
_PRESETTING = frozenset({"preset", "preset-all", "add-wants"})
_LINK = r"(\.(wants|requires)/|/rc\d\.d/S\d+)"
_DEPENDENCY = r"(?m)^\s*(Wants|Requires|BindsTo|Upholds|Unit|Also)\s*="


class Services:
    """What is asked for each unit is gathered once, as a bundle may have thousands."""

    def __init__(self, bundle: Provisions) -> None:
        self._bundle = bundle
        steps, changes = bundle.steps, bundle.changes
        # Those of which the bundle says whether they start at boot, or that it only runs for a while.
        switched = {each.name for each in changes if each.resource is Resource.UNIT and each.verb in _DECIDING}
        self._decided = switched | {step.text("name", "service", "unit") for step in steps if "enabled" in step.args}
        presets = (step for step in steps if step.program == "systemctl" and not _PRESETTING.isdisjoint(step.words))
        self._decides_any = any(presets) or not all(map(is_known, switched))

        self._packages = [
            each.name for each in changes if each.resource is Resource.PACKAGE and each.verb is Verb.CREATE
        ]
        is_debian = any(step.module in ("apt", "package") or step.program.startswith("apt") for step in steps)
        self._uses_rpm = not is_debian and any(step.module in _RPM or step.program in _RPM for step in steps)

        self._files: dict[str, list[Change]] = {}  # By their last names.
        for change in bundle.files:
            self._files.setdefault(posixpath.basename(change.name), []).append(change)
        self._links = [each.name for each in bundle.files if re.search(_LINK, each.name)]
        texts = ((posixpath.basename(each.name), fill(each.content or "", "")) for each in bundle.files)
        self._dependants = [(name, text) for name, text in texts if re.search(_DEPENDENCY, text)]
        self._deferred_words = {word for step in steps if step.is_deferred for word in step.words}

    def is_left_disabled(self, step: Step, unit: str, verb: Verb) -> bool:
        stem = unit.removesuffix(".service")
        related = {stem, *(f"{stem}.{kind}" for kind in ("service", "socket", "timer", "path"))}
        if not is_known(unit) or self._decides_any or not related.isdisjoint(self._decided):
            return False
        names = {stem, f"{stem}.service", re.sub(r"@.*", "@.service", stem)}
        if own := [each for name in names for each in self._files.get(name, ()) if "/systemd/" in each.name]:
            is_meant_for_boot = any(re.search(r"(?m)^\s*(Wanted|Required)By\s*=", each.content or "") for each in own)
            is_downloaded = all(each.content is None for each in own) and bool(_OF_A_NODE.fullmatch(stem))
            return (is_meant_for_boot or is_downloaded) and not self._is_pulled_in(stem)
        if verb is not Verb.START or step.is_handler or "." in stem or _PRESET.fullmatch(stem):
            return False
        if self._packages:  # A Debian package enables its service, and an RPM does not.
            is_brought = any(_letters(name).startswith(_letters(stem).removesuffix("d")) for name in self._packages)
            return self._uses_rpm and is_brought and not self._is_pulled_in(stem)
        is_revival = bool(step.source.guards) or _OF_A_NODE.fullmatch(stem)
        return not is_revival and not self._is_pulled_in(stem)

    def _is_pulled_in(self, stem: str) -> bool:
        name, unevaluated = re.escape(stem), self._bundle.unevaluated
        return (
            ("." not in stem and any(f"{stem}.{kind}" in self._files for kind in ("timer", "socket", "path")))
            or any(re.search(f"{_LINK}{name}", link) for link in self._links)
            or any(file != stem and re.search(rf"{_DEPENDENCY}.*\b{name}\b", text) for file, text in self._dependants)
            or stem in self._deferred_words
            or self._bundle.has_unseen_code
            or (stem in unevaluated and bool(re.search(rf"(?m)^(?=.*enable).*{name}", unevaluated)))
        )


def _letters(name: str) -> str:
    """The package `cri-o` brings the service `crio`."""
    return name.replace("-", "")
