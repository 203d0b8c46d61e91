"""Follows a place through the edits that were made since it was linted."""

from difflib import SequenceMatcher
from os.path import commonprefix

from hookcheck.lsp.positions import as_linted
from hookcheck.model.source import Span

_MOST_COMPARED_LINES = 2000  # Matching more may take seconds.


class Move:
    def __init__(self, old: str, new: str) -> None:
        self._old, self._new = as_linted(old).split("\n"), as_linted(new).split("\n")
        self._head = _shared(self._old, self._new)
        self._tail = _shared(self._old[self._head :][::-1], self._new[self._head :][::-1])
        self._between: dict[int, int] = {}
        before, after = (lines[self._head : len(lines) - self._tail] for lines in (self._old, self._new))
        if max(len(before), len(after)) <= _MOST_COMPARED_LINES:
            for _, first, last, start, end in SequenceMatcher(None, before, after).get_opcodes():
                if last - first == end - start:
                    self._between.update(zip(range(first, last), range(start, end), strict=True))

    def span(self, span: Span) -> Span | None:
        """None if its start is gone, or if it is within one line and its own words have changed."""
        if not (start := self._place(span)):
            return None
        end = self._place(span.end) if span.end else None
        if span.end and span.end.line == span.line:
            words = self._old[span.line - 1][span.column - 1 : span.end.column - 1]
            if not self._new[start.line - 1].startswith(words, start.column - 1):
                return None
            end = Span(span.path, start.line, start.column + len(words))
        return Span(span.path, start.line, start.column, end=end)

    def _place(self, span: Span) -> Span | None:
        if (index := self._line(span.line - 1)) is None:
            return None
        old, new, column = self._old[span.line - 1], self._new[index], span.column - 1
        same_start = len(commonprefix([old, new]))  # noqa: RUF071 (they are no paths)
        if column >= same_start and new.endswith(old[column:]):
            column += len(new) - len(old)
        elif column > same_start:
            return None
        return Span(span.path, index + 1, column + 1)

    def _line(self, index: int) -> int | None:
        if not 0 <= index < len(self._old):
            return None
        if index < self._head:
            return index
        if index >= len(self._old) - self._tail:
            return index + len(self._new) - len(self._old)
        within = self._between.get(index - self._head)
        return None if within is None else self._head + within


def _shared(one: list[str], other: list[str]) -> int:
    """How many lines they start with alike."""
    differing = (index for index, (ours, theirs) in enumerate(zip(one, other, strict=False)) if ours != theirs)
    return next(differing, min(len(one), len(other)))
