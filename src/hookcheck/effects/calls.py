"""Tasks and commands as the analysis has evaluated them, for the rules."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from hookcheck.model.effect import Guard
from hookcheck.model.finding import Problem, Severity
from hookcheck.model.grammar import as_flag
from hookcheck.model.holes import is_known
from hookcheck.model.source import Hop, Span
from hookcheck.syntax.tasks import FREE_FORM


@dataclass(frozen=True, slots=True)
class TaskCall:
    """One task, with one loop item and one choice of its variables' values. What is not known is a hole."""

    module: str  # The short name.
    args: Mapping[str, Any]  # Without those that are null or omitted.
    written: Mapping[str, object]  # Before templating.
    span: Span
    objects: tuple[Mapping[Any, Any], ...] = ()  # The Kubernetes objects that it describes.
    environment: Mapping[object, object] = field(default_factory=dict)  # The variables that configure the module.
    has_changed_when: bool = False
    via: tuple[Hop, ...] = ()
    stage: str = ""
    tolerated: bool = False  # Its failure is ignored or rescued.
    is_kubernetes: bool = False  # Only then is every argument evaluated. See `Arguments.for_rules`.
    certain: bool = True  # False behind a condition that may be false, or if its arguments may have other values.
    guards: tuple[Guard, ...] = ()
    conditions: frozenset[str] = frozenset()  # What selects it, in words: each `when` around it, its hosts, its values.
    is_local: bool | None = None  # Whether it runs on the controller. None: not known.
    notifies: tuple[str, ...] = ()  # As written.
    effects: range = range(0)  # The indexes of what it does, in `Activity.effects`.
    commands: range = range(0)  # And in `Activity.commands`.

    @property
    def is_open(self) -> bool:
        """Whether it may have more arguments than those that are known."""
        return isinstance(self.args.get(FREE_FORM), str)

    @property
    def state(self) -> str | None:
        """`present` unless it says otherwise. None if it is not known."""
        state = self.args.get("state", None if self.is_open else "present")
        return state if isinstance(state, str) and is_known(state) else None

    def flag(self, name: str) -> bool | None:
        """None if it is not known."""
        return None if self.is_open and name not in self.args else as_flag(str(self.args.get(name)))

    def surely_has(self, name: str) -> bool:
        """A value that is not known may turn out to be `omit`."""
        value = self.args.get(name)
        is_computed = isinstance(written := self.written.get(name), str) and "omit" in written
        return value is not None and not is_computed and (not isinstance(value, str) or is_known(value[-1:]))

    def problem(self, rule: str, message: str, remedy: str = "", severity: Severity | None = None) -> Problem:
        return Problem(rule, message, self.span, self.via, remedy, severity, self.stage)


@dataclass(frozen=True, slots=True)
class CommandCall:
    """One run of a program, after expansion. A wrapper such as `sudo` and the command that it runs are one each."""

    name: str  # Without its directory.
    args: tuple[str, ...]
    span: Span
    via: tuple[Hop, ...] = ()
    stage: str = ""
    stdin: str | None = None
    cwd: str = ""  # Empty if nothing has chosen one.
    certain: bool = True
    guards: tuple[Guard, ...] = ()
    tolerated: bool = False
    deferred: bool = False  # Planted to run later: by cron, a unit, `at`.
    position: int = 0  # How many of `Activity.effects` come before it.

    def problem(self, rule: str, message: str, remedy: str = "", severity: Severity | None = None) -> Problem:
        return Problem(rule, message, self.span, self.via, remedy, severity, self.stage)
