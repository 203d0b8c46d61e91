"""Control flow: lists, conditions, loops and pipelines. What a simple command does is left to a subclass."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple, TypeVar

from hookcheck.effects.paths import absolute
from hookcheck.effects.probes import Guards, Probes
from hookcheck.effects.programs import names_platform
from hookcheck.effects.shell.expansion import Expander
from hookcheck.effects.shell.failures import is_checked
from hookcheck.effects.shell.result import (
    EITHER,
    SUCCESS,
    Result,
    because,
    both,
    either,
    followed_by,
    merge,
    negated,
    reused,
)
from hookcheck.effects.shell.state import ShellState, Value
from hookcheck.model import limits
from hookcheck.model.effect import Guard, Test
from hookcheck.model.grammar import Verdict
from hookcheck.model.holes import Hole, is_known
from hookcheck.syntax.shell import tree

T = TypeVar("T")
Trial = tuple[bool | None, dict[str, Value]]  # Whether a test holds, and the values that it was given.
_MOST_ROUNDS = 20


class StatementContext(NamedTuple):
    """How a statement's input and failure relate to the script around it."""

    stdin: str | None = None
    decisive: bool = True  # Its status becomes that of the whole script.
    tested: bool = False  # Its status is tested, so `set -e` does not apply.

    def as_condition(self) -> "StatementContext":
        return StatementContext(self.stdin, False, True)


