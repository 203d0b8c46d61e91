"""Leads from what a template gave back to the template. Helm keeps no positions, so lines are matched by their text."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import cached_property
from itertools import accumulate
from typing import Self

from hookcheck.formats.helm.templates import ACTION
from hookcheck.model.source import Span, Text

_MASK = "\0"  # Stands for each character of an action.
_LITERAL = re.compile(r"[^\0\s](?:[^\0]*[^\0\s])?")
_SILENT = re.compile(r"\{\{-?\s*(?:/\*|(?:if|else|end|range|with|define)\b|\$\w*\s*:?=)")
_LOOP = re.compile(r"\{\{-?\s*range\b")
_MATCHED_AS_A_WHOLE = 1_500  # Lines. A longer text, such as a CRD, is matched line by line.
_MOST_COMPARISONS = 2_000_000

_Shape = tuple[str, ...]  # The literal parts of a line. An empty one stands for actions at its start or its end.


class RenderedText(Text):
    __slots__ = ("_origins",)
    _origins: "_Origins"

    def __new__(cls, content: str, template: Text) -> Self:
        self = super().__new__(cls, content)
        self._origins = _Origins(content, template)
        return self

    def span(self, offset: int = 0) -> Span:
        return self._origins.span(offset)

    def _copied_from(self, start: int, end: int) -> tuple[Text, int] | None:
        return self._origins.copied_from(start, end)


class _Lines:
    def __init__(self, text: str) -> None:
        self.texts = text.split("\n")
        self.starts = [0, *accumulate(len(line) + 1 for line in self.texts[:-1])]

    def holding(self, offset: int) -> int:
        return bisect_right(self.starts, offset) - 1


class _Origins:
    """Nothing is matched until a position is asked for."""

    def __init__(self, rendered: str, template: Text) -> None:
        self._content, self._template = rendered, template

    def span(self, offset: int) -> Span:
        number = self._rendered.holding(offset)
        line, is_copy = self._sources[number]
        start, masked = self._masked.starts[line], self._masked.texts[line]
        if not is_copy:
            return self._template.span(self._printing.get(line, start + len(masked) - len(masked.lstrip())))
        column = offset - self._rendered.starts[number]
        return self._template.span(start + _column(masked, self._rendered.texts[number], column))

    def copied_from(self, start: int, end: int) -> tuple[Text, int] | None:
        """Only within a line that has no action."""
        number = self._rendered.holding(start)
        line, column = self._rendered.texts[number], start - self._rendered.starts[number]
        if column + end - start > len(line):
            return None
        origin, is_copy = self._sources[number]
        is_exact = is_copy and self._masked.texts[origin] == line
        return (self._template, self._masked.starts[origin] + column) if is_exact else None

    @cached_property
    def _rendered(self) -> _Lines:
        return _Lines(self._content)

    @cached_property
    def _masked(self) -> _Lines:
        return _Lines(ACTION.sub(lambda action: re.sub(r"[^\n]", _MASK, action[0]), self._template))

    @cached_property
    def _printing(self) -> dict[int, int]:
        """For each line with an action that prints something, the offset of its last one."""
        actions = (each for each in ACTION.finditer(self._template) if not _SILENT.match(each[0]))
        return {self._masked.holding(each.start()): each.start() for each in actions}

    @cached_property
    def _sources(self) -> list[tuple[int, bool]]:
        """For each rendered line, a line of the template, and whether that spells it out or only prints it."""
        shapes = [_shape(line) for line in self._masked.texts]
        rendered = _shapes_among(shapes, self._rendered.texts)
        places: dict[_Shape, list[int]] = {}
        for line, shape in enumerate(shapes):
            places.setdefault(shape, []).append(line)
        is_short = max(len(shapes), len(rendered)) <= _MATCHED_AS_A_WHOLE
        matched = _in_common(rendered, shapes) if is_short else {}
        loop = _LOOP.search(self._template)
        first_repeated = 0 if not is_short else self._masked.holding(loop.start()) if loop else len(shapes)
        anchors, printing = sorted(matched), sorted(self._printing)
        sources, last = [], -1
        for number, shape in enumerate(rendered):
            own = places.get(shape, []) if any(shape) else []
            if number in matched:
                last = matched[number]
            elif own and own[-1] >= first_repeated:  # A further turn of a loop.
                last = own[min(bisect_right(own, max(last, first_repeated - 1)), len(own) - 1)]
            else:
                following = bisect_left(anchors, number)
                end = matched[anchors[following]] if following < len(anchors) else len(shapes)
                sources.append((self._printer(printing, last, end), False))
                continue
            sources.append((last, True))
        return sources

    def _printer(self, printing: Sequence[int], last: int, end: int) -> int:
        """The line that most likely printed what comes after the line `last`, and before the line `end`."""
        if last in self._printing and "nindent" in self._template[self._printing[last] :].partition("\n")[0]:
            return last
        index = bisect_right(printing, last)
        return printing[index] if index < len(printing) and (printing[index] < end or end <= last) else max(last, 0)


def _shape(masked: str) -> _Shape:
    masked = masked.strip()
    return (*[""] * masked.startswith(_MASK), *_LITERAL.findall(masked), *[""] * masked.endswith(_MASK))


def _shapes_among(shapes: Sequence[_Shape], lines: Sequence[str]) -> list[_Shape]:
    """For each line, the shape that spells out the most of it. That of a line which fits none is empty."""
    distinct, known = {line.strip() for line in lines}, dict.fromkeys(shapes)
    gapped = sorted((each for each in known if len(each) > 1 and any(each)), key=lambda each: -len("".join(each)))
    if len(gapped) * len(distinct) > _MOST_COMPARISONS:
        gapped = []
    best = {
        line: (line,) if (line,) in known else next((each for each in gapped if _fits(each, line)), ())
        for line in distinct
    }
    return [best[line.strip()] for line in lines]


def _fits(shape: _Shape, line: str) -> bool:
    if not (line.startswith(shape[0]) and line.endswith(shape[-1])):
        return False
    position = 0
    for part in shape:
        if (position := line.find(part, position)) < 0:
            return False
        position += len(part)
    return True


def _in_common(rendered: Sequence[_Shape], template: Sequence[_Shape]) -> dict[int, int]:
    """The line of the template for each rendered one, as far as both have them in the same order."""
    ours, theirs = ([number for number, shape in enumerate(each) if any(shape)] for each in (rendered, template))
    matcher = SequenceMatcher(None, [rendered[each] for each in ours], [template[each] for each in theirs])
    blocks = matcher.get_matching_blocks()
    return {ours[one + step]: theirs[other + step] for one, other, size in blocks for step in range(size)}


def _column(masked: str, rendered: str, column: int) -> int:
    """Where the template's line has this character, or else the action that printed it."""
    position = after = 0
    for literal in _LITERAL.finditer(masked):
        start = rendered.find(literal[0], position)
        if start < 0 or column < start:
            action = masked.find(_MASK, after, literal.start())
            return literal.start() if action < 0 else action
        if column < start + len(literal[0]):
            return literal.start() + column - start
        position, after = start + len(literal[0]), literal.end()
    return max(masked.find(_MASK, after), after)
