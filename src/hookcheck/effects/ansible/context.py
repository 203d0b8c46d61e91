"""What a task inherits from the play, roles, includes and blocks around it."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple, Self

from hookcheck.effects.ansible.scope import Scope
from hookcheck.effects.jinja.evaluator import templated
from hookcheck.effects.record import Site
from hookcheck.effects.worlds import Choices
from hookcheck.syntax.data import Map, listed
from hookcheck.syntax.tasks import short_name

K8S_GROUP = "group/k8s"
_LOCAL = ("localhost", "127.0.0.1")
_PLAIN_FAILURE = re.compile(r"\(?\s*\w+(\.rc\s*(!=\s*0|>\s*0|>=\s*1|not in \[0\])|\.failed| is failed)\s*\)?")


class Position(NamedTuple):
    """What decides which file a relative name means."""

    playbook_directory: Path
    role: Path | None
    files: tuple[Path, ...]

    def places(self, kind: str) -> list[Path]:
        """Where Ansible looks for a relative path; `kind` is `tasks`, `templates`, `files` or `vars`."""
        near = [file.parent for file in reversed(self.files)]
        if self.role:
            near.insert(1 if kind == "tasks" else 0, self.role)
            near.append(self.role / "tasks")
        bases = dict.fromkeys((*near, self.playbook_directory))
        return [place for base in bases for place in ((base, base / kind) if kind == "tasks" else (base / kind, base))]


class Context(NamedTuple):
    site: Site
    scope: Scope
    playbook_directory: Path
    role: Path | None = None
    files: tuple[Path, ...] = ()  # The task files that lead here, outermost first.
    # For each enclosing condition that holds in only some worlds, the choices of those worlds.
    conditions: tuple[tuple[Choices, ...], ...] = ()
    notify: tuple[object, ...] = ()
    environment: tuple[object, ...] = ()
    module_defaults: Mapping[str, Mapping[Any, Any]] = {}
    check_mode: bool = False
    changed_when: object = None
    unsearched: tuple[Path, ...] = ()
    collections: tuple[str, ...] | None = ()  # None: the play is not in sight, and may name any.
    is_local: bool | None = None  # Whether modules run on the controller. None: not known.

    def inheriting(self, keywords: Map) -> Self:
        """Takes on the keywords of a play, a block or a task."""
        changes: dict[str, Any] = {"changed_when": keywords.get("changed_when")}
        if "vars" in keywords:
            changes["scope"] = self.scope.with_variables(anchored(keywords["vars"], self.scope))
        if "notify" in keywords:
            changes["notify"] = (*self.notify, *listed(keywords["notify"]))
        if "environment" in keywords:
            changes["environment"] = (*self.environment, *listed(keywords["environment"]))
        if isinstance(defaults := keywords.get("module_defaults"), dict):
            given = {_defaults_key(str(name)): args for name, args in defaults.items() if isinstance(args, dict)}
            changes["module_defaults"] = {**self.module_defaults, **given}
        if "collections" in keywords:
            changes["collections"] = (*(self.collections or ()), *map(str, listed(keywords["collections"])))
        if not keywords.keys().isdisjoint(("hosts", "connection", "delegate_to", "local_action")):
            changes["is_local"] = _is_local(keywords)
        if "check_mode" in keywords:
            changes["check_mode"] = str(keywords["check_mode"]).lower() in ("true", "yes")
        tolerated = self.site.tolerated
        if "ignore_errors" in keywords:
            tolerated = str(keywords["ignore_errors"]).lower() not in ("false", "no", "none")
        if "failed_when" in keywords and not all(map(_keeps_failures, listed(keywords["failed_when"]))):
            tolerated = True
        return self._replace(site=self.site._replace(span=keywords.span, tolerated=tolerated), **changes)

    def through(self, message: str) -> Self:
        return self._replace(site=self.site.through(message))

    @property
    def position(self) -> Position:
        return Position(self.playbook_directory, self.role, self.files)


def anchored(variables: object, outer: Scope) -> object:
    """`variables`, where one that is defined by its own name means the outer variable of that name."""
    if not isinstance(variables, dict):
        return variables
    own = {name: templated(value, outer) for name, value in variables.items() if refers_to_itself(name, value)}
    return {**variables, **own} if own else variables


def refers_to_itself(name: object, value: object) -> bool:
    if not isinstance(value, str) or str(name) not in value:
        return False
    return bool(re.search(rf"\{{\{{(?:[^}}]*[\s(])?{re.escape(str(name))}\b", value))


def _defaults_key(name: str) -> str:
    return K8S_GROUP if name.startswith("group/") and name.endswith("k8s") else short_name(name)


def _is_local(keywords: Map) -> bool | None:
    if "local_action" in keywords:
        return True
    if "connection" in keywords:
        return None if "{{" in (connection := str(keywords["connection"])) else short_name(connection) == "local"
    target = str(keywords.get("delegate_to", keywords.get("hosts")))
    return target in _LOCAL or (None if "{{" in target or target == "all" or "local" in target else False)


def _keeps_failures(condition: object) -> bool:
    """Whether this `failed_when` holds for every exit status but 0."""
    return any(_PLAIN_FAILURE.fullmatch(part.strip()) for part in str(condition).split(" or "))
