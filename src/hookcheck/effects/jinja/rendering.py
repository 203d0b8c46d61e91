"""Statements: turns a template into text that still knows where it was written."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from jinja2 import nodes

from hookcheck.effects.jinja.expressions import Expressions
from hookcheck.effects.jinja.operators import bounded, iterate
from hookcheck.effects.jinja.parsing import Parsed
from hookcheck.effects.jinja.values import Partial, Sample, Unknown, unknown
from hookcheck.model.source import Piece, Span, SplicedText, Text, located

if TYPE_CHECKING:
    from hookcheck.effects.jinja.evaluator import Evaluator, Variables

_NOWHERE = Span(Path())


class Renderer:
    """A file shows all sides of an open condition at once, as it may have too many to try each combination."""

    def __init__(self, evaluator: Evaluator, variables: Variables, source: str, parsed: Parsed, is_file: bool) -> None:
        self._evaluator = evaluator
        self._expressions = Expressions(evaluator, variables)
        self._source = source
        self._parsed = parsed
        self._is_file = is_file
        self._printed: list[tuple[nodes.Node, object]] = []

    def render(self) -> object:
        self._run(self._parsed.body)
        solid = [value for node, value in self._printed if not _is_blank(node)]
        if len(solid) == 1 and not self._is_file:
            value = solid[0]
            if not isinstance(value, str) or (isinstance(value, Unknown) and len(self._printed) == 1):
                return value
        return self._text(self._printed)

    def _text(self, printed: Sequence[tuple[nodes.Node, object]]) -> str:
        source, offsets = located(self._source, _NOWHERE), self._parsed.offsets
        pieces = []
        for node, value in printed:
            text = value if isinstance(value, str) else self._evaluator.text(value)
            # A script that comes from a variable or a file is best shown where it is written.
            if "\n" in text and isinstance(text, Text) and "\n" in text.rstrip("\n"):
                pieces.append(Piece(text, text))
            else:
                offset = offsets.get(id(node), 0)
                pieces.append(Piece(text, source, offset, isinstance(node, nodes.TemplateData)))
        bounded(sum(len(piece.content) for piece in pieces))
        if pieces and isinstance(self._source, Text):
            return SplicedText(pieces)
        return "".join(piece.content for piece in pieces)

    def _run(self, body: Sequence[nodes.Node]) -> None:
        expressions = self._expressions
        for node in body:
            self._evaluator.spend()
            match node:
                case nodes.Output():
                    self._printed += [(part, expressions.value(part)) for part in node.nodes]
                case nodes.If():
                    self._branch(node)
                case nodes.For():
                    self._loop(node)
                case nodes.Assign():
                    expressions.assign(node.target, expressions.value(node.node))
                case nodes.AssignBlock():
                    outer, self._printed = self._printed, []
                    self._run(node.body)
                    expressions.assign(node.target, self._text(self._printed))
                    self._printed = outer
                case nodes.ExprStmt():
                    expressions.value(node.node)
                case nodes.With():
                    outside = dict(expressions.locals)
                    for target, value in zip(node.targets, list(map(expressions.value, node.values)), strict=True):
                        expressions.assign(target, value)
                    self._run(node.body)
                    expressions.locals = outside
                case nodes.Include() | nodes.Extends() | nodes.CallBlock():
                    self._printed.append((node, unknown("template")))
                case nodes.FilterBlock() | nodes.Block() | nodes.Scope():
                    self._run(node.body)

    def _branch(self, statement: nodes.If) -> None:
        for arm in (statement, *statement.elif_):
            verdict = self._expressions.test(arm.test)
            if isinstance(verdict, Unknown) and self._is_file:
                self._evaluator.shared.blended = True
                self._run(arm.body)
            elif self._evaluator.decide(arm.test, verdict):
                self._run(arm.body)
                return
        self._run(statement.else_)

    def _loop(self, loop: nodes.For) -> None:
        expressions = self._expressions
        items = iterate(self._evaluator, lambda: expressions.value(loop.iter))
        outer = dict(expressions.locals)
        self._evaluator.shared.blended |= isinstance(items, Sample)
        for index, item in enumerate(items):
            position = {"index": index + 1, "index0": index, "first": index == 0, "last": index + 1 == len(items)}
            expressions.locals["loop"] = Partial({} if isinstance(items, Sample) else position, unknown("loop"))
            expressions.assign(loop.target, item)
            if loop.test is None or expressions.test(loop.test) is not False:
                self._run(loop.body)
        expressions.locals = outer
        if not items or isinstance(items, Sample):
            self._run(loop.else_)


def _is_blank(node: nodes.Node) -> bool:
    return isinstance(node, nodes.TemplateData) and node.data.isspace()
