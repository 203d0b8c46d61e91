"""What a driver or a cluster source adds to `hookcheck doctor`, `setup` and `clean`."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from typing import Protocol, runtime_checkable

from hookcheck.model.node import NodeSpec, Progress


class Health(StrEnum):
    OK = "ok"
    LIMITED = "limited"  # Runs work, with less than they could have.
    MISSING = "missing"


@dataclass(frozen=True, slots=True)
class Diagnosis:
    health: Health
    finding: str
    remedy: str = ""


@runtime_checkable
class Maintained(Protocol):
    """A driver that keeps things on this machine."""

    def diagnose(self) -> Iterable[Diagnosis]:
        """Tries what it reports, but builds nothing and keeps nothing."""

    def set_up(self, spec: NodeSpec, progress: Progress) -> None:
        """Build now what a node like `spec` would have to wait for."""

    def clean(self, *, kept: bool) -> Iterable[str]:
        """Remove what killed runs left, and with `kept` the kept nodes too. One sentence for each."""


@runtime_checkable
class Prefetching(Protocol):
    """A cluster source that has something to fetch in a plain `hookcheck setup`."""

    def prefetch(self, progress: Progress) -> None:
        """Many projects need no cluster, so what stands in the way of one is only reported."""
