"""Which of the daemons that a rule protects a unit name or a process pattern stands for."""

import re
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import NamedTuple, Self

from hookcheck.api import Change, Resource, Verb, fill, hole_names, is_known, show

INTERRUPTIONS = frozenset({Verb.STOP, Verb.RESTART, Verb.KILL, Verb.DISABLE, Verb.MASK})

_DAEMON_SUFFIX = re.compile(r"\.(service|socket)$")
_OTHER_SUFFIX = re.compile(r"\.(timer|path|mount|automount|swap|target|slice|scope|device)$")
_SNAP_PREFIX = re.compile(r"^snap\.[^.]+\.(daemon-)?")
_PATTERN_PUNCTUATION = re.compile(r"\\[b<>]|[\\^$()\[\]]")
# Words of a variable's name that say nothing about which daemon it holds.
_PADDING = frozenset(
    "daemon default host k8s kubernetes name node pid proc process service svc systemd unit values".split()  # noqa: SIM905
)
_DAEMON_MODES = ("server", "agent", "controller", "worker", "daemon")


class Named(NamedTuple):
    name: str  # For a message.
    assumption: str = ""


@dataclass(frozen=True, slots=True)
class Daemons:
    names: tuple[str, ...]  # Of units, without `.service`, and of processes.
    families: tuple[str, ...] = ()  # Globs.
    look_alikes: tuple[str, ...] = ()  # Globs of what fits a family but does not belong to it.
    configured: tuple[str, ...] = ()  # A team's own globs, which no look-alike overrides.

    def plus(self, globs: tuple[str, ...]) -> Self:
        return replace(self, configured=globs)

    def hit_by(self, change: Change) -> Named | None:
        """The daemon that `change` acts on, if it is one of these."""
        if change.resource not in (Resource.UNIT, Resource.PROCESS):
            return None
        if self._is_unit(change.name) if change.resource is Resource.UNIT else self._is_process(change.name):
            return Named(show(change.name))
        stem = _DAEMON_SUFFIX.sub("", change.name)
        if len(variables := hole_names(stem)) == 1 and not fill(stem, ""):
            guess = "-".join(word for word in re.split(r"[_.]+", variables[0].lower()) if word and word not in _PADDING)
            known = (*self.names, *(_DAEMON_SUFFIX.sub("", glob) for glob in self.configured))
            if name := next((name for name in known if name.lower() == guess), None):
                return Named(name, f"taking the unresolved `{variables[0]}` to be {name}")
        return None

    def may_be_hit_by(self, change: Change) -> bool:
        """Whether `change` would act on one of these for some value of what is not known."""
        if change.resource is Resource.PROCESS:
            return not is_known(change.name) or change.name.isdigit()
        if change.resource is not Resource.UNIT or is_known(change.name):
            return False
        glob = fill(_stem(change.name), "*")
        return any(fnmatchcase(name, glob) for name in (*self.names, *map(_stem, self.configured)))

    def _is_unit(self, unit: str) -> bool:
        stem = _stem(unit)
        spellings = (unit, stem, f"{stem}.service")
        if any(fnmatchcase(spelling, glob) for glob in self.configured for spelling in spellings):
            return True
        if _OTHER_SUFFIX.search(unit) or any(fnmatchcase(stem, glob) for glob in self.look_alikes):
            return False
        if any(fnmatchcase(stem, glob) for glob in self.families) or fill(stem, "") in self.names:
            return True
        # systemctl takes globs.
        globs = (stem, unit) if set(stem) & set("*?[") else ()
        names = (*self.names, *map(_stem, self.configured))
        return any(fnmatchcase(name + suffix, glob) for glob in globs for name in names for suffix in ("", ".service"))

    def _is_process(self, pattern: str) -> bool:
        return any(self._is_selected(choice) for choice in _PATTERN_PUNCTUATION.sub("", pattern).split("|"))

    def _is_selected(self, pattern: str) -> bool:
        program, _, arguments = pattern.replace(".*", "*").replace(".+", "*").strip().partition(" ")
        program = program.rpartition("/")[2]
        if arguments:  # `docker logs` and `k3s kubectl` are clients.
            is_client = program in ("docker", "k0s", "k3s", "rke2") and not arguments.startswith(_DAEMON_MODES)
            return not is_client and self._is_unit(program)
        is_fragment = program.startswith("kube") and any(name.startswith(program) for name in self.names)
        return is_fragment or self._is_unit(program)


def _stem(unit: str) -> str:
    """`etcd` for `etcd@main.service`, `dockerd` for `snap.docker.dockerd`."""
    return _SNAP_PREFIX.sub("", _DAEMON_SUFFIX.sub("", unit.rpartition("/")[2])).partition("@")[0]
