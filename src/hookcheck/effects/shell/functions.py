"""Shell functions: their definitions, calls and returns. What a simple command does is left to a subclass."""

from __future__ import annotations

import fnmatch
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING

from hookcheck.effects.commands.streams import concatenate
from hookcheck.effects.record import Site
from hookcheck.effects.shell.flow import ControlFlow, StatementContext
from hookcheck.effects.shell.quoting import quoted
from hookcheck.effects.shell.result import (
    EITHER,
    Definition,
    Result,
    Streams,
    because,
    merge,
)
from hookcheck.effects.shell.state import ARGUMENTS, UNKNOWN_ARGUMENTS, CallFrame, ShellState, Value
from hookcheck.model import limits
from hookcheck.model.holes import Hole, fill, is_known, sole_hole
from hookcheck.model.source import Span, Text
from hookcheck.syntax.shell import tree

if TYPE_CHECKING:
    from hookcheck.effects.execution import Execution


class Functions(ControlFlow):
    def __init__(self, state: ShellState, execution: Execution, site: Site, streams: Streams) -> None:
        super().__init__(state, execution.probes)
        self.execution = execution
        self.functions: dict[str, tuple[Definition, ...]] = dict(streams.functions)
        self.exported = frozenset(name for name, _ in (*streams.variables, *streams.functions))
        self.frames: list[CallFrame] = []
        self.traps: list[Text] = []
        self._record = execution.record
        self._base = site._replace(depth=site.depth + 1)
        self._text: Text
        self._extent = 0, 0  # Of the command that is being run.
        self._dispatching = False
        self._calls = execution.calls
        self._cost = execution.calls.cost
        self._assigned: dict[str, set[str]] = defaultdict(set)  # What each function has been seen to assign.
        self._entered_with: dict[str, object] = {}  # The variables at each function's last call.
        self._read: set[str] = set()  # The variables that the call at hand has read.
        self._called: set[tuple[str, Span]] = set()

    def _define(self, statement: tree.FunctionDefinition) -> None:
        if statement.name in self.functions:
            self._calls.forget()
        others = () if self.state.certain else self.functions.get(statement.name, ())
        if not any(function is statement for function, _ in others):
            self.functions[statement.name] = (*others, (statement, self._text))

    def _quote(self, argv: Sequence[str], site: Site, at: StatementContext) -> Result:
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

    def _dispatch(self, argv: Sequence[str], site: Site, at: StatementContext) -> None:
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

    def within(self, frame: CallFrame, text: Text, body: Callable[[], Result]) -> Result:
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
        outer = getattr(self, "_text", text), self._extent, self._base
        self._text, self._base = text, base._replace(depth=base.depth + 1)
        try:
            yield
        finally:
            self._text, self._extent, self._base = outer

    def _is_in_costly_function(self, called: str) -> bool:
        return max(self._cost[called], self._steps_of_function()) > limits.CHEAP_FUNCTION

    def _steps_of_function(self) -> int:
        """What all calls of the function at hand have taken, with this one."""
        if not self.frames or (frame := self.frames[-1]).first_step is None:
            return 0
        return self._cost[frame.name] + self._record.steps - frame.first_step

    def _worth_trying(self, name: str, step: int) -> Sequence[Value]:
        return self._calls.worth_trying(self.state.values(name), (self.frames[-1].name, self._extent, name), step)

    def alternatives(self, items: Sequence[str]) -> Sequence[str]:
        return self._calls.one_of_each_shape(items) if self._record.steps > limits.CHEAP_SCRIPT else items

    def gives_up(self, statement: tree.Statement) -> bool:
        for _ in range(limits.NESTING):
            match statement:
                case tree.Block(statements=(*_, last)) | tree.Redirected(body=last):
                    statement = last
                case tree.Simple(words=((tree.LiteralPart(text="exit" | "return"),), *rest)):
                    return [[getattr(part, "text", "") for part in word] for word in rest] != [["0"]]
                case tree.Simple(words=((tree.LiteralPart(text=name),), *_)) if name in self.functions:
                    statement = self.functions[name][-1][0].body
                case _:
                    break
        return False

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

    def _call(self, argv: Sequence[str], site: Site, at: StatementContext) -> Result:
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

    def _enter(self, name: str, arguments: tuple[str, ...], site: Site, at: StatementContext) -> Result:
        self._called.add((name, site.span))
        entry, ends, results = self.state, [], []
        definitions, steps = self.functions[name], self._record.steps
        before = self._entered_with[name] = dict(entry.variables)
        for function, text in definitions:
            self.state = entry.branch((), len(definitions) == 1)
            frame = CallFrame(name, site.through(f"calls {name}"), arguments, {ARGUMENTS: entry.values(ARGUMENTS)})
            frame.first_step = self._record.steps
            self.state.variables[ARGUMENTS] = (arguments,)
            results.append(self.within(frame, text, partial(self.execute, function.body, at)))
            ends.append(self.state)
        self.state = entry.joined(ends)
        self._assigned[name].update(key for key, values in self.state.variables.items() if before.get(key) != values)
        self._cost[name] += self._record.steps - steps
        return merge(results)
