"""How much of this machine a node may use."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from hookcheck.model.errors import UsageError

_UNITS = {"": 1, "K": 2**10, "M": 2**20, "G": 2**30}


@dataclass(frozen=True, slots=True)
class Bounds:
    memory: int = 4 * 2**30  # The disk is held in memory, and counts towards this.
    processes: int = 4096
    disk: int = 2 * 2**30

    @classmethod
    def read(cls, environ: Mapping[str, str]) -> "Bounds":
        chosen = {}
        for name in ("memory", "processes", "disk"):
            variable = f"HOOKCHECK_NODE_{name.upper()}"
            if text := environ.get(variable):
                if not (match := re.fullmatch(r"([1-9][0-9]{0,12})([KMG]?)", text.upper())):
                    raise UsageError(f"{variable} is {text!r}, which is not an amount.", "Write it as 512, 800M or 4G.")
                chosen[name] = int(match[1]) * _UNITS[match[2]]
        return cls(**chosen)

    def cgroup_limits(self) -> dict[str, int]:
        """By file, for both versions of cgroups."""
        return {
            "memory.max": self.memory,
            "memory.swap.max": 0,
            "memory.limit_in_bytes": self.memory,
            "memory.memsw.limit_in_bytes": self.memory,
            "pids.max": self.processes,
        }
