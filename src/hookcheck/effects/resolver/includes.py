"""Every way to write an include, an import or a role, brought to one form."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from hookcheck.syntax.tasks import FREE_FORM, KEYWORDS, Action

ROLE_PARTS = ("tasks", "defaults", "vars", "handlers")


@dataclass(frozen=True, slots=True)
class Include:
    """Its strings are as written, so they may be templates."""

    kind: Literal["tasks", "role", "playbook"]
    target: object
    is_static: bool  # Read when the play is loaded, and its keywords pass to each task.
    parameters: Mapping[str, Any] = field(default_factory=dict)  # Those that stand beside the target, not in `vars`.
    entry_points: Mapping[str, object] = field(default_factory=dict)  # `tasks_from` and its kin, by role part.
    options: Mapping[str, Any] = field(default_factory=dict)  # `apply`, `public` and `allow_duplicates`.

    @property
    def search(self) -> str:
        """The kind of file that `Position.places` is asked for."""
        if self.kind == "playbook":
            return "playbooks"
        return "tasks" if self.is_static else "included tasks"


def include_of(action: Action) -> Include | None:
    module, args = action.module, action.args
    if module in ("include_role", "import_role"):
        entry_points = {part: args[f"{part}_from"] for part in ROLE_PARTS if args.get(f"{part}_from") is not None}
        return Include("role", args.get("name", args.get("role")), module == "import_role", {}, entry_points, args)
    if module not in ("include", "include_tasks", "import_tasks", "import_playbook"):
        return None
    target = args.get("file", args.get(FREE_FORM))
    parameters = {name: value for name, value in args.items() if name not in ("file", "apply", FREE_FORM)}
    # The old `include` is static unless its name is a template.
    is_static = module.startswith("import_") or (module == "include" and "{{" not in str(target))
    return Include("playbook" if module == "import_playbook" else "tasks", target, is_static, parameters, {}, args)


def role_entry(entry: object) -> Include:
    """An entry of a play's `roles` or of a role's `dependencies`."""
    if not isinstance(entry, dict):
        return Include("role", entry, is_static=True)
    parameters = {name: value for name, value in entry.items() if name not in KEYWORDS and name != "role"}
    return Include("role", entry.get("role", entry.get("name")), True, parameters)
