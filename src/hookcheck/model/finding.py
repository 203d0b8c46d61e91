"""What lint has to say."""

from dataclasses import dataclass, field
from enum import StrEnum, auto

from hookcheck.model.effect import Effect
from hookcheck.model.fix import Fix
from hookcheck.model.source import Hop, Span

_INTERNAL = {"internal": True}  # Not for plugins.


class Severity(StrEnum):
    NOTE = auto()
    WARNING = auto()
    ERROR = auto()


@dataclass(frozen=True, slots=True)
class Problem:
    """A fault, as a loader or a rule sees it. Severity and remedy default to those of the rule."""

    rule: str
    message: str
    span: Span
    via: tuple[Hop, ...] = ()
    remedy: str = ""
    severity: Severity | None = None
    stage: str = ""
    causes: tuple[Effect, ...] = field(default=(), compare=False)  # The effects that a rule objects to.
    fixes: tuple[Fix, ...] = field(default=(), compare=False, kw_only=True)  # Alternatives, the best first.
    # What it has in common with other notes of its rule, if its causes do not say: "a file that Vault encrypts".
    topics: tuple[str, ...] = field(default=(), compare=False, kw_only=True, metadata=_INTERNAL)


@dataclass(frozen=True, slots=True)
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
    fixes: tuple[Fix, ...] = field(default=(), compare=False, repr=False, kw_only=True)
    # Those of its problem. Causes may hold secrets, so a report's findings have only topics.
    causes: tuple[Effect, ...] = field(default=(), compare=False, repr=False, kw_only=True, metadata=_INTERNAL)
    topics: tuple[str, ...] = field(default=(), compare=False, repr=False, kw_only=True, metadata=_INTERNAL)
    is_concealed: bool = field(default=False, compare=False, repr=False, kw_only=True, metadata=_INTERNAL)
