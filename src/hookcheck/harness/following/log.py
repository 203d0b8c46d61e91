"""From the log of a followed script to the commands that ran, and the failures that the script passed over."""

import re
from collections.abc import Sequence
from textwrap import shorten

from hookcheck.harness.following.marks import Mark
from hookcheck.harness.trace import CommandRun
from hookcheck.model.source import Text

_ENTRY = re.compile(r"^(\d+) (\d+)$", re.MULTILINE)
_CANNOT_RUN = (126, 127)
_WIDTH = 100


def commands_in(log: str, text: Text, marks: Sequence[Mark]) -> tuple[CommandRun, ...]:
    """Each command once, in the order in which they first ended."""
    ran: dict[int, int] = {}  # The status that was passed over, or 0.
    previous, previous_status, origin = None, 0, 0
    for entry in _ENTRY.finditer(log):
        number, status = int(entry[1]), int(entry[2])
        if number >= len(marks):
            continue
        mark = marks[number]
        ran.setdefault(number, 0)
        if status:
            if not (previous and status == previous_status and _hands_on(previous, mark, text)):
                origin = number
            if mark.goes_on and _is_a_failure(marks[origin], status):
                ran[origin] = status
        previous, previous_status = mark, status
    return tuple(_command(number, marks[number], text, status) for number, status in ran.items())


def _hands_on(inner: Mark, outer: Mark, text: str) -> bool:
    """Whether the status of `outer` is that of `inner`, as the last command of a construct or of a function."""
    if not inner.is_last:
        return False
    if outer.is_compound:
        return outer.start <= inner.start and inner.end <= outer.end and inner is not outer
    return inner.function in re.findall(r"[\w:.-]+", text[outer.start : outer.end])


def _is_a_failure(mark: Mark, status: int) -> bool:
    return not mark.is_compound and (status in _CANNOT_RUN or not mark.is_question)


def _command(number: int, mark: Mark, text: Text, status: int) -> CommandRun:
    source = text[mark.start : mark.end].replace("\\\n", " ").partition("\n")[0]
    if mark.is_operand:
        source = source.removesuffix("&&")
    shown = shorten(source, _WIDTH, placeholder=" ...", break_long_words=False, break_on_hyphens=False)
    return CommandRun(number, shown, text.span(mark.start), status)
