"""Edits a file's bytes. Its encoding, its line ends and every byte outside the edits stay as they are."""

from collections.abc import Iterable
from itertools import accumulate
from json import detect_encoding

from hookcheck.model.fix import Edit
from hookcheck.model.source import Span

_MARKS = {
    b"\xff\xfe\0\0": "utf-32-le",
    b"\0\0\xfe\xff": "utf-32-be",
    b"\xff\xfe": "utf-16-le",
    b"\xfe\xff": "utf-16-be",
    b"\xef\xbb\xbf": "utf-8",
}


def applied(content: bytes, edits: Iterable[Edit]) -> bytes:
    """Raises `ValueError` if edits overlap, name a place that the file lacks, or cannot be encoded."""
    mark = next((mark for mark in _MARKS if content.startswith(mark)), b"")
    encoding = _MARKS.get(mark) or detect_encoding(content)
    errors = "surrogateescape" if encoding == "utf-8" else "surrogatepass"
    text = content[len(mark) :].decode(encoding, errors)
    lines = SavedLines(text)
    parts, position = [], 0
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.end)):
        start, end = lines.offset(edit.start), lines.offset(edit.end)
        if not position <= start <= end:
            raise ValueError("its edits overlap")
        parts += [text[position:start], edit.text.replace("\n", lines.line_end(edit.start.line))]
        position = end
    return mark + "".join([*parts, text[position:]]).encode(encoding, errors)


class SavedLines:
    """A text with its own line ends, in which lines and columns count as they do in the text that lint reads."""

    def __init__(self, text: str) -> None:
        self._separator = "\r" if "\r" in text and "\n" not in text else "\n"
        self._lines = text.split(self._separator)
        self._starts = [0, *accumulate(len(line) + 1 for line in self._lines)]

    def offset(self, place: Span) -> int:
        if not 0 < place.line <= len(self._lines):
            raise ValueError(f"the file has no line {place.line}")
        line = self._lines[place.line - 1]
        line = line.removesuffix("\r") if place.line < len(self._lines) else line
        index = place.column - 1
        if not 0 <= index <= _columns(line):
            raise ValueError(f"line {place.line} has no column {place.column}")
        while index < len(line) and _columns(line[: index + 1]) < place.column:
            index += 1
        return self._starts[place.line - 1] + index

    def line_end(self, number: int) -> str:
        """That of this line, or of the one before it if it has none."""
        ended = self._lines[: min(number, len(self._lines) - 1)]
        return "\r\n" if ended and ended[-1].endswith("\r") else self._separator


def _columns(text: str) -> int:
    """Several bytes that are not UTF-8 may be read as one character."""
    try:
        return len(text.encode(errors="surrogateescape").decode(errors="replace"))
    except UnicodeEncodeError:  # Half a surrogate pair, in UTF-16.
        return len(text)
