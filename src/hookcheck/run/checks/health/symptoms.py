"""What an examination finds."""

from dataclasses import dataclass, field
from enum import Enum, auto


class Weight(Enum):
    FAULT = auto()
    WARNING = auto()
    NOTE = auto()


@dataclass(frozen=True, slots=True)
class Symptom:
    subject: str  # "unit a.service" or "file /etc/a".
    summary: str  # Follows the subject. It quotes no file.
    weight: Weight = Weight.FAULT
    evidence: tuple[str, ...] = ()  # A journal or a parser's message. Not shown if a `no_log` task handles the files.
    files: tuple[str, ...] = ()  # Those of apply's that bear on it.
    remedy: str = ""
    unit: str = ""  # Set if this is about how a unit is running.
    is_excused: bool = field(default=False, kw_only=True)  # The unit fails for what a test node lacks.
    began: float = 0  # When that unit was started, on the node's monotonic clock.


@dataclass(frozen=True, slots=True)
class Examined:
    """The mappings go by the nodes' names."""

    rounds: int  # How many had been played on these nodes.
    symptoms: dict[str, list[Symptom]]
    obstacle: str = ""  # Why a node could not be examined.
