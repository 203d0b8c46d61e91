"""The lines at which gotenv, Helmsman's reader of env files, gives up."""

import re
from collections.abc import Iterator

from hookcheck.model.source import Span, Text

_LINE = re.compile(r"[^\r\n]+")
_START = re.compile(r"(?:export\s+)?[\w.]+(?:\s*=|:\s)\s*", re.ASCII)


def refused_lines(text: Text) -> Iterator[tuple[str, Span]]:
    """Each with the reason, which never quotes the line: it may hold a secret."""
    lines = _LINE.finditer(text)
    for found in lines:
        line, span = found[0].strip(), text.span(found.start())
        if not line or line.startswith("#"):
            continue
        if not (start := _START.match(line)):
            yield "this line is neither `NAME=value` nor a comment", span
            continue
        quote, rest = line[start.end() :][:1], line[start.end() + 1 :]
        is_unclosed = quote in ("'", '"') and not _closes(rest, quote)
        if is_unclosed and not any(_closes(each[0], quote) for each in lines):  # Takes the value's further lines.
            yield "the quote in this line is never closed", span


def _closes(line: str, quote: str) -> bool:
    before, found, _ = line.rpartition(quote)
    return bool(found) and not before.endswith("\\")
