"""What lint has to say."""

from dataclasses import dataclass, field
from enum import StrEnum, auto
from hashlib import sha256
from typing import NamedTuple

from hookcheck.model.effect import Effect
from hookcheck.model.fix import Fix
from hookcheck.model.source import Hop, Span

_INTERNAL = {"internal": True}  # Not for plugins.


class Severity(StrEnum):
    NOTE = auto()
    WARNING = auto()
    ERROR = auto()


class Identity(NamedTuple):
    """Equal for identical copies of a fault in one file. Only `neighbours` tells those apart."""

    fault: str  # A digest of what a forbidden operation does, or else of the message.
    code: str
    neighbours: tuple[str, ...] = ()  # What comes before it, and after it. Empty text where nothing does.


class Seal(NamedTuple):
    """Digests of a message as it was before its secrets were taken out."""

    message: str
    identity: Identity
    recorded: str = ""  # As the baseline has it, if one is in use.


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
    seal: Seal | None = field(default=None, repr=False, kw_only=True, metadata=_INTERNAL)  # Once it is concealed.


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
    seal: Seal | None = field(default=None, repr=False, kw_only=True, metadata=_INTERNAL)


FaultKey = tuple[Span, str, str]


def key_of(fault: Problem | Finding) -> FaultKey:
    """The same for a fault however it is reached, and whether or not it is concealed."""
    return fault.span, fault.rule, fault.seal.message if fault.seal else digest(fault.message)


def digest(text: str) -> str:
    return sha256(text.encode(errors="backslashreplace")).hexdigest()[:32]
