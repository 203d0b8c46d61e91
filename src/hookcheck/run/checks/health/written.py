"""What the rounds so far did to one node, as far as it bears on health."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from hookcheck.harness import volatile
from hookcheck.harness.state import Difference, Kind
from hookcheck.harness.trace import Round
from hookcheck.run.checks.in_force import is_backup, made_by_packages

INSTANCE = "hookcheck"  # systemd can load a template only as an instance.
_UNIT = r"\w[\w:.\\-]*(?:@[\w:.\\-]*)?(?<!-)\.(?:service|socket|timer|path|mount|automount|swap|slice|target)"
_UNIT_FILE = re.compile(
    rf"/(?:etc|run|lib|usr/lib|usr/local/lib)/systemd/system/(?:[^/]+\.(?:wants|requires)/)?({_UNIT})(?:\.d/[^/]+\.conf)?",
    re.ASCII,
)
_SCRATCH = ("/tmp/", "/var/tmp/", "/dev/shm/", "/var/backups/")


def unit_of(path: str) -> str | None:
    """The unit that this file defines, extends or enables."""
    match = _UNIT_FILE.fullmatch(path)
    return match[1].replace("@.", f"@{INSTANCE}.") if match else None


@dataclass(frozen=True, slots=True)
class Written:
    files: dict[str, Difference]  # Files and links that the hooks wrote or removed themselves.
    packaged: frozenset[str]  # The units that came with packages.
    units: dict[str, Difference]  # Those that were enabled, disabled, started or stopped.
    since: float | None  # When the last round began. None if it ran no hook here.

    @classmethod
    def on(cls, target: str, rounds: Sequence[Round]) -> Self:
        drift = [change for change in rounds[-1].drift if change.subject.target == target] if rounds else []
        of_packages = {subject for round_ in rounds for subject in made_by_packages(round_, target)}
        files, packaged, units = {}, set(), {}
        for change in drift:
            _, kind, name = change.subject
            if kind is Kind.UNIT and re.fullmatch(_UNIT, name, re.ASCII) and not volatile.UNITS.fullmatch(name):
                units[name.replace("@.", f"@{INSTANCE}.")] = change
            elif kind is not Kind.FILE:
                continue
            elif change.subject in of_packages or (change.after and change.after.packaged):
                packaged.add(unit_of(name) or "")
            elif _has_new_content(change) and not is_backup(name) and not name.startswith(_SCRATCH):
                files[name] = change
        runs = [run for round_ in rounds[-1:] for run in round_.steps if run.step.target == target]
        since = min((task.started for run in runs for task in run.tasks if task.started), default=None)
        return cls(files, frozenset(packaged), units, since)

    @property
    def present(self) -> list[str]:
        return [path for path, change in self.files.items() if change.after]

    def files_of(self, unit: str) -> tuple[str, ...]:
        """Without the links that enable it."""
        names = (unit, re.sub(r"@.*\.", f"@{INSTANCE}.", unit))
        return tuple(
            path for path in self.files if unit_of(path) in names and not re.search(r"\.(wants|requires)/", path)
        )

    def earlier(self, paths: Sequence[str]) -> dict[str, str]:
        """What these files held on the fresh node. A file that was not there is empty."""
        befores = {path: self.files[path].before for path in paths}
        return {path: before.text or "" if before else "" for path, before in befores.items()}

    def is_newly_enabled(self, unit: str) -> bool:
        change = self.units.get(unit)
        was, now = (e and e.facts["at boot"] for e in (change.before, change.after)) if change else (None, None)
        return now != was and str(now).startswith("enabled")


def _has_new_content(change: Difference) -> bool:
    old, new = (
        entry and (entry.facts.get("content") or entry.facts.get("target")) for entry in (change.before, change.after)
    )
    return old != new
