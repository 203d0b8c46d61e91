"""The handlers that a task can reach, and the names that they answer to."""

import re
from collections.abc import Iterator

from hookcheck.api import Outline, Task

_TEMPLATE = re.compile(r"\{%.*%\}|\{\{.*?\}\}")


def plays(outline: Outline) -> Iterator[tuple[list[Task], list[Task]]]:
    """The tasks and handlers of each play that notify something, with the play's handlers."""
    notifiers: dict[int, list[Task]] = {}
    for task in (*outline.tasks, *outline.handlers):
        if "notify" in task.node:
            notifiers.setdefault(id(task.play), []).append(task)
    for tasks in notifiers.values():
        play = tasks[0].play
        yield tasks, [each for each in outline.handlers if play is None or each.play is None or each.play is play]


def has_own_name(handler: Task) -> bool:
    """A block and an import give way to the tasks in them, and an included file is loaded too late."""
    return bool(handler.action and not handler.action.module.startswith("import_") and not handler.is_in_handler)


def answers(handler: Task, wanted: str) -> bool:
    role, _, rest = wanted.partition(" : ")
    spellings = [wanted, rest] if rest and handler.role and role.endswith(handler.role.name) else [wanted]
    return any(_may_be(name, spelling) for name in handler.answers_to for spelling in spellings)


def may_answer(handler: Task, template: str) -> bool:
    """Whether some rendering of a templated notification reaches it."""
    parts = _TEMPLATE.split(template)
    for name in handler.answers_to:
        own = _TEMPLATE.split(name)
        starts_alike = own[0].startswith(parts[0]) or parts[0].startswith(own[0])
        ends_alike = own[-1].endswith(parts[-1]) or parts[-1].endswith(own[-1])
        if (starts_alike and ends_alike) if len(own) > 1 else _may_be(template, name):
            return True
    return False


def _may_be(name: str, wanted: str) -> bool:
    if "{" not in name:
        return name == wanted
    parts = _TEMPLATE.split(name)
    return wanted.startswith(parts[0]) and wanted.endswith(parts[-1]) and all(part in wanted for part in parts)
