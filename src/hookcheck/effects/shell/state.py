"""What a shell knows at one point of a script."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress, filterfalse
from operator import is_not

from hookcheck.effects.record import Site
from hookcheck.effects.shell.result import Result, reused
from hookcheck.model import limits
from hookcheck.model.effect import Guard
from hookcheck.model.grammar import Verdict
from hookcheck.model.holes import Hole

Value = str | tuple[str, ...]  # A string or an array.
ARGUMENTS = "@"
UNKNOWN_ARGUMENTS = Hole.UNKNOWN.named("arguments")  # Stands for any number of them.


def keys_of(array: str) -> str:
    """The hidden variable that holds the keys of an associative array, in the order of its values."""
    return f"{array}.keys"


@dataclass(slots=True)
class ShellState:
    # The possible values. A variable that is missing comes from the environment, so it is not known.
    variables: dict[str, tuple[Value, ...]]
    errexit: bool = False
    guards: tuple[Guard, ...] = ()
    certain: bool = True
    live: bool = True  # False once it has exited, returned or left the loop.
    failed: bool = False  # It exited with a failure.
    # The guards under which a variable got each of its values. States share it, so it is replaced and never changed.
    reasons: Mapping[str, Mapping[Value, tuple[Guard, ...]]] = field(default_factory=dict)
    status: Verdict = field(default_factory=Verdict)
    pipefail: bool = False

    def copy(self) -> ShellState:
        return replace(self, variables=self.variables.copy())

    def branch(self, guards: tuple[Guard, ...], certain: bool = False) -> ShellState:
        fork = self.copy()
        fork.guards = tuple(dict.fromkeys(self.guards + guards)) if guards else self.guards
        fork.certain = self.certain and certain
        return fork

    @property
    def cwd(self) -> str:
        first, *others = self.variables.get("PWD", ("",))
        return first if isinstance(first, str) and not others else Hole.UNKNOWN.named("PWD")

    @property
    def separator(self) -> str | None:
        """`IFS`, where it is one visible character."""
        ifs = self.variables.get("IFS", ("",))[-1]
        return ifs if isinstance(ifs, str) and len(ifs) == 1 and not ifs.isspace() else None

    def values(self, name: str) -> tuple[Value, ...]:
        return self.variables.get(name) or (Hole.UNKNOWN.named(name),)

    def assign(self, name: str, values: Iterable[Value]) -> None:
        distinct = tuple(dict.fromkeys(values))
        if len(distinct) > limits.COMBINATIONS:
            distinct = (*distinct[: limits.COMBINATIONS - 1], Hole.UNKNOWN.named(name))
        self.variables[name] = distinct
        if name in self.reasons:
            self.reasons = {other: reasons for other, reasons in self.reasons.items() if other != name}

    def rule_out(self, impossible: Mapping[str, set[Value]]) -> None:
        for name, values in impossible.items():
            if values and (left := tuple(value for value in self.values(name) if value not in values)):
                self.variables[name] = left

    def reasons_for(self, name: str, value: Value) -> tuple[Guard, ...]:
        return self.reasons[name].get(value, ()) if name in self.reasons else ()

    def forget_defaults(self, prefixes: tuple[str, ...] = ("",)) -> None:
        """Code that was not followed may have set any variable with one of `prefixes` to something else."""
        for name in [name for name in self.variables if name.startswith(prefixes) and name not in (ARGUMENTS, "PWD")]:
            self.assign(name, [*self.variables[name], Hole.UNKNOWN.named(name)])

    def joined(self, branches: Sequence[ShellState]) -> ShellState:
        """The state where `branches`, which forked from this one, meet again."""
        alive = [branch for branch in branches if branch.live]
        if not alive:
            return replace(self.copy(), live=False, failed=all(branch.failed for branch in branches))
        if len(alive) == 1:
            # A check that fails the script guards nothing: a second run that it stops is a failed one.
            is_assertion = len(branches) > 1 and all(branch.live or branch.failed for branch in branches)
            return replace(alive[0], guards=self.guards, certain=self.certain) if is_assertion else alive[0]
        state = alive[0].copy()
        state.guards = self.guards
        state.certain = self.certain and len(alive) == len(branches)
        state.errexit = any(branch.errexit for branch in alive)
        differing = dict.fromkeys(name for other in alive[1:] for name in _differing(state.variables, other.variables))
        for name in differing:
            state._gather(name, alive)
        if len(alive) < len(branches):  # Otherwise a guard that all have is a test that may go either way.
            state.guards = tuple(guard for guard in alive[0].guards if all(guard in other.guards for other in alive))
        return state

    def _gather(self, name: str, branches: Sequence[ShellState]) -> None:
        """Gives a variable the values that it has in any of `branches`."""
        reasons: dict[Value, tuple[Guard, ...]] = {}
        for branch in branches:
            own = tuple(guard for guard in branch.guards if guard not in self.guards)
            for value in branch.values(name):
                guards = (*branch.reasons_for(name, value), *own)
                if value in reasons:  # Only what holds on each way to the value explains it.
                    guards = tuple(guard for guard in reasons[value] if guard in guards)
                reasons[value] = guards
        if not any(reasons.values()):
            self.assign(name, reasons)
            return
        texts = [value for value in reasons if isinstance(value, str)]
        self.assign(name, reused(texts) if len(texts) == len(reasons) else reasons)
        self.reasons = {**self.reasons, name: reasons}


def _differing(one: Mapping[str, object], other: Mapping[str, object]) -> Iterator[str]:
    """Without a loop in Python, as a long script has many variables and each branch changes few."""
    yield from compress(one, map(is_not, one.values(), map(other.get, one)))
    yield from filterfalse(one.__contains__, other)


@dataclass(slots=True)
class CallFrame:
    """One call of a function, or one sourced file."""

    name: str
    call: Site
    arguments: Sequence[str]
    shadowed: dict[str, tuple[Value, ...]] = field(default_factory=dict)  # What its locals hide.
    returns: list[tuple[ShellState, Result]] = field(default_factory=list)
    first_step: int | None = None  # Of a function.
