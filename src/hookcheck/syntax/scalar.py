"""A quoted, folded or indented string, and the way back from its characters to the source."""

import re
from typing import Self

from hookcheck.model.source import Span, Text

_OPENING = re.compile(r"""(?:[&!]\S*\s+)*(?:[|>][^\n]*\n|'{3}|"{3}|["'])?""")
_ESCAPE = re.compile(r"\\(?:x([0-9a-fA-F]{2})|u([0-9a-fA-F]{4})|U(00[01][0-9a-fA-F]{5})|(.))", re.DOTALL)


class Scalar(Text):
    """A string that was written as `source[start:end]`, in YAML, JSON or TOML."""

    __slots__ = ("_offsets", "end", "source", "start")
    source: Text
    start: int
    end: int
    _offsets: list[int] | None

    def __new__(cls, value: str, source: Text, start: int, end: int) -> Self:
        self = super().__new__(cls, value)
        self.source, self.start, self.end, self._offsets = source, start, end, None
        return self

    def span(self, offset: int = 0) -> Span:
        return self.source.span(self._origin(offset))

    def _origin(self, offset: int) -> int:
        if self.end - self.start == len(self) or not self:
            return self.start + offset
        is_only_quoted = self.end - self.start == len(self) + 2 and self.source.startswith(("'", '"'), self.start)
        if is_only_quoted and 0 <= offset < len(self) and not self[offset].isspace():
            return self.start + 1 + offset
        if self._offsets is None:
            self._offsets = self._align()
        return self.start + self._offsets[min(offset, len(self) - 1)]

    def _after(self, start: int, end: int) -> Span | None:
        return self.source._after(*self.written_at(start, end))

    def written_at(self, start: int, end: int) -> tuple[int, int]:
        """The extent of `self[start:end]` in the source. Where it starts or ends in white space, that is a guess."""
        last, quote = self._origin(end - 1), self.source[self.end - 1 : self.end]
        after = last + 1
        if self.source.startswith(quote, self.start):  # The last character may be written as several.
            if quote == '"' and (escape := _ESCAPE.match(self.source, last)):
                after = escape.end()
            elif quote == "'" and self.source.startswith("''", last, self.end - 1):
                after += 1
        return self._origin(start), after

    def _align(self) -> list[int]:
        """Quoting only adds characters and moves white space, so the others are found in order."""
        written = self.source[self.start : self.end]
        opening = _OPENING.match(written)
        position = opening.end() if opening else 0
        if written[:position].endswith('"'):
            written = _ESCAPE.sub(_unescaped_in_place, written)
        offsets = []
        for character in self:
            found = -1 if character.isspace() else written.find(character, position)
            offsets.append(max(found, position))
            position = max(found + 1, position)
        return offsets


class Literal(Scalar):
    """A scalar tagged `!unsafe`, which Ansible never templates."""

    __slots__ = ()


def _unescaped_in_place(escape: re.Match[str]) -> str:
    code = escape[1] or escape[2] or escape[3]
    character = chr(int(code, 16)) if code else escape[4] if escape[4] in '"\\/' else " "
    return character.ljust(len(escape[0]))
