"""Remembers what calls of costly functions did, so that a call that can show nothing new is not followed again.

An installer calls its helpers for each host, and for each value that its options may have. Most of these calls differ
only in which unknown value they are given.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple, TypeVar

from hookcheck.effects.programs import program_named_by
from hookcheck.effects.record import Grammars
from hookcheck.effects.shell.result import Result
from hookcheck.effects.shell.state import ARGUMENTS, ShellState, Value
from hookcheck.model.grammar import CommandGrammar
from hookcheck.model.holes import is_known, renamed

V = TypeVar("V", bound=Value)
_MOST_SUMMARIES = 8  # For one call, each with other values of the variables that it reads.


class _Summary(NamedTuple):
    read: Mapping[str, Hashable]  # The shape of each variable that it read.
    before: ShellState
    after: ShellState
    result: Result


class Calls:
    def __init__(self, commands: Grammars[CommandGrammar]) -> None:
        self.cost: Counter[str] = Counter()  # The steps that all calls of each function have taken.
        self._commands = commands
        self._summaries: dict[Hashable, list[_Summary]] = {}
        self._tried: dict[Hashable, int] = {}  # The step at which some values were first tried at a place.
        self._text_shape = lru_cache(maxsize=4096)(self._without_names)

    def shape(self, value: Value) -> Value:
        """Equal for values that differ only in which unknowns they hold."""
        return self._text_shape(value) if isinstance(value, str) else tuple(map(self._text_shape, value))

    def one_of_each_shape(self, values: Iterable[V]) -> list[V]:
        firsts: dict[Value, V] = {}
        for value in values:
            firsts.setdefault(self.shape(value), value)
        return list(firsts.values())

    def worth_trying(self, values: Sequence[Value], place: Hashable, step: int) -> Sequence[Value]:
        """A setting that may be overridden with something unknown is tried that way once at each place."""
        if len(values) == 1:
            return values
        values = self.one_of_each_shape(values)
        if self._tried.setdefault((place, *map(self.shape, values)), step) == step:
            return values
        return [value for value in values if is_known("".join(value))] or values[:1]

    def _without_names(self, text: str) -> str:
        return text if is_known(text) else renamed(text, lambda name: name if self._has_meaning(name) else "")

    def _has_meaning(self, name: str) -> bool:
        is_special = name in ("0", "arguments") or name.startswith("pid_of_")
        return is_special or program_named_by(name, self._commands) is not None

    def _shapes(self, state: ShellState, name: str) -> Hashable:
        return frozenset(map(self.shape, state.variables.get(name, ())))

    def remember(
        self, call: Hashable, read: Iterable[str], before: ShellState, after: ShellState, result: Result
    ) -> None:
        shapes = {name: self._shapes(before, name) for name in read if name != ARGUMENTS}
        summaries = self._summaries.setdefault(call, [])
        summaries[:] = [_Summary(shapes, before, after.copy(), result), *summaries[: _MOST_SUMMARIES - 1]]

    def recall(self, call: Hashable, state: ShellState, read: set[str]) -> tuple[ShellState, Result] | None:
        """The state and the result after a call like an earlier one. Adds the variables that it reads to `read`."""
        for summary in self._summaries.get(call, ()):
            if all(self._shapes(state, name) == shapes for name, shapes in summary.read.items()):
                read.update(summary.read)
                return _applied(summary, state), summary.result
        return None

    def forget(self) -> None:
        self._summaries.clear()


def _applied(summary: _Summary, entry: ShellState) -> ShellState:
    state = summary.after.copy()
    state.variables, state.reasons = entry.variables.copy(), entry.reasons
    for name, values in summary.after.variables.items():
        if values is summary.before.variables.get(name):
            continue
        old = summary.before.values(name)
        may_be_kept = all(value in values for value in old)
        state.assign(name, (*entry.values(name), *values) if may_be_kept else values)
        if name in summary.after.reasons:
            state.reasons = {**state.reasons, name: summary.after.reasons[name]}
    return state
