"""What an operation does and what sets it off, apart from the words of its finding."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from hookcheck.model.finding import FaultKey, Finding, key_of
from hookcheck.model.source import Hop, Span

Trail = tuple[Hop, ...]


class Way(NamedTuple):
    """One effect behind a finding, and one trail from a hook to it."""

    origin: Path  # The hook's code.
    stage: str
    trail: Trail
    runners: tuple[Span, ...]
    span: Span
    is_certain: bool
    deed: tuple[str, ...]  # With digests for its values.


@dataclass(slots=True)
class Cause:
    """Only a baseline needs the ways and the triggers, so they are left out without one."""

    ways: list[Way] = field(default_factory=list)
    # Only a forbidden operation has these.
    deeds: set[str] = field(default_factory=set)
    triggers: dict[Span, Trail] = field(default_factory=dict)  # Each call, include or notifier, and a trail through it.


def is_forbidden(rule: str) -> bool:
    return rule.startswith("forbidden-")


@dataclass(frozen=True, slots=True)
class Causes:
    known: dict[FaultKey, Cause] = field(default_factory=dict)

    @classmethod
    def joined(cls, parts: Iterable["Causes"]) -> "Causes":
        whole = cls()
        for key, cause in (entry for part in parts for entry in part.known.items()):
            both = whole.at(key)
            both.ways += cause.ways
            both.deeds |= cause.deeds
            both.triggers = cause.triggers | both.triggers
        return whole

    def of(self, finding: Finding) -> Cause:
        return self.known.get(key_of(finding), Cause())

    def at(self, key: FaultKey) -> Cause:
        """One that may be added to."""
        return self.known.setdefault(key, Cause())

    def overlaid(self, wider: "Causes", where: Callable[[Span], bool]) -> "Causes":
        """With the causes that a lint of more bundles has found for some places."""
        return Causes(self.known | {key: cause for key, cause in wider.known.items() if where(key[0])})
