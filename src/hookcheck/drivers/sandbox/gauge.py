"""Tells which of its bounds a node has run into."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from hookcheck.drivers.sandbox.bounds import Bounds
from hookcheck.drivers.sandbox.keeper.cgroups import INNER

# The files and keys that count refusals, in both versions of cgroups. A unit's own MemoryMax is not counted in these.
_COUNTERS = {
    "memory": (("memory.events.local", "oom"), (f"{INNER}/memory.oom_control", "oom_kill")),
    "processes": (("pids.events", "max"), (f"{INNER}/pids.events", "max")),
}
_NEARLY_NO_BYTES = 2**20


class Gauge:
    def __init__(self, bounds: Bounds, cgroups: Sequence[Path], disk: Path) -> None:
        self._bounds, self._cgroups, self._disk = bounds, cgroups, disk
        self._counts = dict.fromkeys(_COUNTERS, 0)

    def reached(self) -> dict[str, int]:
        """Since the last call, each with its amount."""
        earlier, self._counts = self._counts, {name: self._count(name) for name in _COUNTERS}
        names = [name for name, count in self._counts.items() if count > earlier[name]]
        return {name: getattr(self._bounds, name) for name in (*names, *(["disk"] if self._is_full() else []))}

    def _count(self, name: str) -> int:
        total = 0
        for cgroup in self._cgroups:
            for file, key in _COUNTERS[name]:
                with suppress(OSError):
                    total += int(dict(map(str.split, (cgroup / file).read_text().splitlines())).get(key, 0))
        return total

    def _is_full(self) -> bool:
        try:
            usage = os.statvfs(self._disk)
        except OSError:
            return False
        return usage.f_blocks > 0 and (usage.f_bavail * usage.f_frsize < _NEARLY_NO_BYTES or not usage.f_favail)
