"""Positions, and strings that remember where they were written.

A `Text` is an ordinary `str` to code that does not care. Derived texts (a YAML scalar, a rendered template, a
here-document) point at the text they came from, so a position survives any depth of embedding.
"""

from __future__ import annotations

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import accumulate
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple, Self


@dataclass(frozen=True, slots=True, order=True)
class Span:
    """A place in a file. Lines and columns count from 1; a member of an archive is `archive/member`."""

    path: Path
    line: int = 1
    column: int = 1
    # The place after its last character, if that is known. Spans that start together are equal.
    end: Span | None = field(default=None, compare=False, repr=False, kw_only=True)


@dataclass(frozen=True, slots=True)
class Hop:
    """One step of the trail by which something is reached."""

    span: Span
    message: str
    # The task there notifies a handler, and does not run what follows itself.
    notifies: bool = field(default=False, compare=False, repr=False, kw_only=True, metadata={"internal": True})


class Text(str):
    """A string with a position for each character. String methods return a plain `str`, which has none."""

    __slots__ = ()

    is_rough = False  # Whether any of it comes from a rendering that shows several branches of a template at once.

    def span(self, offset: int = 0) -> Span:
        raise NotImplementedError

    def extent(self, start: int, end: int) -> Span:
        """Where `self[start:end]` is written, without trailing white space. It has no `end` if that cannot be told."""
        first = self.span(start)
        while start < end <= len(self) and self[end - 1].isspace():
            end -= 1
        after = self._after(start, end) if start < end <= len(self) else None
        return Span(first.path, first.line, first.column, end=after) if after else first

    def _after(self, start: int, end: int) -> Span | None:
        """The place after `self[start:end]`, if that is written in one stretch of one file."""
        return None

    def _copied_from(self, start: int, end: int) -> tuple[Text, int] | None:
        """The text and the offset of which `self[start:end]` is an exact copy, if it may be edited there."""
        return None

    def cut(self, start: int, end: int | None = None) -> Text:
        """A slice that keeps its positions."""
        return SplicedText([Piece(self[start:end], self, start)])


class FileText(Text):
    """The whole text of a file."""

    __slots__ = ("_line_starts", "path")
    path: Path
    _line_starts: list[int] | None

    def __new__(cls, content: str, path: Path) -> Self:
        self = super().__new__(cls, content)
        self.path = path
        self._line_starts = None
        return self

    def span(self, offset: int = 0) -> Span:
        if self._line_starts is None:
            self._line_starts = [0, *accumulate(len(line) + 1 for line in self.split("\n")[:-1])]
        offset = max(0, min(offset, len(self) - self.endswith("\n")))
        line = bisect_right(self._line_starts, offset)
        return Span(self.path, line, offset - self._line_starts[line - 1] + 1)

    def _after(self, start: int, end: int) -> Span | None:
        if not start < end <= len(self):
            return None
        if self[end - 1] == "\n":
            return self._after(start, end - 1)
        last = self.span(end - 1)
        return Span(self.path, last.line, last.column + 1)


class Piece(NamedTuple):
    """Part of a spliced text: a copy of `source` from `offset` on, or else something that stands for that place."""

    content: str
    source: Text
    offset: int = 0
    copied: bool = True


class SplicedText(Text):
    """Text put together from parts of other texts."""

    # Columns, not pieces: a large lint keeps thousands of rendered files, and this takes a third of the memory.
    __slots__ = ("_copied", "_ends", "_offsets", "_sources", "is_rough")
    _copied: bytes
    _ends: array[int]
    _offsets: array[int]
    _sources: tuple[Text, ...]

    def __new__(cls, pieces: Iterable[tuple[str, Text, int, bool]]) -> Self:
        """Each is a `Piece`, or a plain tuple of its fields."""
        contents, sources, offsets, copied = list(zip(*pieces, strict=True)) or [(), (), (), ()]
        self = super().__new__(cls, "".join(contents))
        self._ends, self._offsets = array("i", accumulate(map(len, contents))), array("i", offsets)
        self._sources, self._copied = sources, bytes(copied)
        self.is_rough = any(map(attrgetter("is_rough"), sources))
        return self

    def span(self, offset: int = 0) -> Span:
        index, place = self._origin(offset)
        return self._sources[index].span(place)

    def _origin(self, offset: int) -> tuple[int, int]:
        """The piece that holds a character, and the character's offset in that piece's source."""
        index = min(bisect_right(self._ends, offset), len(self._ends) - 1)
        within = offset - self._ends[index - 1] if index else offset
        return index, self._offsets[index] + (within if self._copied[index] else 0)

    def _copied_from(self, start: int, end: int) -> tuple[Text, int] | None:
        # Of several sources, some are the values of variables, which have other uses.
        if not self._sources or any(source is not self._sources[0] for source in self._sources):
            return None
        for index in range(bisect_left(self._ends, end), len(self._ends)):
            begin = self._ends[index - 1] if index else 0
            if begin > start:
                break
            source, offset = self._sources[index], self._offsets[index]
            if self._copied[index] and source.startswith(self[begin:end], offset):
                return source, offset + start - begin
        return None

    def _after(self, start: int, end: int) -> Span | None:
        (first, begin), (last, place) = self._origin(start), self._origin(end - 1)
        source, following = self._sources[first], last + 1
        if self._sources[last] is not source:
            return None
        if self._copied[last]:
            return source._after(begin, place + 1) if begin <= place else None
        # What stands for a template ends where the copying resumes.
        resumes = following < len(self._ends) and self._copied[following] and self._sources[following] is source
        if resumes and begin <= place < self._offsets[following]:
            return source._after(begin, self._offsets[following])
        return None


class PinnedText(Text):
    """Computed text, all of which is blamed on one place."""

    __slots__ = ("_span",)
    _span: Span

    def __new__(cls, content: str, span: Span) -> Self:
        self = super().__new__(cls, content)
        self._span = span
        return self

    def span(self, offset: int = 0) -> Span:
        return self._span


def located(content: str, fallback: Span) -> Text:
    """`content` with its own positions if it has them, else pinned to `fallback`."""
    return content if isinstance(content, Text) else PinnedText(content, fallback)


@dataclass(frozen=True, slots=True)
class Notification(Hop):
    """The task that notifies a handler. The handler runs once, however many `others` notify it too."""

    others: tuple[tuple[Hop, ...], ...] = field(default=(), compare=False)
