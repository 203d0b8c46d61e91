"""What a task inherits from the play, roles, includes and blocks around it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple, Self

from hookcheck.effects.ansible.scope import Scope
from hookcheck.effects.record import Site
from hookcheck.syntax.data import Map, listed
from hookcheck.syntax.tasks import short_name


class Context(NamedTuple):
    site: Site
    scope: Scope
    playbook_directory: Path
    role: Path | None = None
    files: tuple[Path, ...] = ()  # The task files that lead here, outermost first.
    # Conditions that hold for only some values of the variables, so each task tests them again.
    conditions: tuple[tuple[object, Scope], ...] = ()
    notify: tuple[object, ...] = ()
    environment: tuple[Mapping[Any, Any], ...] = ()
    module_defaults: Mapping[str, Mapping[Any, Any]] = {}
    check_mode: bool = False

    def inheriting(self, keywords: Map) -> Self:
        """Takes on the keywords of a play, a block or a task."""
        changes: dict[str, Any] = {}
        if "vars" in keywords:
            changes["scope"] = self.scope.with_variables(keywords["vars"])
        if "notify" in keywords:
            changes["notify"] = (*self.notify, *listed(keywords["notify"]))
        if isinstance(keywords.get("environment"), dict):
            changes["environment"] = (*self.environment, keywords["environment"])
        if isinstance(defaults := keywords.get("module_defaults"), dict):
            given = {short_name(str(name)): args for name, args in defaults.items() if isinstance(args, dict)}
            changes["module_defaults"] = {**self.module_defaults, **given}
        if "check_mode" in keywords:
            changes["check_mode"] = keywords["check_mode"] is True
        tolerated = self.site.tolerated or bool(keywords.get("ignore_errors")) or "failed_when" in keywords
        return self._replace(site=self.site._replace(span=keywords.span, tolerated=tolerated), **changes)

    def through(self, message: str) -> Self:
        return self._replace(site=self.site.through(message))

    def places(self, kind: str) -> list[Path]:
        """Where Ansible looks for a relative path; `kind` is `tasks`, `templates`, `files` or `vars`."""
        near = [file.parent for file in reversed(self.files)]
        if self.role:
            near.insert(1 if kind == "tasks" else 0, self.role)
            near.append(self.role / "tasks")
        bases = dict.fromkeys((*near, self.playbook_directory))
        return [place for base in bases for place in ((base, base / kind) if kind == "tasks" else (base / kind, base))]
