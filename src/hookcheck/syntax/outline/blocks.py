"""The extents of a text's tasks, keys and commands, and where its comments are."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from hookcheck.model.source import Span, Text

_INNER_REMARK = re.compile(r"^[ \t]*#(?!!).*|[ \t]#[ \t]*hookcheck:.*", re.MULTILINE)


class Extent(NamedTuple):
    start: int
    end: int


class Embedded(NamedTuple):
    """A block scalar or a here-document, which may be a script."""

    extent: Extent
    text: Text


@dataclass(slots=True, eq=False)
class Section:
    """A task, a plain value and a simple command are wholes: they have no children."""

    start: int
    end: int
    children: list["Section"] = field(default_factory=list)
    embedded: list[Embedded] = field(default_factory=list)
    head: str = ""  # What it says of its children: a key, a table's name, a function's name, a condition.


@dataclass(frozen=True, slots=True, eq=False)
class Structure:
    text: Text
    blocks: list[Section]
    comments: list[Extent]  # In order.
    is_data: bool = False

    def first(self, block: Section) -> Span:
        return self.text.span(block.start)

    def last(self, part: Section | Extent) -> Span:
        return self.text.span(max(part.start, part.end - 1))

    def code(self, block: Section, without: Iterable[Extent] = ()) -> str:
        """The block as it is written, whatever its comments, its indentation and its line ends."""
        low, high = (bisect_left(self.comments, (offset,)) for offset in (block.start, block.end))
        pieces, position = [], block.start
        for start, end in sorted([*self.comments[low:high], *without]):
            pieces.append(self.text[position:start])
            position = end
        written = "".join(pieces) + self.text[position : block.end]
        return " ".join((_INNER_REMARK.sub("", written) if block.embedded else written).split())

    def path_to(self, span: Span) -> list[Section]:
        """The blocks that hold `span`, from the outermost in."""
        path: list[Section] = []
        blocks: Sequence[Section] = self.blocks
        while blocks:
            index = min(bisect_left(blocks, span, key=self.last), len(blocks) - 1)
            block = blocks[index]
            if not self.first(block).line <= span.line <= self.last(block).line:
                block = blocks[max(index - 1, 0)]  # The span may be after the last word of its line.
                if self.last(block).line != span.line:
                    break
            path.append(block)
            blocks = block.children
        return path
