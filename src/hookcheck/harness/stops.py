"""The steps of a run, as places at which it can be stopped."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from hookcheck.harness.state import Subject
from hookcheck.harness.volatile import WORKSPACE
from hookcheck.model.source import Span

PAUSES = f"{WORKSPACE}/pauses"  # A hook pauses after its steps while this holds a file named `on`.
PAUSE = f"/usr/bin/python3 -ISB {PAUSES}/pauses.py pause"  # It takes the hook's process id and the step's key.


class Position(NamedTuple):
    """Finds the same step in another run of one plan."""

    hook: int  # How many hooks fired before its own.
    key: str  # A task's file and line, or a command's number. Empty for the end of the hook.
    turn: int = 1  # A step in a loop or a function may run several times.

    @property
    def is_command(self) -> bool:
        return self.key.isdigit()


@dataclass(frozen=True, slots=True)
class SavedFiles:
    """What makes a fresh node's files those of another."""

    archive: bytes = field(repr=False)
    removed: tuple[str, ...]
    digest: str  # Of the state that they should give.


@dataclass(frozen=True, slots=True)
class Stop:
    """The end of a task, a command or a hook, in a recorded run."""

    position: Position
    target: str
    name: str  # With its noun: `task "Install chrony"`.
    span: Span
    state: str  # A digest of the state of all nodes.
    changed: frozenset[Subject] = frozenset()
    is_new: bool = True  # No earlier step left this state.
    is_notified: bool = False  # It runs only when an earlier step has just changed something, like a handler.
    makes_drafts: bool = False  # It makes temporary files with random names.
    saved: Mapping[str, SavedFiles] | None = field(default=None, compare=False)  # By machine.
