"""Which handlers the tasks of a module notify."""

from collections.abc import Iterator
from typing import NamedTuple

from hookcheck.api import Outline, Task, nearest


class HandlerCall(NamedTuple):
    task: Task
    name: str
    spellings: tuple[str, ...]  # With and without the prefix `ROLE : `.
    is_lost: bool  # Certainly, no handler answers.
    meant: str | None  # The handler that a lost one most likely misspells.


def notifications(outline: Outline) -> Iterator[HandlerCall]:
    answered = {name for handler in outline.handlers for name in handler.answers_to}
    are_known = not any("{{" in name for name in answered)
    for task in (*outline.tasks, *outline.handlers):
        for name in task.notifies:
            spellings = (name, name.partition(" : ")[2])
            is_lost = are_known and "{{" not in name and answered.isdisjoint(spellings)
            yield HandlerCall(task, name, spellings, is_lost, nearest(name, answered) if is_lost else None)
