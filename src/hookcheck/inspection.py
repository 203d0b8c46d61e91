"""What a rule's `inspect` is shown: a whole bundle, as it is written and as lint has analysed it."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import TypeVar, cast

from hookcheck.effects.outline.model import Outline, Task
from hookcheck.model.bundle import Bundle, Hook, Playbook, Role, TaskFile
from hookcheck.model.rule import Activity
from hookcheck.project import Project

T = TypeVar("T")


class Inspection:
    def __init__(self, bundle: Bundle, project: Project, activities: Sequence[Activity] = ()) -> None:
        self.bundle = bundle
        self.project = project
        self.activities = tuple(activities)  # One for each hook that could be analysed.
        self._outlines: dict[int, Outline] = {}
        self._shared: dict[object, object] = {}

    def outline(self, hook: Hook) -> Outline | None:
        """None for a hook that is not Ansible code."""
        if not isinstance(code := hook.code, Playbook | TaskFile | Role):
            return None
        if id(code) not in self._outlines:
            from hookcheck.effects.outline.walk import outline_of  # Loads Jinja.

            self._outlines[id(code)] = outline_of(code, self.project.files)
        return self._outlines[id(code)]

    @cached_property
    def tasks(self) -> tuple[Task, ...]:
        """The tasks and handlers of all its hooks, each once, with their arguments as they are written."""
        outlines = filter(None, map(self.outline, self.bundle.hooks))
        found = {task.span: task for each in outlines for task in (*each.tasks, *each.handlers) if task.action}
        return tuple(found.values())

    def inventory_values(self, name: str) -> list[object]:
        """What the project's inventories give a variable, for any host, before templating."""
        return [value for values in self._inventory_values for value in values.get(name, ())]

    @cached_property
    def _inventory_values(self) -> list[Mapping[object, list[object]]]:
        from hookcheck.effects.inventory.values import inventory_values

        code = (hook.code for hook in self.bundle.hooks if isinstance(hook.code, Playbook | TaskFile | Role))
        return inventory_values(code, self.project.files)

    def shared(self, work_out: Callable[["Inspection"], T]) -> T:
        """`work_out(self)`, which is called once however many rules ask for it."""
        if work_out not in self._shared:
            self._shared[work_out] = work_out(self)
        return cast(T, self._shared[work_out])