class ControlFlow(ABC):
    def __init__(self, state: ShellState, probes: Probes) -> None:
        self.state = state
        self.probes = probes
        self.last_test: tuple[tree.Simple, list[Trial]] | None = None
        self.loop_exits: list[ShellState] = []  # States that met `break` or `continue`.

    @abstractmethod
    def execute(self, statement: tree.Statement, at: StatementContext) -> Result: ...

    @abstractmethod
    def expand(self, read: Callable[[Expander], T]) -> list[T]:
        """The distinct results of `read` over the possible values of the variables."""

    @abstractmethod
    def alternatives(self, items: Sequence[str]) -> Sequence[str]:
        """Those of a loop's possible items that are worth a round each."""

    @abstractmethod
    def gives_up(self, statement: tree.Statement) -> bool:
        """Whether the statement ends the script with a failure."""

    def block(self, block: tree.Block, at: StatementContext) -> Result:
        if block.subshell:
            return self.isolated(tree.Block(block.statements), at)
        verdict, outputs = SUCCESS, Result().outputs
        for index, statement in enumerate(block.statements, 1):
            if not self.state.live:
                break
            place = at
            if following := block.statements[index : index + 2]:
                place = at._replace(decisive=is_checked(following, self.gives_up))
            verdict, printed = self.execute(statement, place)
            self.state.status = verdict
            outputs = followed_by(outputs, printed)
        return Result(verdict, outputs)

    def isolated(self, statement: tree.Statement, at: StatementContext) -> Result:
        outer, self.state = self.state, self.state.copy()
        try:
            result = self.execute(statement, at)
            # A subshell that may have left early has a status that the last statement does not tell.
            ended_early = not self.state.live or self.state.certain != outer.certain
            return Result(EITHER, result.outputs) if ended_early else result
        finally:
            self.state = outer

    def pipeline(self, pipeline: tree.Pipeline, at: StatementContext) -> Result:
        inputs: Sequence[str | None] = [at.stdin]
        result = Result()
        for index, stage in enumerate(pipeline.stages, 1):
            place = at if index == len(pipeline.stages) or self.state.pipefail else at.as_condition()
            result = merge([self.isolated(stage, place._replace(stdin=stdin)) for stdin in inputs])
            inputs = result.outputs
        return result

    def and_or(self, statement: tree.AndOr, at: StatementContext) -> Result:
        is_and = statement.operator == "&&"
        decisive = at.decisive if is_and else self.gives_up(statement.right)
        left = self.execute(statement.left, StatementContext(at.stdin, decisive, True))
        self.state.status = left.verdict
        taken = left.verdict if is_and else negated(left.verdict)
        ran, skipped = self._fork(taken, lambda: self.execute(statement.right, at), Result)
        if ran is None:
            return left
        verdict = (both if is_and else either)(left.verdict, ran.verdict)
        if not is_and:
            return Result(verdict, tuple(reused(merge([left, ran]).outputs)) if skipped else ran.outputs)
        result = Result(verdict, followed_by(left.outputs, ran.outputs))
        if skipped and _prints(statement.right):  # As in `$(test -f a && echo yes)`.
            return result._replace(outputs=merge([result, left]).outputs)
        return result

    def branch(self, statement: tree.If, at: StatementContext) -> Result:
        verdict = self.execute(
            statement.condition, StatementContext(at.stdin, self._failure_is_fatal(statement), True)
        ).verdict
        trials = self._trials(statement.condition)

        def side(body: tree.Statement, holds: bool) -> Result:
            self.state.rule_out(_failing(trials, holds, self.state))
            return self.execute(body, at)

        sides = self._fork(verdict, lambda: side(statement.then, True), lambda: side(statement.otherwise, False))
        reasons = (verdict.on_success, verdict.on_failure)
        result = merge([because(ran, why) for ran, why in zip(sides, reasons, strict=True) if ran] or [Result()])
        return result._replace(outputs=tuple(reused(result.outputs))) if any(reasons) else result

    def _trials(self, condition: tree.Statement) -> list[Trial]:
        """The trials of a condition that is a single test, which has just run."""
        match condition, self.last_test:
            case tree.Block(statements=(only,)), (command, trials) if only is command:
                return trials
        return []

    def case(self, statement: tree.CaseClause, at: StatementContext) -> Result:
        def matching(words: Expander) -> tuple[tuple[int, ...], Guards]:
            subject = words.string(statement.subject)
            arms: list[int] = []
            told = self.probes.behind(subject)
            for index, (patterns, _) in enumerate(statement.arms):
                globs = [words.pattern(pattern) for pattern in patterns]
                if any(map(names_platform, globs)):
                    told = ()
                if "*" in globs or (is_known(subject) and any(fnmatchcase(subject, glob) for glob in globs)):
                    return (*arms, index), words.reasons + told
                if not all(map(is_known, (subject, *globs))) or any("(" in glob for glob in globs):
                    arms.append(index)
            return (*arms, -1), words.reasons + told

        matches = self.expand(matching)
        possible = sorted({index for arms, _ in matches for index in arms})
        entry, ends, results = self.state, [], []
        for index in possible:
            guards = tuple(guard for arms, reasons in matches if index in arms for guard in reasons)
            self.state = entry.branch(guards if len(possible) > 1 else (), len(possible) == 1)
            results.append(self.execute(statement.arms[index][1], at) if index >= 0 else Result())
            ends.append(self.state)
        self.state = entry.joined(ends)
        return merge(results or [Result()])

    def for_loop(self, loop: tree.For, at: StatementContext) -> Result:
        lists = self.expand(lambda words: tuple(words.fields(loop.words)))
        items = list(dict.fromkeys(item for fields in lists for item in fields))
        if len(items) > limits.LOOP_ITEMS:
            raise limits.LimitError(f"the loop has more than the limit of {limits.LOOP_ITEMS} items")
        outputs = Result().outputs
        for item in items if len(lists) == 1 else self.alternatives(items):
            value = item.replace("*", Hole.UNKNOWN.named(loop.name))
            self.state.assign(loop.name, [value])
            is_certain = len(lists) == 1 and is_known(item)
            matched = (Guard(Test.EXISTS, absolute(value, self.state.cwd)),) if "*" in item else ()
            verdict = Verdict(None, matched + self.probes.listed(item)) if matched or not is_certain else SUCCESS
            outputs = followed_by(outputs, self._round(verdict, loop.body, at).outputs)
        return Result(EITHER, outputs)

    def while_loop(self, loop: tree.While, at: StatementContext) -> Result:
        """Follows the rounds that are certain, then one open round, and a second if that changed anything."""
        result, open_rounds = Result(), 0
        for _ in range(_MOST_ROUNDS):
            before = dict(self.state.variables)
            verdict = self.execute(loop.condition, at.as_condition()).verdict
            if verdict.succeeds is False or not self.state.live:
                break
            result = self._round(verdict, loop.body, at)
            open_rounds += verdict.succeeds is None
            if open_rounds == 2 or self.state.variables == before:
                break
        return Result(EITHER, result.outputs)

    def _round(self, verdict: Verdict, body: tree.Statement, at: StatementContext) -> Result:
        entry, outer_exits, self.loop_exits = self.state.copy(), self.loop_exits, []
        ran, _ = self._fork(verdict, lambda: self.execute(body, at), Result)
        if self.loop_exits:
            self.state = entry.joined([self.state, *self.loop_exits])
            self.state.guards = entry.guards
        self.loop_exits = outer_exits
        return ran or Result()

    def _fork(
        self, verdict: Verdict, on_success: Callable[[], Result], on_failure: Callable[[], Result]
    ) -> tuple[Result | None, Result | None]:
        if not self.state.live:
            return None, None
        if verdict.succeeds is not None:
            return (on_success(), None) if verdict.succeeds else (None, on_failure())
        entry, ends, results = self.state, [], []
        for guards, side in ((verdict.on_success, on_success), (verdict.on_failure, on_failure)):
            self.state = entry.branch(guards)
            results.append(side())
            ends.append(self.state)
        self.state = entry.joined(ends)
        return results[0], results[1]

    def _failure_is_fatal(self, statement: tree.If) -> bool:
        match statement.condition:
            case tree.Block(statements=(tree.Not(),)):
                return self.gives_up(statement.then)
        return self.gives_up(statement.otherwise)


def _failing(trials: Sequence[Trial], holds: bool, state: ShellState) -> dict[str, set[Value]]:
    """The values with which a test cannot give `holds`, if only one of the variables that it read has several."""
    varying = {name for _, values in trials for name in values if len(state.values(name)) > 1}
    if len(varying) != 1 or not all(varying <= values.keys() for _, values in trials):
        return {}
    (name,) = varying
    possible = {values[name] for outcome, values in trials if outcome in (holds, None)}
    return {name: {values[name] for _, values in trials} - possible}


def _prints(statement: tree.Statement) -> bool:
    match statement:
        case tree.Simple(words=((tree.LiteralPart(text="echo" | "printf"),), *_)):
            return True
    return False
