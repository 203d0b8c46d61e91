"""Statements: turns a template into text that still knows where it was written."""

from __future__ import annotations

from collections.abc import Sequence
from enum import Enum, auto
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from jinja2 import nodes

from hookcheck.effects.jinja import conversion, operators, sequences
from hookcheck.effects.jinja.expressions import Expressions
from hookcheck.effects.jinja.frames import Function, Namespace
from hookcheck.effects.jinja.parsing import Parsed
from hookcheck.effects.jinja.values import (
    NO_ELSE,
    LocatedSketch,
    Opaque,
    Partial,
    Sample,
    Sketch,
    Tuple,
    Undefined,
    Unknown,
    View,
    by_version,
    computed_from,
    like,
    unknown,
)
from hookcheck.model import limits
from hookcheck.model.source import Span, SplicedText, Text, located

if TYPE_CHECKING:
    from hookcheck.effects.jinja.evaluator import Evaluator, Variables

_NOWHERE = Span(Path())
_Printed = list[tuple[nodes.Node, object]]
_GAP: tuple[nodes.Node, object] = (nodes.Const(""), Sketch(""))  # Marks text near it as not certain.


class _Jump(Enum):
    BREAK = auto()
    CONTINUE = auto()


class Renderer:
    """A file shows all sides of an open condition at once, as it may have too many to try each combination."""

    def __init__(self, evaluator: Evaluator, variables: Variables, source: str, parsed: Parsed, is_file: bool) -> None:
        self._evaluator = evaluator
        self._expressions = Expressions(evaluator, variables, source)
        self._frames = self._expressions.frames
        self._variables = variables
        self._source = source
        self._parsed = parsed
        self._is_file = is_file
        self._printed: _Printed = []
        self._may_have_jumped = False
        self._calls = 0
        self._copies: list[tuple[object, object]] = []  # Lists and mappings, and what they held when printed.

    def render(self) -> object:
        self._run_all()
        printed, source = self._printed, self._source
        if self._copies and any(
            value != copy for value, copy in self._copies
        ):  # Ansible 2.16 may print the later state.
            printed.insert(0, _GAP)
        # Jinja drops the last newline, and Ansible then puts back as many as the template ended with.
        if source.endswith("\n") and printed and printed[-1][0] is self._final_text():
            node, text = printed.pop()
            printed += [(node, str(text)[:-1])] * (text != "\n")
        return self._text(printed, _newlines(source)) if self._is_file else self._typed(printed)

    def _run_all(self) -> None:
        """A file is rendered in many worlds, and most of its statements print the same in all of them."""
        if not self._is_file or self._expressions.may_change:
            self._run(self._parsed.body)
            return
        frames = self._frames
        for node in self._parsed.body:
            start = (id(node), self._variables, frames.serial, frames.is_doubtful, *frames.top.values)
            printed, frames.serial, jump = self._evaluator.part(start, partial(self._run_apart, node), node)
            self._printed += printed
            if jump:
                return

    def _run_apart(self, node: nodes.Node) -> tuple[tuple[_Printed, int, _Jump | None], bool]:
        """What a statement of the top level leaves, and whether that is all that it has to do with the others."""
        frames = self._frames
        outer, self._printed, frames.has_used_top = self._printed, [], False
        jump = self._run([node])
        printed, self._printed = self._printed, outer
        return (printed, frames.serial, jump), not (frames.has_used_top or self._may_have_jumped)

    def _final_text(self) -> nodes.Node | None:
        match self._parsed.body:
            case [*_, nodes.Output(nodes=[*_, nodes.TemplateData() as last])] if last.data.endswith("\n"):
                return None if self._source.endswith("%}\n") else last
        return None

    def _typed(self, printed: _Printed) -> object:
        newlines = _newlines(self._source)
        if not printed:
            return conversion.of_nothing("\n" * newlines)
        node, value = printed[0]
        is_alone = len(printed) == 1
        if isinstance(value, str):
            is_unknown = is_alone and isinstance(value, Unknown)
            if is_unknown and not newlines:
                return value
            return conversion.of_text(
                self._text(printed, newlines, is_unknown), self._source, node if is_alone else None
            )
        if isinstance(value, View):
            value = list(value)
        if is_alone and not isinstance(value, Tuple | Opaque) and value is not NO_ELSE:
            if isinstance(value, int | float | None):
                return conversion.of_scalar(value, self._source, self._text(printed, newlines))
            if conversion.may_stay_text(self._source):
                return conversion.of_data(value, self._text(printed, newlines))
            is_play_variable = isinstance(node, nodes.Name) and not self._frames.find(node.name)
            return value if is_play_variable else conversion.of_container(value, self._evaluator)
        if isinstance(value, list | dict) and all(_is_blank(*each) for each in printed[1:]):
            text = self._text(printed, newlines)
            return by_version(text, list(value)) if is_alone else by_version(value, text)
        return conversion.of_text(self._text(printed, newlines), self._source)

    def _text(self, printed: _Printed, newlines: int = 0, is_sketch: bool = False) -> str:
        source, offsets = located(self._source, _NOWHERE), self._parsed.offsets
        pieces: list[tuple[str, Text, int, bool]] = []  # The fields of a `Piece`.
        for node, value in printed:
            if type(node) is nodes.TemplateData and type(value) is str:
                if value or not pieces:
                    pieces.append((value, source, offsets.get(id(node), 0), True))
                continue
            text = value if isinstance(value, str) else self._evaluator.text(value)
            is_sketch = is_sketch or isinstance(text, Sketch)
            # A script that comes from a variable or a file is best shown where it is written.
            if "\n" in text and isinstance(text, Text) and "\n" in text.rstrip("\n"):
                pieces.append((text, text, 0, True))
            elif text or not pieces:
                pieces.append((text, source, offsets.get(id(node), 0), False))
        contents = [piece[0] for piece in pieces]
        operators.bounded(sum(map(len, contents)))
        if newlines:
            contents.append("\n" * (newlines - _newlines("".join(contents[-newlines:]))))
            pieces.append((contents[-1], source, len(source) - 1, False))
        if pieces and isinstance(self._source, Text):
            return LocatedSketch(pieces) if is_sketch else SplicedText(pieces)
        whole = "".join(contents)
        return Sketch(whole) if is_sketch else whole

    def _run(self, body: Sequence[nodes.Node]) -> _Jump | None:
        for node in body:
            self._evaluator.spend()
            if type(node) is nodes.Output:
                for part in node.nodes:
                    if type(part) is nodes.TemplateData:
                        self._evaluator.steps += 1
                        self._printed.append((part, part.data))
                    else:
                        self._print(part, self._expressions.value(part))
            elif jump := self._statement(node):
                return jump
        return None

    def _print(self, node: nodes.Node, value: object) -> None:
        if self._expressions.may_change and isinstance(value, list | dict):
            self._copies.append((value, copy := self._frames.own(value)))
            value = copy
        self._printed.append((node, value))

    def _statement(self, node: nodes.Node) -> _Jump | None:
        expressions, frames = self._expressions, self._frames
        match node:
            case nodes.If():
                return self._branch(node)
            case nodes.For():
                self._loop(node)
            case nodes.Break():
                return _Jump.BREAK
            case nodes.Continue():
                return _Jump.CONTINUE
            case nodes.Assign():
                self._assign(node)
            case nodes.AssignBlock():
                value = self._captured(node.body)
                if isinstance(value, str) and not self._is_file:
                    value = self._evaluator.force(conversion.of_block(value))
                expressions.assign(node.target, expressions.filtered(node.filter, value))
            case nodes.FilterBlock():
                self._print(node, expressions.filtered(node.filter, self._captured(node.body)))
            case nodes.ExprStmt():
                expressions.value(node.node)
            case nodes.With():
                values = list(map(expressions.value, node.values))
                with frames.inner():
                    for target, value in zip(node.targets, values, strict=True):
                        expressions.assign(target, value)
                    return self._run(node.body)
            case nodes.Macro():
                frames.bind(node.name, self._macro(node))
            case nodes.CallBlock():
                self._print(node, self._evaluator.force(expressions.call(node.call, caller=self._macro(node))))
            case nodes.Import():
                frames.bind(node.target, unknown(node.target))
            case nodes.FromImport():
                for name in node.names:
                    frames.bind(name if isinstance(name, str) else name[1], unknown("template"))
            case nodes.Block() | nodes.Scope() | nodes.ScopedEvalContextModifier():
                self._printed.append(_GAP)  # Another template may replace a block, and `autoescape` changes text.
                with frames.inner():
                    return self._run(node.body)
            case _:
                self._print(node, unknown("template"))
        return None

    def _assign(self, node: nodes.Assign) -> None:
        self._expressions.assign(node.target, self._expressions.value(node.node))

    def _captured(self, body: Sequence[nodes.Node]) -> object:
        outer, self._printed = self._printed, []
        with self._frames.inner():
            self._run(body)
        printed, self._printed = self._printed, outer
        text = self._text(printed)
        if len(printed) > 1 or self._is_file:
            return text
        value = printed[0][1] if printed else None
        if isinstance(value, Unknown | Undefined):
            return computed_from(value)
        return text if isinstance(value, str) else self._evaluator.force(by_version(text, value))

    def _macro(self, node: nodes.Macro | nodes.CallBlock) -> Function:
        frames, closure = self._frames, self._frames.visible
        names = [parameter.name for parameter in node.args]
        defaults = dict(zip(reversed(names), reversed(node.defaults), strict=False))

        under_way: list[tuple[int | None, ...]] = []

        def call(*given: object, **named: object) -> object:
            # Recursion into an unknown value never comes to an end, so the second round stands for all later ones.
            arguments = tuple(None if isinstance(each, Unknown) else id(each) for each in (*given, *named.values()))
            rounds = under_way.count(arguments) if None in arguments else 0
            if self._calls >= limits.CALL_DEPTH or rounds > 1:
                return unknown("macro")
            self._calls += 1
            under_way.append(arguments)
            with frames.inner(closure), frames.doubting(rounds > 0):
                values = {**dict(zip(names, given, strict=False)), **named}
                for name in (*names, "caller"):
                    if name in values or name not in defaults:
                        frames.bind(name, values.pop(name, Undefined(name)))
                    else:
                        frames.bind(name, self._expressions.value(defaults[name]))
                frames.bind("varargs", Tuple(given[len(names) :]))
                frames.bind("kwargs", values)
                result = self._captured(node.body)
            self._calls -= 1
            under_way.pop()
            return result

        return Function(call)

    def _branch(self, statement: nodes.If) -> _Jump | None:
        open_arms: list[Sequence[nodes.Node]] = []
        taken: Sequence[nodes.Node] = statement.else_
        for arm in (statement, *statement.elif_):
            verdict = self._expressions.test(arm.test)
            if isinstance(verdict, Unknown) and self._is_file:
                open_arms.append(arm.body)
            elif self._expressions.decide(arm.test, verdict):
                taken = arm.body
                break
        if not open_arms:
            return self._run(taken)
        self._blend([*open_arms, taken])
        return None

    def _blend(self, arms: list[Sequence[nodes.Node]]) -> None:
        """Prints every arm. Afterwards a variable has the value that any one of them left it with."""
        frames = self._frames
        self._evaluator.shared.blended = True
        self._printed.append(_GAP)
        outcomes: list[dict[str, object]] = []
        assigned: dict[str, object] = {}
        with frames.doubting():
            for body in arms:
                if not body:
                    outcomes.append({})
                    continue
                with frames.inner():
                    self._may_have_jumped |= self._run(body) is not None
                    outcomes.append(frames.visible[-1].values)
                assigned |= outcomes[-1]
        for name in assigned:
            options = [values[name] if name in values else self._expressions.variable(name) for values in outcomes]
            frames.bind(name, frames.either(list({id(option): option for option in options}.values())))
        frames.is_doubtful |= self._may_have_jumped

    def _loop(self, loop: nodes.For) -> None:
        frames = self._frames
        items = self._loop_items(loop)
        is_sample = isinstance(items, Sample)
        self._evaluator.shared.blended |= is_sample
        self._printed += [_GAP] * is_sample
        outer, self._may_have_jumped = self._may_have_jumped, False
        frames.held.append(items)
        with frames.doubting(is_sample):
            if is_sample and self._expressions.may_change:  # So that no pass counts as the first.
                printed, self._printed = self._printed, []
                self._passes(loop, items)
                self._printed = printed
            completed = self._passes(loop, items)
            if is_sample or not completed or self._may_have_jumped:
                with frames.inner():
                    self._run(loop.else_)
        frames.held.pop()
        self._may_have_jumped = outer

    def _loop_items(self, loop: nodes.For) -> list[object]:
        evaluator, expressions = self._evaluator, self._expressions
        items = operators.iterate(evaluator, lambda: sequences.elements(evaluator, expressions.value(loop.iter)))
        if loop.test is None:
            return like(items, items)
        verdicts = []
        for item in items:
            with self._frames.inner():
                expressions.assign(loop.target, item)
                verdicts.append(expressions.test(loop.test))
        kept = [item for item, verdict in zip(items, verdicts, strict=True) if verdict is not False]
        return Sample(kept) if any(isinstance(verdict, Unknown) for verdict in verdicts) else like(items, kept)

    def _passes(self, loop: nodes.For, items: list[object]) -> bool:
        """Whether any pass came to the end of the body. Jinja runs `else` if none did."""
        completed = False
        for index, item in enumerate(items):
            with self._frames.inner():
                self._frames.bind("loop", _position(items, index))
                self._expressions.assign(loop.target, item)
                jump = self._run(loop.body)
            completed |= jump is None
            if jump is _Jump.BREAK and not isinstance(items, Sample):
                break
        return completed


def _position(items: list[object], index: int) -> Namespace:
    if isinstance(items, Sample):
        return Namespace(Partial({}, unknown("loop")))
    left = len(items) - index - 1
    position = {
        "index": index + 1,
        "index0": index,
        "revindex": left + 1,
        "revindex0": left,
        "first": index == 0,
        "last": not left,
        "length": len(items),
        "previtem": items[index - 1] if index else Undefined("previtem"),
        "nextitem": items[index + 1] if left else Undefined("nextitem"),
        "cycle": Function(lambda *values, **_: values[index % len(values)] if values else unknown("loop")),
    }
    return Namespace(Partial(position, unknown("loop")))


def _newlines(text: str) -> int:
    return len(text) - len(text.rstrip("\n")) if text.endswith("\n") else 0


def _is_blank(node: nodes.Node, value: object) -> bool:
    return isinstance(node, nodes.TemplateData) and str(value).isspace()
