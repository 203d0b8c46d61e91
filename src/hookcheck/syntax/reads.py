"""The record of what a piece of work has asked about files, whatever the answers were."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(eq=False, slots=True)
class Reads:
    sought: set[Path] = field(default_factory=set)  # Asked what it is, or looked for in vain.
    read: set[Path] = field(default_factory=set)
    listed: set[Path] = field(default_factory=set)
    picked: set[tuple[Path, re.Pattern[str]]] = field(default_factory=set)  # Listed only for the names that match.
    searched: set[tuple[str, Path, tuple[str, ...]]] = field(default_factory=set)  # The arguments of `Files.holding`.
    parts: set["Reads"] = field(default_factory=set)  # Of other work that it rests on. Many may share one.

    def flattened(self) -> "Reads":
        whole = Reads()
        for part in self._with_parts():
            whole.sought |= part.sought
            whole.read |= part.read
            whole.listed |= part.listed
            whole.picked |= part.picked
            whole.searched |= part.searched
        return whole

    def _with_parts(self) -> Iterator["Reads"]:
        seen, pending = {self}, [self]
        while pending:
            yield (part := pending.pop())
            pending += part.parts - seen
            seen |= part.parts
