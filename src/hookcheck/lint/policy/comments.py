"""Finds the `# hookcheck: ignore[rule-id] reason` comments of a file, and the lines that each covers."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from hookcheck.lint.policy.commented_out import is_code
from hookcheck.model import limits
from hookcheck.model.source import Span
from hookcheck.syntax.data import ParseError
from hookcheck.syntax.files import Files
from hookcheck.syntax.outline import Extent, Section, Structure, outline_of_file, outline_of_script

# Prose that merely starts with the tool's name is left alone. A slip in a directive is not.
_MARK = re.compile(
    r"#[ \t]*hookcheck(?:[ \t]*:[ \t]*(?=[\w-]+[ \t]*[\[(=]|ignore|disable|skip|noqa)|[ -](?=ignore\b))", re.I
)
_DIRECTIVE = re.compile(r"#[ \t]*hookcheck:[ \t]*ignore\[(?P<rules>(?:[^\[\]]|\[[^\[\]]*\])*)\](?P<reason>.*)")


@dataclass(frozen=True, slots=True)
class Comment:
    span: Span
    rules: tuple[str, ...]  # None of them if it is malformed.
    reason: str
    lines: range
    string: range | None = None  # The lines of the block scalar or here-document that it is in.
    written: str = field(default="", compare=False)  # From its `#` to the next directive or the end of the line.

    def covers(self, rule: str, span: Span) -> bool:
        return rule in self.rules and span.path == self.span.path and span.line in self.lines


class Comments:
    """A file is only parsed for its comments if the mark is somewhere in its text."""

    def __init__(self, files: Files) -> None:
        self.files = files
        self.overfull: set[Path] = set()  # Files with so many comments that none is read.
        self._found: dict[Path, tuple[Comment, ...]] = {}

    def of(self, path: Path) -> tuple[Comment, ...]:
        if path not in self._found:
            try:
                text = self.files.text(path)
            except ParseError:
                return ()
            marks = len(_MARK.findall(text))
            if marks > limits.SUPPRESSIONS:
                self.overfull.add(path)
            is_read = 0 < marks <= limits.SUPPRESSIONS
            self._found[path] = tuple(_comments(outline_of_file(path, self.files))) if is_read else ()
        return self._found[path]

    def covering(self, rule: str, span: Span) -> list[Comment]:
        """The nearest comes first."""
        return sorted(
            (each for each in self.of(span.path) if each.covers(rule, span)), key=lambda each: len(each.lines)
        )


def _comments(outline: Structure, string: range | None = None) -> Iterator[Comment]:
    text = outline.text
    for extent in outline.comments:
        # A directive may follow another tool's in the same comment, but not prose that quotes it.
        marks = [mark.start() for mark in _MARK.finditer(text, *extent) if text[mark.start() - 1] not in "`'\""]
        for start, end in zip(marks, [*marks[1:], extent.end], strict=False):
            directive = _DIRECTIVE.match(text, start, end)
            rules = tuple(dict.fromkeys(directive["rules"].replace(",", " ").split())) if directive else ()
            reason = directive["reason"].lstrip(" \t:-\u2013\u2014#").strip() if directive else ""
            yield Comment(text.span(start), rules, reason, _covered(extent, marks[0], outline), string, text[start:end])
    for block in _walk(outline.blocks):
        for extent, inner in block.embedded:
            if _MARK.search(inner):
                lines = range(inner.span().line, outline.last(extent).line + 1)
                yield from _comments(outline_of_script(inner), lines)


def _walk(blocks: Sequence[Section]) -> Iterator[Section]:
    for block in blocks:
        yield block
        yield from _walk(block.children)


def _covered(comment: Extent, mark: int, outline: Structure) -> range:
    text = outline.text
    line_start = text.rfind("\n", 0, comment.start) + 1
    is_above = text[line_start : comment.start].strip() in ("", "-", "---")
    blocks = _below(comment.start, outline.blocks) if is_above else _beside(line_start, comment.start, outline.blocks)
    if not blocks:
        return range(0)
    if is_above and blocks[0].start > comment.start and _is_detached(comment, mark, blocks[0], outline):
        # At the top of a text, it may still be about the whole of that.
        is_heading = blocks[0] is outline.blocks[0]
        return range(text.span().line, text.span(comment.start).line + 1) if is_heading else range(0)
    if is_above:  # As in `a; b`.
        line = outline.first(blocks[0]).line
        blocks = [block for block in blocks if outline.first(block).line == line]
    # A fault of the whole text points at its first line, where a shebang or this very comment may be.
    first = text.span().line if blocks[0] is outline.blocks[0] else outline.first(blocks[0]).line
    return range(first, max(outline.last(block).line for block in blocks) + 1)


def _is_detached(comment: Extent, mark: int, block: Section, outline: Structure) -> bool:
    """Whether the comment was about something else: a blank line or commented-out code comes before the block."""
    text = outline.text
    before = text[comment.start : mark]
    between = [line.strip() for line in text[comment.end : block.start].split("\n")[1:-1]]
    remarks = [before, *(line for line in between if line.startswith("#"))]
    is_commented_out = bool(re.fullmatch(r"#+\s+", before))
    return is_commented_out or not all(between) or any(is_code(each, is_data=outline.is_data) for each in remarks)


def _below(offset: int, blocks: Sequence[Section]) -> Sequence[Section]:
    """The whole that `offset` is in, or else the blocks after it at its own level."""
    for index, block in enumerate(blocks):
        if block.start > offset:
            return blocks[index:]
        if block.end > offset:
            return _below(offset, block.children) if block.children else [block]
    return []


def _beside(start: int, end: int, blocks: Sequence[Section]) -> list[Section]:
    """The blocks that begin between two offsets, and the wholes that reach there."""
    found = []
    for block in blocks:
        if block.start < end and block.end > start:
            found += _beside(start, end, block.children) if block.children and block.start < start else [block]
    return found
