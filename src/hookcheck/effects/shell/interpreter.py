"""Runs one shell process: its simple commands and functions."""

from __future__ import annotations

import fnmatch
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from hookcheck.effects.paths import absolute
from hookcheck.effects.record import Site
from hookcheck.effects.shell.builtins import BUILTINS
from hookcheck.effects.shell.conditions import undecided
from hookcheck.effects.shell.dialect import PlainShell
from hookcheck.effects.shell.expansion import Expander
from hookcheck.effects.shell.flow import Flow, Position
from hookcheck.effects.shell.redirections import redirected
from hookcheck.effects.shell.result import (
    ANY_PROBE,
    EITHER,
    PROBE_EITHER_WAY,
    Definition,
    Result,
    Streams,
    because,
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
_STEPS_PER_FUNCTION = 4_000


class Interpreter(Flow):
    def __init__(
        self, execution: Execution, site: Site, arguments: Sequence[str] | None, streams: Streams, errexit: bool
    ) -> None:
        given = (UNKNOWN_ARGUMENTS,) if arguments is None else tuple(arguments)
        directory = {"PWD": (streams.cwd,)} if streams.cwd else {}
        super().__init__(State({**dict(streams.variables), ARGUMENTS: (given,), **directory}, errexit))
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
        self._cost: Counter[str] = Counter()
        self._assigned: dict[str, set[str]] = defaultdict(set)  # What each function has been seen to assign.
        self._entered_with: dict[str, object] = {}  # The variables at each function's last call.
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
            case tree.Declaration():
                declare(self, statement)
            case tree.Function():
                others = () if self.state.certain else self.functions.get(statement.name, ())
                if not any(body is statement.body for body, _ in others):
                    self.functions[statement.name] = (*others, (statement.body, self._text))
            case tree.Arithmetic():
                return self.arithmetic(statement.text)
        return Result()

    def expand(self, read: Callable[[Expander], T]) -> list[T]:
        outputs: dict[int, tuple[str, ...]] = {}
        defaulted: dict[str, list[Value]] = {}

        def substitute(part: tree.Substitution) -> tuple[str, ...]:
            if id(part) not in outputs:
                offset, result = self._offset, self.isolated(part.body, Position(None, False, True))
                self._offset, self.state.status, outputs[id(part)] = offset, result.verdict, result.outputs
            return outputs[id(part)]

        def in_world(world: World) -> T:
            words = Expander(self._text, self.state, world, substitute)
            result = read(words)
            for path, output in words.pipes.items():
                span = self._text.span(self._offset)
                self._record.written[path] = ((located(output, span),), span)
            for name, value in words.defaulted.items():
                defaulted.setdefault(name, []).append(value)
            return result

        results = self._record.explore(in_world, self._base)
        for name, values in defaulted.items():
            self.state.assign(name, [*values, *filter(None, self.state.values(name))])
        return list(dict.fromkeys(results))

    def gives_up(self, statement: tree.Statement) -> bool:
        for _ in range(limits.NESTING):
            match statement:
                case tree.Block(statements=(*_, last)) | tree.Redirected(body=last):
                    statement = last
                case tree.Simple(words=((tree.Literal(text="exit" | "return"),), *rest)):
                    return [[getattr(part, "text", "") for part in word] for word in rest] != [["0"]]
                case tree.Simple(words=((tree.Literal(text=name),), *_)) if name in self.functions:
                    statement = self.functions[name][-1][0]
                case _:
                    break
        return False

    def site(self, at: Position) -> Site:
        fails_the_script = at.decisive or (self.state.errexit and not at.tested)
        base = self._base.under(self.state.guards, self.state.certain)
        return base._replace(span=self._text.span(self._offset), tolerated=base.tolerated or not fails_the_script)

    def streams(self, at: Position) -> Streams:
        names = sorted(self.exported)
        variables = ((name, tuple(each for each in self.state.values(name) if isinstance(each, str))) for name in names)
        functions = ((name, self.functions[name]) for name in names if name in self.functions)
        return Streams(at.stdin, self.state.cwd, tuple(variables), tuple(functions))

    def invoke(self, argv: Sequence[str], site: Site, at: Position, functions: bool = True) -> Result:
        if functions and argv[0] in self.functions:
            return self._call(argv, site, at)
        if builtin := BUILTINS.get(argv[0]):
            return builtin(self, argv, site, at)
        if functions and not is_known(argv[0]):
            self._dispatch(argv, site, at)
        return self.execution.command(argv, site, self.streams(at))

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
        read = [value for name in names for value in self.state.values(name) if isinstance(value, str)]
        if re.search(r"\+\+|--|(?<![=!<>])=(?!=)", expression):
            for name in names:
                self.state.assign(name, [derived(name, *read)])
        return Result(PROBE_EITHER_WAY if self.state.probed.intersection(names) else undecided(*read))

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
        if self._base.depth > limits.CALL_DEPTH:
            raise limits.LimitError(f"its calls nest deeper than the limit of {limits.CALL_DEPTH}")

    @contextmanager
    def _inside(self, text: Text, base: Site) -> Iterator[None]:
        outer = getattr(self, "_text", text), self._offset, self._base
        self._text, self._base = text, base._replace(depth=base.depth + 1)
        try:
            yield
        finally:
            self._text, self._offset, self._base = outer

    def _simple(self, command: tree.Simple, at: Position) -> Result:
        self._offset = command.offset
        if not command.words:
            self.state.status = Result().verdict
            for assignment in command.assignments:
                assign(self, assignment)
            return Result(self.state.status)
        first = command.words[0]
        literal = first[0].text if len(first) == 1 and isinstance(first[0], tree.Literal) else ""

        def read(words: Expander) -> tuple[tuple[str, ...], bool]:
            fields = map(words.string, command.words) if literal == "[[" else words.fields(command.words)
            return tuple(fields), words.probed

        calls = self.expand(read)
        site = self.site(at)
        self._record.reached.add(site.span)
        entry, ends, results = self.state, [], []
        for argv, _ in calls:
            self.state = entry if len(calls) == 1 else entry.branch(())
            blamed = site if literal or not argv else self._where_named(argv[0], site)
            with for_one_command(self, command.assignments):
                results.append(self.invoke(argv, blamed, at) if argv else Result())
            ends.append(self.state)
        self.state = entry.joined(ends)
        result = _anchored(merge(results), self.state.cwd)
        if result.verdict.succeeds is None and any(probed for _, probed in calls):
            return Result(PROBE_EITHER_WAY, result.outputs)
        return result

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
        if self._cost[name] > _STEPS_PER_FUNCTION and (name, site.span) in self._called:
            self._record.unseen(f"the further calls of `{name}`, which takes too many steps", site._replace(via=()))
            self.state.forget_defaults(tuple(self._assigned[name]))
            return Result(EITHER, (Hole.UNKNOWN.named(name),))
        self._called.add((name, site.span))
        entry, ends, results = self.state, [], []
        definitions, steps = self.functions[name], self._record.steps
        before = self._entered_with[name] = dict(entry.variables)
        for body, text in definitions:
            self.state = entry.branch((), len(definitions) == 1)
            frame = Frame(name, site.through(f"calls {name}"), arguments, {ARGUMENTS: entry.values(ARGUMENTS)})
            self.state.variables[ARGUMENTS] = (arguments,)
            results.append(self.within(frame, text, partial(self.execute, body, at)))
            ends.append(self.state)
        self.state = entry.joined(ends)
        self._assigned[name].update(key for key, values in self.state.variables.items() if before.get(key) != values)
        self._cost[name] += self._record.steps - steps
        return merge(results)


def _anchored(result: Result, cwd: str) -> Result:
    """The result, with the paths of its guards spelt as those of changes are."""
    verdict = result.verdict
    if not cwd:
        return result
    on_success, on_failure = (
        tuple(replace(guard, path=absolute(guard.path, cwd)) for guard in guards)
        for guards in (verdict.on_success, verdict.on_failure)
    )
    return Result(Verdict(verdict.succeeds, on_success, on_failure), result.outputs)


def _open(result: Result) -> Verdict:
    """The script may have left early, with any status."""
    return Verdict(None, result.verdict.on_success, result.verdict.on_failure or ANY_PROBE)
