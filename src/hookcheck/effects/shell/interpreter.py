"""Runs one shell process: its words and simple commands."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from hookcheck.effects.paths import absolute
from hookcheck.effects.probes import Guards
from hookcheck.effects.record import Site
from hookcheck.effects.shell.builtins import BUILTINS
from hookcheck.effects.shell.dialect import PlainShell
from hookcheck.effects.shell.expansion import Expander
from hookcheck.effects.shell.flow import StatementContext
from hookcheck.effects.shell.functions import Functions
from hookcheck.effects.shell.quoting import is_quoting_helper
from hookcheck.effects.shell.redirections import redirected
from hookcheck.effects.shell.result import (
    ANY_PROBE,
    Result,
    Streams,
    given,
    merge,
    negated,
)
from hookcheck.effects.shell.state import ARGUMENTS, UNKNOWN_ARGUMENTS, ShellState, Value
from hookcheck.effects.shell.variables import assign, declare, for_one_command
from hookcheck.effects.worlds import World
from hookcheck.model import limits
from hookcheck.model.grammar import Verdict
from hookcheck.model.holes import derived, is_known
from hookcheck.model.source import Text, located
from hookcheck.syntax.shell import tree
from hookcheck.syntax.shell.bashisms import minds_its_shell
from hookcheck.syntax.shell.parser import parse

if TYPE_CHECKING:
    from hookcheck.effects.execution import Execution

T = TypeVar("T")
_IN_A_WORD = StatementContext().as_condition()


class Interpreter(Functions):
    def __init__(
        self, execution: Execution, site: Site, arguments: Sequence[str] | None, streams: Streams, errexit: bool
    ) -> None:
        positional = (UNKNOWN_ARGUMENTS,) if arguments is None else tuple(arguments)
        directory = {"PWD": (streams.cwd,)} if streams.cwd else {}
        variables: dict[str, tuple[Value, ...]] = {**dict(streams.variables), ARGUMENTS: (positional,), **directory}
        super().__init__(ShellState(variables, errexit), execution, site, streams)
        self._plain: PlainShell | None = None
        self._substituted: dict[
            int, StatementContext
        ] = {}  # The substitutions whose status is that of their statement.

    def run(self, text: Text, stdin: str | None, plain: PlainShell | None = None) -> Result:
        self._plain = plain
        result = self.evaluate(text, StatementContext(stdin))
        if not (self.state.live and self.state.certain):
            result = Result(_open(result), result.outputs)
        for handler in dict.fromkeys(self.traps):  # Last, because a trap may name a function that is defined later.
            self.state.live, self.state.guards = True, ()
            self.evaluate(handler, StatementContext().as_condition())
        return result

    def evaluate(self, text: Text, at: StatementContext) -> Result:
        """Runs `text` in this shell, as `eval` and `source` do."""
        self._check_depth()
        script = parse(text)
        for offset in script.errors[:1]:
            self._record.unseen("shell code that does not parse", self._base._replace(span=text.span(offset)))
        if self._plain and not minds_its_shell(text):
            self._plain.check(text, self._base, self._record)
        with self._inside(text, self._base):
            return self.block(script.body, at)

    def execute(self, statement: tree.Statement, at: StatementContext) -> Result:
        self._record.spend()
        match statement:
            case tree.Simple():
                return self._simple(statement, at)
            case tree.Block():
                return self.block(statement, at)
            case tree.Redirected():
                self._extent = statement.offset, statement.end
                return redirected(self, statement, at)
            case tree.AndOr():
                return self.and_or(statement, at)
            case tree.Pipeline():
                return self.pipeline(statement, at)
            case tree.If():
                return self.branch(statement, at)
            case tree.Not():
                result = self.execute(statement.body, at._replace(tested=True))
                return Result(negated(result.verdict), result.outputs)
            case tree.For():
                return self.for_loop(statement, at)
            case tree.While():
                return self.while_loop(statement, at)
            case tree.CaseClause():
                return self.case(statement, at)
            case tree.DeclarationCommand(keyword="declare" | "typeset", names=("-f", *_)):
                return self._print_functions(statement.words[1:])
            case tree.DeclarationCommand():
                declare(self, statement)
            case tree.FunctionDefinition():
                self._define(statement)
            case tree.Arithmetic():
                return self.arithmetic(statement.text)
        return Result()

    def expand(self, read: Callable[[Expander], T]) -> list[T]:
        outputs: dict[int, tuple[str, ...]] = {}
        defaulted: dict[str, list[Value]] = {}

        cost, step = self._steps_of_function(), self._record.steps
        values = partial(self._worth_trying, step=step) if cost > limits.CHEAP_FUNCTION else None

        def substitute(part: tree.Substitution) -> tuple[str, ...]:
            if id(part) not in outputs:
                extent, result = self._extent, self.isolated(part.body, self._substituted.get(id(part), _IN_A_WORD))
                self._extent, self.state.status, outputs[id(part)] = extent, result.verdict, result.outputs
            return outputs[id(part)]

        def in_world(world: World) -> T:
            words = Expander(self._text, self.state, world, self.probes, substitute)
            words.values = values or words.values
            result = read(words)
            self._read.update(words.read)
            for path, output in words.pipes.items():
                span = self._text.extent(*self._extent)
                self._record.written[path] = ((located(output, span),), span)
            for name, value in words.defaulted.items():
                defaulted.setdefault(name, []).append(value)
            return result

        combinations = limits.COSTLY_COMBINATIONS if cost > limits.COSTLY_FUNCTION else limits.COMBINATIONS
        results = self._record.explore(in_world, self._base, combinations)
        for name, defaults in defaulted.items():
            self.state.assign(name, [*defaults, *filter(None, self.state.values(name))])
        return list(dict.fromkeys(results))

    def site(self, at: StatementContext) -> Site:
        fails_the_script = at.decisive or (self.state.errexit and not at.tested)
        base = self._base.under(self.state.guards, self.state.certain)
        return base._replace(span=self._text.extent(*self._extent), tolerated=base.tolerated or not fails_the_script)

    def streams(self, at: StatementContext) -> Streams:
        names = sorted(self.exported)
        self._read.update(names)
        variables = ((name, tuple(each for each in self.state.values(name) if isinstance(each, str))) for name in names)
        functions = ((name, self.functions[name]) for name in names if name in self.functions)
        return Streams(at.stdin, self.state.cwd, tuple(variables), tuple(functions))

    def invoke(self, argv: Sequence[str], site: Site, at: StatementContext, functions: bool = True) -> Result:
        if functions and argv[0] in self.functions:
            return self._quote(argv, site, at) if is_quoting_helper(argv[0]) else self._call(argv, site, at)
        if builtin := BUILTINS.get(argv[0]):
            return builtin(self, argv, site, at)
        if functions and not is_known(argv[0]):
            self._dispatch(argv, site, at)
        return self.execution.command(argv, site, self.streams(at))

    def arithmetic(self, expression: str) -> Result:
        """Numbers are not followed: whatever an expression may assign is unknown afterwards."""
        names = re.findall(r"[A-Za-z_]\w*", expression)
        self._read.update(names)
        read = [value for name in names for value in self.state.values(name) if isinstance(value, str)]
        reasons = (guards for name in names for guards in self.state.reasons.get(name, {}).values())
        result = given(Result(self.probes.undecided(*read)), tuple(guard for guards in reasons for guard in guards))
        if re.search(r"\+\+|--|(?<![=!<>])=(?!=)", expression):
            for name in names:
                self.state.assign(name, [derived(name, *read)])
        return result

    def _simple(self, command: tree.Simple, at: StatementContext) -> Result:
        self._extent, self.last_test = (command.offset, command.end), None
        if not command.words:
            return self._assign(command.assignments, at)
        first = command.words[0]
        literal = first[0].text if len(first) == 1 and isinstance(first[0], tree.LiteralPart) else ""

        is_test = literal in ("[", "[[", "test")
        tested: list[tuple[tuple[str, ...], dict[str, Value]]] = []

        def read(words: Expander) -> tuple[tuple[str, ...], Guards]:
            argv = tuple(map(words.string, command.words) if literal == "[[" else words.fields(command.words))
            tested.append((argv, words.read))
            return argv, words.reasons

        calls: dict[tuple[str, ...], Guards] = {}
        for argv, reasons in self.expand(read):
            calls[argv] = calls.get(argv, ()) + reasons
        if len(calls) > 1 and self._is_in_costly_function(literal):
            calls = {argv: calls[argv] for argv in self._calls.one_of_each_shape(calls)}
        site = self.site(at)
        self._record.reached.add(site.span)
        entry, ends, results = self.state, [], []
        for argv, reasons in calls.items():
            self.state = entry if len(calls) == 1 else entry.branch(())
            blamed = site if literal or not argv else self._where_named(argv[0], site)
            with for_one_command(self, command.assignments):
                result = self.invoke(argv, blamed, at) if argv else Result()
            is_decided = is_test or result.verdict.succeeds is not None
            results.append(given(result, reasons) if reasons and is_decided and len(calls) > 1 else result)
            ends.append(self.state)
        self.state = entry.joined(ends)
        if is_test and len(calls) > 1:
            outcomes = {argv: result.verdict.succeeds for argv, result in zip(calls, results, strict=True)}
            self.last_test = (command, [(outcomes.get(argv), values) for argv, values in tested])
        return _anchored(merge(results), self.state.cwd)

    def _assign(self, assignments: Sequence[tree.Assignment], at: StatementContext) -> Result:
        """Its status is that of its last substitution."""
        parts = (part for assignment in assignments for word in assignment.words for part in word)
        substitutions = [part for part in parts if isinstance(part, tree.Substitution)]
        outer, self._substituted = self._substituted, {id(part): at._replace(stdin=None) for part in substitutions[-1:]}
        for assignment in assignments:
            assign(self, assignment)
        self._substituted = outer
        return Result(self.state.status) if substitutions else Result()


def _anchored(result: Result, cwd: str) -> Result:
    """The result, with the paths of its guards spelt as those of changes are."""
    verdict = result.verdict
    if not cwd or not (verdict.on_success or verdict.on_failure):
        return result
    on_success, on_failure = (
        tuple(replace(guard, path=absolute(guard.path, cwd)) for guard in guards)
        for guards in (verdict.on_success, verdict.on_failure)
    )
    return Result(Verdict(verdict.succeeds, on_success, on_failure), result.outputs)


def _open(result: Result) -> Verdict:
    """The script may have left early, with any status."""
    return Verdict(None, result.verdict.on_success, result.verdict.on_failure or ANY_PROBE)
