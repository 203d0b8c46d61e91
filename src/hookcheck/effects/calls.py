"""A task as the analysis has evaluated it, for the rules."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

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
