"""Variables that are set, but not where they are read."""

import re
from collections.abc import Iterator

from hookcheck.api import Hook, Outline, Problem, Read, Role, Severity, Task, TaskFile, dig
from hookcheck_rules.ansible.mentions import YAML, Mentions

_RESULT_CONDITIONS = ("changed_when", "failed_when", "until")
_LOOPS = re.compile(r"\b(?:loop|with_\w+):")


def set_too_late(outline: Outline, given: frozenset[str], mentions: Mentions) -> Iterator[Problem]:
    first: dict[str, int] = {}
    for position, task in enumerate(outline.tasks):
        first |= dict.fromkeys(task.defines - first.keys(), position)
    elsewhere = given.union(outline.given, outline.values, *(each.defines for each in outline.handlers))
    for position, task in enumerate(outline.tasks):
        for read in filter(_is_bare, task.reads if _evaluates(task) else ()):
            name = read.name
            if first.get(name, -1) < position or name in elsewhere or _is_guessed(read, task):
                continue
            setter = outline.tasks[first[name]]
            if _comes_after(setter, task, name, outline) and mentions.definers(name) <= {setter.file}:
                message = f"`{name}` is read before the task that sets it has run"
                remedy = "Move this task after that one, or give the variable a default."
                yield Problem("undefined-variable", message, read.span, remedy=remedy)


def _comes_after(setter: Task, user: Task, name: str, outline: Outline) -> bool:
    is_result = setter.node.get("register") == name
    if setter is user and is_result:
        others = (piece for piece in user.jinja if piece.keyword not in ("name", *_RESULT_CONDITIONS))
        is_read = any(
            re.search(rf"(?:^|\{{\{{|not )\s*{re.escape(name)}(?:[.\[]| is )", piece.text) for piece in others
        )
        return is_read and not user.loop_variables
    # A fact that is made from its own name starts as an input.
    is_fact = setter.action and setter.action.module == "set_fact" and name in setter.action.args
    if not is_result and not (is_fact and all(read.name != name for read in setter.reads) and not setter.whens):
        return False
    if setter.file == user.file:
        return not (user.loop_variables & setter.loop_variables and user.whens)  # It may wait for the second round.
    includes = (task.action for task in outline.tasks if task.action and task.action.module.startswith("include"))
    is_ordered = outline.has_all_tasks and not any("{{" in str(action.args) for action in includes)
    return is_ordered and user.play is not None and setter.play is not None and not user.whens


def outside_loops(hook: Hook, outline: Outline, mentions: Mentions) -> Iterator[Problem]:
    if isinstance(hook.code, TaskFile):  # Whatever includes it may loop.
        return
    tasks = (*outline.tasks, *outline.handlers)
    names = {"item"}.union(*(task.loop_variables for task in tasks)) - outline.values.keys()
    names -= {name for task in tasks for name in task.defines - task.loop_variables}
    uses = [(task, read) for task in tasks if _evaluates(task) for read in task.reads if read.name in names]
    served = {read.span for task, read in uses if read.name in task.loop_variables}
    for task, read in uses:
        if read.span in served or read.guarded or _is_guessed(read, task):
            continue
        if isinstance(hook.code, Role) and _may_be_looped(hook.code, mentions):
            return
        if read.name != "item" and (task.play is None or mentions.definers(read.name) - outline.files):
            continue
        own = dig(task.node, "loop_control", "loop_var")
        remedy = f"This task's loop sets `{own}`." if own else "Add the loop, or check how far it is indented."
        may_pass = task.play is None or not is_evaluated(read, task)
        message = f"`{read.name}` is undefined here, as no loop around this task sets it"
        yield Problem(
            "undefined-variable", message, read.span, remedy=remedy, severity=None if may_pass else Severity.ERROR
        )


def is_evaluated(read: Read, task: Task) -> bool:
    """Whether the task fails wherever this is undefined. Of its conditions, only the first is sure to be tested."""
    if read.conditional or task.node.get("ignore_errors") or len(task.whens) > 1 or _is_guessed(read, task):
        return False
    first = next((piece for piece in task.jinja if piece.keyword == "when"), None)
    return not task.whens or (first is not None and first.span() <= read.span <= first.text.span(len(first.text)))


def _is_guessed(read: Read, task: Task) -> bool:
    """Whether it is in a template that only matches a computed name."""
    return any(piece.is_guess and piece.span().path == read.span.path for piece in task.jinja)


def _may_be_looped(role: Role, mentions: Mentions) -> bool:
    return any("include_role" in text and _LOOPS.search(text) for _, text in mentions.texts(role.path.name, YAML))


def _evaluates(task: Task) -> bool:
    """A block and an import hand their keywords on to their tasks."""
    if not task.action or task.action.module.startswith("import_") or task.action.module == "include":
        return False
    return "apply" not in task.action.args


def _is_bare(read: Read) -> bool:
    return not read.guarded and not read.conditional
