"""Runs one shell process: its simple commands and functions."""

from __future__ import annotations

import fnmatch
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, partial
from typing import TYPE_CHECKING, TypeVar

from hookcheck.effects.commands.streams import concatenate
from hookcheck.effects.paths import absolute
from hookcheck.effects.probes import Guards
from hookcheck.effects.record import Site
from hookcheck.effects.shell.builtins import BUILTINS
from hookcheck.effects.shell.dialect import PlainShell
from hookcheck.effects.shell.expansion import Expander
from hookcheck.effects.shell.flow import Flow, Position
from hookcheck.effects.shell.quoting import is_quoting_helper, quoted
from hookcheck.effects.shell.redirections import redirected
from hookcheck.effects.shell.result import (
    ANY_PROBE,
    EITHER,
    Definition,
    Result,
    Streams,
    because,
    given,
    merge,
    negated,
)
from hookcheck.effects.shell.state import ARGUMENTS, UNKNOWN_ARGUMENTS, Frame, State, Value
from hookcheck.effects.shell.variables import assign, declare, for_one_command
from hookcheck.effects.worlds import World
from hookcheck.model import limits
from hookcheck.model.grammar import Verdict
from hookcheck.model.holes import Hole, derived, fill, is_known, sole_hole
from hookcheck.model.source import Span, Text, located
from hookcheck.syntax.shell import tree
from hookcheck.syntax.shell.bashisms import minds_its_shell
from hookcheck.syntax.shell.parser import parse

if TYPE_CHECKING:
    from hookcheck.effects.execution import Execution

T = TypeVar("T")
_IN_A_WORD = Position().as_condition()


