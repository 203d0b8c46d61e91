"""The plays, blocks, role entries and tasks of a bundle, each once, told apart as Ansible does."""

from collections.abc import Iterator
from typing import NamedTuple

from hookcheck.api import Inspection, Outline, Task, TaskFile, listed, mappings
from hookcheck_rules import tables
from hookcheck_rules.refused.plugins import full_name_of
from hookcheck_rules.refused.spelling import slip_for

_PLAY_ONLY = {"tasks", "roles", "pre_tasks", "post_tasks"}


class Step(NamedTuple):
    task: Task
    part: str  # `play`, `block`, `role`, `import_playbook`, `task` or `handler`.
    module: str = ""  # As it is written.
    strays: tuple[str, ...] = ()  # Of a task: the keys that are neither a keyword nor its module.
    searched: tuple[str, ...] = ()  # The collections that a short name may come from.
    may_be_handler: bool = False


def steps_of(inspection: Inspection) -> list[Step]:
    found: dict[int, Step] = {}
    for hook in inspection.bundle.hooks:
        if outline := inspection.outline(hook):
            searched = tuple(dict.fromkeys(_searched(outline)))
            entries = {id(entry) for play in outline.plays for entry in mappings(play.get("roles"))}
            is_fragment = isinstance(hook.code, TaskFile)
            for part, tasks in (("handler", outline.handlers), ("task", outline.tasks)):
                for task in (task for task in tasks if task.node and id(task.node) not in found):
                    is_entry = id(task.node) in entries or (not task.action and task.file.parent.name == "meta")
                    step = Step(task, "role") if is_entry else _step(task, part, searched)
                    found[id(task.node)] = step._replace(may_be_handler=is_fragment or "handlers" in task.file.parts)
    return list(found.values())


def _step(task: Task, part: str, searched: tuple[str, ...]) -> Step:
    node = task.node
    if not node.keys().isdisjoint(("block", "rescue", "always")):
        return Step(task, "block")
    if node is task.play or (task.play is None and task.role is None and not node.keys().isdisjoint(_PLAY_ONLY)):
        return Step(task, "play")
    if task.action and task.action.module == "import_playbook":
        return Step(task, "import_playbook", task.action.written)
    others = [str(key) for key in node if key not in tables.keywords("handler") and not str(key).startswith("with_")]
    module = task.action.written if task.action else ""
    if len(others) > 1 and "action" not in node and "local_action" not in node:
        module = next(iter(_modules_among(others, searched)), None) or _likeliest(others, task)
    if isinstance(node.get(module), list) and slip_for(module, ["block"], 1):
        module = ""
    return Step(task, part, module, tuple(key for key in others if key != module), searched)


def _modules_among(keys: list[str], searched: tuple[str, ...]) -> list[str]:
    return [key for key in keys if "." in key or full_name_of("module", key, searched)]


def _likeliest(keys: list[str], task: Task) -> str:
    return next((key for key in keys if isinstance(task.node.get(key), dict)), keys[0])


def _searched(outline: Outline) -> Iterator[str]:
    """Every collection that any part names counts everywhere, which can only hide a fault."""
    holders = [task.node for task in (*outline.tasks, *outline.handlers) if "collections" in task.node]
    holders += (outline.role_metadata[path] for path in sorted(outline.role_metadata))
    names = (str(name) for holder in holders for name in listed(holder.get("collections")))
    return (name for name in names if name not in (tables.BUILTIN, "ansible.legacy"))
