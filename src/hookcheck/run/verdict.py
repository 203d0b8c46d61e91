"""What a check concludes."""

from dataclasses import dataclass
from enum import StrEnum, auto


class Outcome(StrEnum):
    PASSED = auto()
    FAILED = auto()
    SKIPPED = auto()


@dataclass(frozen=True, slots=True)
class Verdict:
    outcome: Outcome
    message: str = ""
    warnings: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    stand_ins: tuple[str, ...] = ()
    log: str = ""

    @classmethod
    def of(cls, failure: str, warnings: tuple[str, ...] = (), log: str = "") -> "Verdict":
        """A failure if there is one to tell of, or else a pass."""
        return cls(Outcome.FAILED if failure else Outcome.PASSED, failure, warnings, log=log)
