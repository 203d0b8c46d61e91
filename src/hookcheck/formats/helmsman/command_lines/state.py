"""What a shell knows at one point of a script, and the calls of Helmsman that are met on the way."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from hookcheck.model import limits
from hookcheck.model.holes import Hole, is_known, replaced, sole_hole
from hookcheck.model.source import Span


def unknown(name: str) -> str:
    return Hole.UNKNOWN.named(name)


@dataclass(frozen=True, slots=True)
class Call:
    """Holes stand for what cannot be known, and paths start from `tree.TOP`."""

    arguments: tuple[str, ...]
    cwd: str
    variables: Mapping[str, str]
    span: Span
    is_conditional: bool = False  # It follows a test whose outcome is not known.


@dataclass(frozen=True, slots=True)
class ShellState:
    cwd: str
    variables: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # A scalar is an array of one.
    exported: frozenset[str] = frozenset()
    arguments: tuple[str, ...] | None = None  # None: not known.
    assumed: Mapping[str, str] = field(default_factory=dict)  # The value of a hole, in the branch that this is.
    outcomes: Mapping[tuple[str, ...], bool] = field(default_factory=dict)  # Those of tests, likewise.

    def set(self, name: str, *values: str) -> Self:
        return replace(self, variables={**self.variables, name: values})

    def export(self, variables: Mapping[str, str]) -> Self:
        added = {name: (value,) for name, value in variables.items()}
        return replace(self, variables={**self.variables, **added}, exported=self.exported | set(added))

    def assume(self, text: str, value: str) -> Self:
        return replace(self, assumed={**self.assumed, text: value}) if sole_hole(text) and is_known(value) else self

    def filled(self, text: str) -> str:
        return replaced(text, lambda hole: self.assumed.get(hole, hole)) if self.assumed else text

    @property
    def environment(self) -> dict[str, str]:
        own = {name: self.filled(" ".join(self.variables.get(name, [unknown(name)]))) for name in sorted(self.exported)}
        inherited = {sole_hole(hole) or "": value for hole, value in self.assumed.items()}
        return {name: value for name, value in inherited.items() if name not in self.variables} | own

    def child(self, arguments: Sequence[str] | None = None) -> Self:
        """The state in which a program that this shell starts begins."""
        variables = {name: values for name, values in self.variables.items() if name in self.exported}
        return replace(self, variables=variables, arguments=None if arguments is None else tuple(arguments))


def distinct(states: Iterable[ShellState]) -> list[ShellState]:
    """Too many are joined into one, which knows what they agree on."""
    kept: list[ShellState] = []
    for state in states:
        twin = next((index for index, each in enumerate(kept) if _effect(each) == _effect(state)), None)
        if twin is None:
            kept.append(state)
        elif kept[twin] != state and (
            state.assumed == kept[twin].assumed or not state.assumed or not kept[twin].assumed
        ):
            kept[twin] = _joined([kept[twin], state])
        elif state not in kept:
            kept.append(state)
    return kept if len(kept) <= limits.COMBINATIONS else [_joined(kept)]


def _effect(state: ShellState) -> tuple[object, ...]:
    return state.cwd, state.variables, state.exported, state.arguments


def _joined(states: Sequence[ShellState]) -> ShellState:
    first = states[0]
    names = {name: values for state in states for name, values in state.variables.items()}
    return ShellState(
        first.cwd if all(each.cwd == first.cwd for each in states) else unknown("cwd"),
        {
            name: values if all(each.variables.get(name) == values for each in states) else (unknown(name),)
            for name, values in names.items()
        },
        frozenset().union(*(each.exported for each in states)),
        first.arguments if all(each.arguments == first.arguments for each in states) else None,
        {hole: value for hole, value in first.assumed.items() if all(s.assumed.get(hole) == value for s in states)},
        {test: held for test, held in first.outcomes.items() if all(s.outcomes.get(test) == held for s in states)},
    )
