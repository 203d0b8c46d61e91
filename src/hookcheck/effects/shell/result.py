"""What a statement is given and what it gives back."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from hookcheck.model import limits
from hookcheck.model.effect import Guard, Test
from hookcheck.model.grammar import Verdict
from hookcheck.model.holes import Hole
from hookcheck.model.source import Piece, SplicedText, Text
from hookcheck.syntax.shell import tree

ANY_PROBE = (Guard(Test.PROBE),)
SUCCESS, FAILURE, EITHER = Verdict(True), Verdict(False), Verdict()
PROBE = Verdict(on_failure=ANY_PROBE)
PROBE_EITHER_WAY = Verdict(None, ANY_PROBE, ANY_PROBE)
_MOST_JOINS = 200
_MOST_OUTPUTS = 8


Definition = tuple[tree.FunctionDefinition, Text]  # A function, and the text that holds it.


class Streams(NamedTuple):
    """What a process inherits."""

    stdin: str | None = None
    cwd: str = ""  # Empty where it is not known.
    variables: tuple[tuple[str, tuple[str, ...]], ...] = ()  # With their possible values.
    functions: tuple[tuple[str, tuple[Definition, ...]], ...] = ()
    environment: frozenset[str] | None = None  # All the names that a task sets. An empty one stands for any.

    def with_variables(self, settings: Sequence[str]) -> "Streams":
        pairs = (setting.partition("=") for setting in settings)
        return self._replace(variables=(*self.variables, *((name, (value,)) for name, _, value in pairs)))


NO_STREAMS = Streams()


class Result(NamedTuple):
    verdict: Verdict = SUCCESS
    outputs: tuple[str, ...] = ("",)  # The possible standard outputs.


def negated(verdict: Verdict) -> Verdict:
    return Verdict(None if verdict.succeeds is None else not verdict.succeeds, verdict.on_failure, verdict.on_success)


def both(first: Verdict, second: Verdict) -> Verdict:
    if first.succeeds is False or second.succeeds is False:
        return FAILURE
    if first.succeeds or second.succeeds:
        return second if first.succeeds else first
    return Verdict(None, _union([first.on_success, second.on_success]), _union([first.on_failure, second.on_failure]))


def either(first: Verdict, second: Verdict) -> Verdict:
    return negated(both(negated(first), negated(second)))


def merge(results: Sequence[Result]) -> Result:
    """One result for several that are each possible."""
    if len(results) == 1:
        return results[0]
    verdicts = [result.verdict for result in results]
    outcomes = {verdict.succeeds for verdict in verdicts}
    verdict = Verdict(
        outcomes.pop() if len(outcomes) == 1 else None,
        _union(verdict.on_success for verdict in verdicts if verdict.succeeds is not False),
        _union(verdict.on_failure for verdict in verdicts if verdict.succeeds is not True),
    )
    return Result(verdict, _bounded(output for result in results for output in result.outputs))


def followed_by(first: tuple[str, ...], second: tuple[str, ...]) -> tuple[str, ...]:
    if first == ("",) or second == ("",):
        return second if first == ("",) else first
    return _bounded(_joined(before, after) for before in first for after in second)


class _Output(SplicedText):
    """Each keeps the one before it in memory, so a long chain gives up its positions."""

    __slots__ = ("joins",)
    joins: int


def _joined(before: str, after: str) -> str:
    if len(before) + len(after) > limits.TEXT_LENGTH:
        return Hole.UNKNOWN.named("output")
    joins = getattr(before, "joins", 0) + 1
    if isinstance(before, Text) and isinstance(after, Text) and joins <= _MOST_JOINS:
        joined = _Output([Piece(before, before), Piece(after, after)])
        joined.joins = joins
        return joined
    return before + after


def _bounded(outputs: Iterable[str]) -> tuple[str, ...]:
    distinct = tuple(dict.fromkeys(outputs)) or ("",)
    return (
        distinct if len(distinct) <= _MOST_OUTPUTS else (*distinct[: _MOST_OUTPUTS - 1], Hole.UNKNOWN.named("output"))
    )


def _union(groups: Iterable[tuple[Guard, ...]]) -> tuple[Guard, ...]:
    return tuple(dict.fromkeys(guard for group in groups for guard in group))


def reused(values: Sequence[str]) -> list[str]:
    """Alternatives for one value. A random one beside one that was read back is made once, and read from then on."""
    if not any(Hole.PROBED.within(value) and not Hole.VOLATILE.within(value) for value in values):
        return list(values)
    return [value.replace(Hole.VOLATILE, Hole.UNKNOWN) if Hole.VOLATILE.within(value) else value for value in values]


def given(result: Result, guards: tuple[Guard, ...]) -> Result:
    """The result of a test of values that a variable only has under `guards`."""
    verdict = result.verdict
    on_success, on_failure = _union([verdict.on_success, guards]), _union([verdict.on_failure, guards])
    return Result(Verdict(verdict.succeeds, on_success, on_failure), result.outputs)


def because(result: Result, guards: tuple[Guard, ...]) -> Result:
    """The result of a branch that is only taken under `guards`."""
    verdict = result.verdict
    if not guards or verdict.succeeds is None:
        return result
    return Result(Verdict(verdict.succeeds, guards, guards), result.outputs)
