"""What lint has to say."""

from enum import StrEnum, auto

from hookcheck.model.frozen import frozen
from hookcheck.model.source import Hop, Span


class Severity(StrEnum):
    NOTE = auto()
    WARNING = auto()
    ERROR = auto()


@frozen
class Problem:
    """A fault, as a loader or a rule sees it. Severity and remedy default to those of the rule."""

    rule: str
    message: str
    span: Span
    via: tuple[Hop, ...] = ()
    remedy: str = ""
    severity: Severity | None = None
    stage: str = ""


@frozen
class Finding:
    """A problem after the rule's defaults and the project's policy have been applied."""

    rule: str
    severity: Severity
    message: str
    remedy: str
    span: Span
    via: tuple[Hop, ...] = ()
    stage: str = ""
    fingerprint: str = ""  # Unique in a report, and the same after lines have moved.