class Interpreter(Flow):
    def __init__(
        self, execution: Execution, site: Site, arguments: Sequence[str] | None, streams: Streams, errexit: bool
    ) -> None:
        positional = (UNKNOWN_ARGUMENTS,) if arguments is None else tuple(arguments)
        directory = {"PWD": (streams.cwd,)} if streams.cwd else {}
        super().__init__(
            State({**dict(streams.variables), ARGUMENTS: (positional,), **directory}, errexit), execution.probes
        )
        self.execution = execution
        self.functions: dict[str, tuple[Definition, ...]] = dict(streams.functions)
        self.exported = frozenset(name for name, _ in (*streams.variables, *streams.functions))
        self.frames: list[Frame] = []
        self.traps: list[Text] = []
        self._record = execution.record
        self._base = site._replace(depth=site.depth + 1)
        self._text: Text
        self._offset = 0
        self._plain: PlainShell | None = None
        self._dispatching = False
        self._substituted: dict[int, Position] = {}  # The substitutions whose status is that of their statement.
        self._cost = execution.calls.cost
        self._assigned: dict[str, set[str]] = defaultdict(set)  # What each function has been seen to assign.
        self._entered_with: dict[str, object] = {}  # The variables at each function's last call.
        self._calls = execution.calls
        self._read: set[str] = set()  # The variables that the call at hand has read.
        self._called: set[tuple[str, Span]] = set()

    def run(self, text: Text, stdin: str | None, plain: PlainShell | None = None) -> Result:
        self._plain = plain
        result = self.evaluate(text, Position(stdin))
        if not (self.state.live and self.state.certain):
            result = Result(_open(result), result.outputs)
        for handler in dict.fromkeys(self.traps):  # Last, because a trap may name a function that is defined later.
            self.state.live, self.state.guards = True, ()
            self.evaluate(handler, Position().as_condition())
        return result

    def evaluate(self, text: Text, at: Position) -> Result:
        """Runs `text` in this shell, as `eval` and `source` do."""
        self._check_depth()
        script = parse(text)
        for offset in script.errors[:1]:
            self._record.unseen("shell code that does not parse", self._base._replace(span=text.span(offset)))
        if self._plain and not minds_its_shell(text):
            self._plain.check(text, self._base, self._record)
        with self._inside(text, self._base):
            return self.block(script.body, at)

    def execute(self, statement: tree.Statement, at: Position) -> Result:
        self._record.spend()
        match statement:
            case tree.Simple():
                return self._simple(statement, at)
            case tree.Block():
                return self.block(statement, at)
            case tree.Redirected():
                self._offset = statement.offset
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
            case tree.Case():
                return self.case(statement, at)
            case tree.Declaration(keyword="declare" | "typeset", names=("-f", *_)):
                return self._print_functions(statement.words[1:])
            case tree.Declaration():
                declare(self, statement)
            case tree.Function():
                if statement.name in self.functions:
                    self._calls.forget()
                others = () if self.state.certain else self.functions.get(statement.name, ())
                if not any(function is statement for function, _ in others):
                    self.functions[statement.name] = (*others, (statement, self._text))
            case tree.Arithmetic():
                return self.arithmetic(statement.text)
        return Result()

    def expand(self, read: Callable[[Expander], T]) -> list[T]:
        outputs: dict[int, tuple[str, ...]] = {}
        defaulted: dict[str, list[Value]] = {}

        cost, step = self._steps_of_function(), self._record.steps
        values = cache(partial(self._worth_trying, step=step)) if cost > limits.CHEAP_FUNCTION else None

        def substitute(part: tree.Substitution) -> tuple[str, ...]:
            if id(part) not in outputs:
                offset, result = self._offset, self.isolated(part.body, self._substituted.get(id(part), _IN_A_WORD))
                self._offset, self.state.status, outputs[id(part)] = offset, result.verdict, result.outputs
            return outputs[id(part)]

        def in_world(world: World) -> T:
            words = Expander(self._text, self.state, world, self.probes, substitute)
            words.values = values or words.values
            result = read(words)
            self._read.update(words.read)
            for path, output in words.pipes.items():
                span = self._text.span(self._offset)
                self._record.written[path] = ((located(output, span),), span)
            for name, value in words.defaulted.items():
                defaulted.setdefault(name, []).append(value)
            return result

        combinations = limits.COSTLY_COMBINATIONS if cost > limits.COSTLY_FUNCTION else limits.COMBINATIONS
        results = self._record.explore(in_world, self._base, combinations)
        for name, defaults in defaulted.items():
            self.state.assign(name, [*defaults, *filter(None, self.state.values(name))])
        return list(dict.fromkeys(results))

    def _worth_trying(self, name: str, step: int) -> Sequence[Value]:
        return self._calls.worth_trying(self.state.values(name), (self.frames[-1].name, self._offset, name), step)

    def alternatives(self, items: Sequence[str]) -> Sequence[str]:
        return self._calls.one_of_each_shape(items) if self._record.steps > limits.CHEAP_SCRIPT else items

    def gives_up(self, statement: tree.Statement) -> bool:
        for _ in range(limits.NESTING):
            match statement:
                case tree.Block(statements=(*_, last)) | tree.Redirected(body=last):
                    statement = last
                case tree.Simple(words=((tree.Literal(text="exit" | "return"),), *rest)):
                    return [[getattr(part, "text", "") for part in word] for word in rest] != [["0"]]
                case tree.Simple(words=((tree.Literal(text=name),), *_)) if name in self.functions:
                    statement = self.functions[name][-1][0].body
                case _:
                    break
        return False

    def site(self, at: Position) -> Site:
        fails_the_script = at.decisive or (self.state.errexit and not at.tested)
        base = self._base.under(self.state.guards, self.state.certain)
        return base._replace(span=self._text.span(self._offset), tolerated=base.tolerated or not fails_the_script)

    def streams(self, at: Position) -> Streams:
        names = sorted(self.exported)
        self._read.update(names)
        variables = ((name, tuple(each for each in self.state.values(name) if isinstance(each, str))) for name in names)
        functions = ((name, self.functions[name]) for name in names if name in self.functions)
        return Streams(at.stdin, self.state.cwd, tuple(variables), tuple(functions))

    def invoke(self, argv: Sequence[str], site: Site, at: Position, functions: bool = True) -> Result:
        if functions and argv[0] in self.functions:
            return self._quote(argv, site, at) if is_quoting_helper(argv[0]) else self._call(argv, site, at)
        if builtin := BUILTINS.get(argv[0]):
            return builtin(self, argv, site, at)
        if functions and not is_known(argv[0]):
            self._dispatch(argv, site, at)
        return self.execution.command(argv, site, self.streams(at))

    def _quote(self, argv: Sequence[str], site: Site, at: Position) -> Result:
        """What such a helper makes of a text with `sed` can seldom be worked out, but its name tells."""
        if len(argv) != 2:
            return self._call(argv, site, at)
        result = self._call(argv, site, at) if self._cost[argv[0]] <= limits.CHEAP_FUNCTION else None
        return result if result and all(map(is_known, result.outputs)) else Result(EITHER, (quoted(argv[1]),))

    def _print_functions(self, words: Sequence[tree.Word]) -> Result:
        """As in `ssh host "$(declare -f setup); setup"`."""
        outputs = []
        for names in self.expand(lambda expander: tuple(expander.fields(words))):
            found = (name for each in names or ("*",) for name in fnmatch.filter(self.functions, fill(each, "*")))
            definitions = (self.functions[name][-1] for name in found)
            lines = (part for function, text in definitions for part in (text.cut(function.start, function.end), "\n"))
            outputs.append(Result(EITHER, (concatenate(list(lines)),)))
        return merge(outputs)

    def _dispatch(self, argv: Sequence[str], site: Site, at: Position) -> None:
        """`"$1"` or `"do_$action"` may name any function that fits."""
        if not fill(argv[0], "") and not (sole_hole(argv[0]) or "").startswith("argument"):
            return
        entry, calling = self.state, {frame.name for frame in self.frames}
        if not self._dispatching:
            self._dispatching = True
            for name in fnmatch.filter(list(self.functions), fill(argv[0], "*")):
                if name not in calling:
                    self.state = entry.branch(())
                    self._call((name, UNKNOWN_ARGUMENTS), site._replace(certain=False), at)
            self.state, self._dispatching = entry, False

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

    def within(self, frame: Frame, text: Text, body: Callable[[], Result]) -> Result:
        """Runs a function or a sourced file, and gathers the ways in which it can return."""
        entry = self.state.copy()
        self.frames.append(frame)
        try:
            with self._inside(text, self._base._replace(via=frame.call.via, directories=frame.call.directories)):
                result = body()
        finally:
            self.frames.pop()
        ends = [*frame.returns, *([(self.state, result)] if self.state.live else [])]
        self.state = entry.joined([state for state, _ in ends])
        self.state.variables.update(frame.shadowed)
        verdicts = [because(end, state.guards[len(entry.guards) :]) for state, end in ends]
        return Result(merge(verdicts).verdict if verdicts else EITHER, result.outputs)

    def _check_depth(self) -> None:
        for depth, limit in ((len(self.frames), limits.CALL_DEPTH), (self._base.depth, limits.CODE_DEPTH)):
            if depth > limit:
                raise limits.LimitError(f"its calls nest deeper than the limit of {limit}")

    @contextmanager
    def _inside(self, text: Text, base: Site) -> Iterator[None]:
        outer = getattr(self, "_text", text), self._offset, self._base
        self._text, self._base = text, base._replace(depth=base.depth + 1)
        try:
            yield
        finally:
            self._text, self._offset, self._base = outer

    def _simple(self, command: tree.Simple, at: Position) -> Result:
        self._offset, self.last_test = command.offset, None
        if not command.words:
            return self._assign(command.assignments, at)
        first = command.words[0]
        literal = first[0].text if len(first) == 1 and isinstance(first[0], tree.Literal) else ""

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

    def _assign(self, assignments: Sequence[tree.Assignment], at: Position) -> Result:
        """Its status is that of its last substitution."""
        parts = (part for assignment in assignments for word in assignment.words for part in word)
        substitutions = [part for part in parts if isinstance(part, tree.Substitution)]
        outer, self._substituted = self._substituted, {id(part): at._replace(stdin=None) for part in substitutions[-1:]}
        for assignment in assignments:
            assign(self, assignment)
        self._substituted = outer
        return Result(self.state.status) if substitutions else Result()

    def _is_in_costly_function(self, called: str) -> bool:
        return max(self._cost[called], self._steps_of_function()) > limits.CHEAP_FUNCTION

    def _steps_of_function(self) -> int:
        """What all calls of the function at hand have taken, with this one."""
        if not self.frames or (frame := self.frames[-1]).first_step is None:
            return 0
        return self._cost[frame.name] + self._record.steps - frame.first_step

    def _where_named(self, program: str, site: Site) -> Site:
        """A helper that runs its arguments is not at fault: the call that names the program is."""
        blamed = site
        for frame in reversed(self.frames):
            if not any(program in argument.split() for argument in frame.arguments):
                break
            blamed = site._replace(span=frame.call.span, via=frame.call.via[:-1])
        return blamed

    def _stop_recursion(self, name: str, arguments: tuple[str, ...], site: Site) -> None:
        """Twice round shows what a recursive function does, unless the third time has other arguments."""
        if all(frame.arguments != arguments for frame in self.frames if frame.name == name):
            self._record.unseen(f"the recursive calls of `{name}` past the limit of two", site)
        elif site.certain and self._entered_with[name] == self.state.variables:
            message = f"`{name}` calls itself with no condition, so it passes the limit of {limits.CALL_DEPTH} calls"
            self._record.problem("limit-exceeded", message, site)

    def _call(self, argv: Sequence[str], site: Site, at: Position) -> Result:
        name, arguments = argv[0], tuple(argv[1:])
        if sum(frame.name == name for frame in self.frames) >= 2:
            self._stop_recursion(name, arguments, site)
            return Result(EITHER)
        self._check_depth()
        if self._cost[name] <= limits.CHEAP_FUNCTION:
            return self._enter(name, arguments, site, at)
        entry, outer_read, traces = self.state.copy(), self._read, self._traces()
        definitions = tuple(text.span(function.start) for function, text in self.functions[name])
        circumstances = (site.span, site.guards, site.tolerated, entry.guards, entry.certain, entry.errexit, at)
        call = (name, definitions, self._calls.shape(arguments), circumstances)
        if recalled := self._calls.recall(call, entry, outer_read):
            self.state, result = recalled
            return result
        is_short_of_steps = self._record.steps > limits.ANALYSIS_STEPS // 2
        if is_short_of_steps and self._cost[name] > limits.COSTLY_FUNCTION and (name, site.span) in self._called:
            self._record.unseen(f"the further calls of `{name}`, which takes too many steps", site._replace(via=()))
            self.state.forget_defaults(tuple(self._assigned[name]))
            return Result(EITHER, (Hole.UNKNOWN.named(name),))
        self._read = {"PWD", "IFS"}
        result = self._enter(name, arguments, site, at)
        if self._traces() == traces:
            self._calls.remember(call, self._read, entry, self.state, result)
        self._read |= outer_read
        return result

    def _traces(self) -> object:
        """A call that changes these did more than a summary holds, or ran a file that may be rewritten."""
        return self.execution.written_files_read, len(self.functions), len(self.traps), self.exported

    def _enter(self, name: str, arguments: tuple[str, ...], site: Site, at: Position) -> Result:
        self._called.add((name, site.span))
        entry, ends, results = self.state, [], []
        definitions, steps = self.functions[name], self._record.steps
        before = self._entered_with[name] = dict(entry.variables)
        for function, text in definitions:
            self.state = entry.branch((), len(definitions) == 1)
            frame = Frame(name, site.through(f"calls {name}"), arguments, {ARGUMENTS: entry.values(ARGUMENTS)})
            frame.first_step = self._record.steps
            self.state.variables[ARGUMENTS] = (arguments,)
            results.append(self.within(frame, text, partial(self.execute, function.body, at)))
            ends.append(self.state)
        self.state = entry.joined(ends)
        self._assigned[name].update(key for key, values in self.state.variables.items() if before.get(key) != values)
        self._cost[name] += self._record.steps - steps
        return merge(results)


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
