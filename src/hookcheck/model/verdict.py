"""What a check concludes."""

from dataclasses import dataclass, field
from enum import StrEnum, auto
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hookcheck.run.report.record import RoundRecord

_INTERNAL = {"internal": True}  # Not for plugins.


class CheckStatus(StrEnum):
    PASSED = auto()
    FAILED = auto()
    SKIPPED = auto()


@dataclass(frozen=True, slots=True)
class RunSummary:
    """What holds for a case's whole run. The first of its checks to be judged carries it."""

    case: str
    unreached: tuple[str, ...] = ()  # The places of the tasks and scripts that did not run.
    kept: tuple[str, ...] = ()  # The commands that enter the nodes that were kept.
    rounds: tuple["RoundRecord", ...] = ()
    stopped: bool = False  # apply failed, so `unreached` says little.


@dataclass(frozen=True, slots=True)
class CheckResult:
    outcome: CheckStatus
    message: str = ""
    warnings: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    stand_ins: tuple[str, ...] = ()
    log: str = ""
    run: RunSummary | None = field(default=None, kw_only=True, metadata=_INTERNAL)
    touched: tuple[str, ...] = field(default=(), kw_only=True, metadata=_INTERNAL)  # By the rounds that it judged.
    changed_nothing: bool = field(default=False, kw_only=True, metadata=_INTERNAL)  # Of a pass.

    @classmethod
    def of(cls, failure: str, warnings: tuple[str, ...] = (), log: str = "") -> "CheckResult":
        """A failure if there is one to tell of, or else a pass."""
        return cls(CheckStatus.FAILED if failure else CheckStatus.PASSED, failure, warnings, log=log)

    @classmethod
    def skipped(cls, reason: str) -> "CheckResult":
        """`reason` completes the words "not judged, because"."""
        return cls(CheckStatus.SKIPPED, f"not judged, because {reason}")
