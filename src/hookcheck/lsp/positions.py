"""Between lint's places and the protocol's.

Lint counts characters, from 1, in a text without a byte-order mark. The protocol counts the code units of an
encoding, from 0, and takes every carriage return for the end of a line.
"""

import re
from bisect import bisect_right
from difflib import SequenceMatcher

from lsprotocol.types import Position, Range, TextEdit

from hookcheck.model.fix import Edit
from hookcheck.model.source import Span
from hookcheck.syntax.decoding import BOM, with_line_feeds

_LINE_END = re.compile(r"\r\n?|\n")
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}
_TRAILING_REMARK = re.compile(r"\s+#\s.*|\s+$")


class Positions:
    """For a text as the editor has it."""

    def __init__(self, text: str, encoding: str) -> None:
        self._text = text
        self._codec, self._unit_bytes = _CODECS[encoding]
        self._starts = [0, *(end.end() for end in _LINE_END.finditer(text))]
        self._lint_starts = [int(text.startswith(BOM)), *(end.end() for end in re.finditer(_break(text), text))]

    def range(self, span: Span) -> Range:
        """Without an end, it is the rest of the line or, if that is empty, all of the line."""
        start = self._offset(span)
        end = self._offset(span.end) if span.end else start
        if end <= start:
            first = max(self._starts[bisect_right(self._starts, start) - 1], self._lint_starts[0])
            last = self._line_end(start)
            if not self._text[start:last].strip():
                start = first
            start = last - len(self._text[start:last].lstrip())
            end = start + len(_TRAILING_REMARK.sub("", self._text[start:last]))
        return Range(self._position(start), self._position(end))

    def edit(self, edit: Edit) -> TextEdit:
        line_end = _LINE_END.search(self._text)
        place = Range(self._position(self._offset(edit.start)), self._position(self._offset(edit.end)))
        return TextEdit(place, edit.text.replace("\n", line_end[0] if line_end else "\n"))

    def changes_to(self, new: str) -> list[TextEdit]:
        """Of whole lines."""
        ours, theirs = _LINE.findall(self._text), _LINE.findall(new)
        places = [*map(self._position, self._starts[: len(ours)]), self._position(len(self._text))]
        changes = (each[1:] for each in SequenceMatcher(None, ours, theirs).get_opcodes() if each[0] != "equal")
        return [TextEdit(Range(places[a], places[b]), "".join(theirs[start:end])) for a, b, start, end in changes]

    def replaced(self, place: Range, new: str) -> str:
        return self._text[: self.offset_at(place.start)] + new + self._text[self.offset_at(place.end) :]

    def span_before(self, position: Position, length: int) -> Range:
        """Of the characters that end there."""
        offset = self.offset_at(position)
        return Range(self._position(offset - length), self._position(offset))

    def offset_at(self, position: Position) -> int:
        if position.line >= len(self._starts):
            return len(self._text)
        start = self._starts[position.line]
        line = self._encoded(self._text[start : self._line_end(start)])
        return start + len(line[: position.character * self._unit_bytes].decode(self._codec, errors="ignore"))

    def _offset(self, span: Span) -> int:
        if span.line > len(self._lint_starts):
            return len(self._text)
        start = self._lint_starts[max(span.line, 1) - 1]
        end = self._lint_starts[span.line] - 1 if 0 < span.line < len(self._lint_starts) else len(self._text)
        if end > start and self._text[end - 1 : end + 1] == "\r\n":
            end -= 1
        return min(start + max(span.column, 1) - 1, end)

    def _line_end(self, offset: int) -> int:
        end = _LINE_END.search(self._text, offset)
        return end.start() if end else len(self._text)

    def _position(self, offset: int) -> Position:
        line = bisect_right(self._starts, offset) - 1
        return Position(line, len(self._encoded(self._text[self._starts[line] : offset])) // self._unit_bytes)

    def _encoded(self, text: str) -> bytes:
        return text.encode(self._codec, errors="replace")


def as_linted(text: str) -> str:
    """Without a byte-order mark, and with line feeds."""
    return with_line_feeds(text.removeprefix(BOM))


def _break(text: str) -> str:
    return "\n" if "\n" in text else "\r"


def touches(one: Range, other: Range) -> bool:
    return one.start <= other.end and other.start <= one.end
