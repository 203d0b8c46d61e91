"""The lines of a file in which each line is one setting."""

import re
from collections.abc import Iterator

from hookcheck.model.source import Text

JOINED = "has two lines that are joined into one, as Jinja drops the line break after `%}`"


def settings(text: str, comments: str, *, continued: bool = False) -> Iterator[tuple[int, str]]:
    """Each line that is not blank or a comment, with its offset. Joining `continued` lines keeps their lengths."""
    start, pending = 0, ""
    for match in re.finditer(r"(?m)^.*$", text):
        line = match[0]
        is_comment = line.lstrip().startswith(tuple(comments))
        if not pending:
            if is_comment or not line.strip():
                continue
            start = match.end() - len(line.lstrip())
        if is_comment:
            pending += " " * (len(line) + 1)
        elif continued and line.removesuffix("\r").endswith("\\"):
            pending += line.removesuffix("\r")[:-1].ljust(len(line) + 1)
        else:
            yield start, (pending + line).strip()
            pending = ""
    if pending.strip():
        yield start, pending.strip()


def starts_source_line(text: str, offset: int) -> bool:
    """Whether this character begins a line of the template, though it follows another on its line here."""
    if not isinstance(text, Text):
        return False
    here, before = text.span(offset), text.span(offset - 1)
    return here.column == 1 and here.path == before.path and here.line != before.line
