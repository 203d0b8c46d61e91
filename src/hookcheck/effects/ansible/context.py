"""What a task inherits from the play, roles, includes and blocks around it."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from hookcheck.effects.ansible.layers import Layer
from hookcheck.effects.ansible.scope import Scope
from hookcheck.effects.jinja.evaluator import templated
from hookcheck.effects.record import Site
from hookcheck.effects.resolver import Position
from hookcheck.effects.worlds import Choices
from hookcheck.syntax.data import Map, listed, mappings
from hookcheck.syntax.tasks import short_name

if TYPE_CHECKING:
    from hookcheck.effects.ansible.conditions import InheritedWhen

K8S_GROUP = "group/k8s"
_LOCAL = ("localhost", "127.0.0.1")
_FLAGS = {"run_once": "runs_once", "ignore_errors": "ignores_errors", "delegate_facts": "delegates_facts"}
_CONNECTION = ("hosts", "connection", "delegate_to", "local_action")
_INHERITED = frozenset({"notify", "environment", "module_defaults", "check_mode", "failed_when", *_FLAGS, *_CONNECTION})
_SELECTING = frozenset({"when", "hosts", "delegate_to"})
_PLAIN_FAILURE = re.compile(r"\(?\s*\w+(\.rc\s*(!=\s*0|>\s*0|>=\s*1|not in \[0\])|\.failed| is failed)\s*\)?")


class Context(NamedTuple):
    site: Site
    scope: Scope
    playbook_directory: Path
    roles: tuple[Path, ...] = ()  # The role at hand comes last, after those that led to it.
    role_names: tuple[str, ...] = ()  # Those of the role at hand.
    given_to_role: Mapping[Any, Any] = {}  # The `vars` of the entry or the task that names it.
    files: tuple[Path, ...] = ()  # The task files that lead here, outermost first.
    # For each enclosing condition that holds in only some worlds, the choices of those worlds.
    conditions: tuple[tuple[Choices, ...], ...] = ()
    inherited_when: "tuple[InheritedWhen, ...]" = ()
    is_dormant: bool = False  # One of those is false, unless a task's own variables make it true.
    admitted_by: tuple[str, ...] = ()  # The settings that were read by conditions which certainly hold.
    switched_off: tuple[str, ...] = ()  # The settings that keep this code from running.
    dynamic_depth: int = 0  # How many dynamic includes lead here.
    repeats: bool = False  # It runs an unknown number of times.
    is_last_round: bool = False  # Of a recursion.
    is_on_request: bool = False  # Its tags may keep it from running, whatever happens to the tasks around it.
    has_role_run: bool = False  # Ansible skips the role's own tasks, but not those of the roles that it imports.
    runs_once: bool = False
    ignores_errors: bool = False
    delegate: object = None
    delegates_facts: bool = False
    notify: tuple[object, ...] = ()
    environment: tuple[object, ...] = ()
    module_defaults: Mapping[str, object] = {}
    check_mode: bool = False
    changed_when: object = None
    unsearched: tuple[Path, ...] = ()
    collections: tuple[str, ...] | None = ()  # None: the play is not in sight, and may name any.
    is_local: bool | None = None  # Whether modules run on the controller. None: not known.
    selectors: frozenset[str] = frozenset()  # Each `when`, `hosts` and `delegate_to` on the way here, as written.

    def inheriting(self, keywords: Map, *, is_dynamic_include: bool = False) -> Self:
        """Takes on the keywords of a play, a block or a task. A dynamic include passes on only parameters."""
        changes: dict[str, Any] = {"changed_when": keywords.get("changed_when")}
        if isinstance(keywords.get("vars"), dict):
            variables = anchored(keywords["vars"], self.scope)
            scope = self.scope.with_variables(variables)
            changes["scope"] = scope.with_parameters(variables, {}) if is_dynamic_include else scope
        if "tags" in keywords and _is_on_request(keywords["tags"]):
            changes["is_on_request"] = True
        if not _SELECTING.isdisjoint(keywords):
            changes["selectors"] = self.selectors.union(_selectors(keywords))
        if "collections" in keywords:
            changes["collections"] = (*(self.collections or ()), *map(str, listed(keywords["collections"])))
        if is_dynamic_include or _INHERITED.isdisjoint(keywords):
            return self._replace(site=self.site._replace(span=keywords.span), **changes)
        if "notify" in keywords:
            changes["notify"] = (*self.notify, *listed(keywords["notify"]))
        if "environment" in keywords:
            changes["environment"] = (*self.environment, *listed(keywords["environment"]))
        if "module_defaults" in keywords:
            entries = (entry for each in mappings(listed(keywords["module_defaults"])) for entry in each.items())
            given = {_defaults_key(str(name)): args for name, args in entries}
            changes["module_defaults"] = {**self.module_defaults, **given}
        if "delegate_to" in keywords:
            changes["delegate"] = keywords["delegate_to"]
        changes |= {field: may_be_true(keywords[key]) for key, field in _FLAGS.items() if key in keywords}
        if not keywords.keys().isdisjoint(_CONNECTION):
            changes["is_local"] = _is_local(keywords)
        if "check_mode" in keywords:
            changes["check_mode"] = str(keywords["check_mode"]).lower() in ("true", "yes")
        tolerated = changes.get("ignores_errors", self.site.tolerated)
        if "failed_when" in keywords and not all(map(_keeps_failures, listed(keywords["failed_when"]))):
            tolerated = True
        return self._replace(site=self.site._replace(span=keywords.span, tolerated=tolerated), **changes)

    def tagged(self, keywords: Map) -> Self:
        return self._replace(is_on_request=True) if _is_on_request(keywords.get("tags")) else self

    def through(self, message: str) -> Self:
        return self._replace(site=self.site.through(message))

    @property
    def position(self) -> Position:
        return Position(self.playbook_directory, self.roles, self.files)

    @property
    def role(self) -> Path | None:
        return self.roles[-1] if self.roles else None

    @property
    def facts_for(self) -> object:
        """The host that gets the facts which a task sets, if that is not the task's own."""
        return self.delegate if self.delegates_facts else None


def anchored(variables: Layer, outer: Scope) -> Layer:
    """`variables`, where one that is defined by its own name means the outer variable of that name."""
    own = {name: templated(value, outer) for name, value in variables.items() if _refers_to_itself(name, value)}
    return {**variables, **own} if own else variables


def _refers_to_itself(name: object, value: object) -> bool:
    if not isinstance(value, str) or str(name) not in value:
        return False
    return bool(re.search(rf"\{{\{{(?:[^}}]*[\s(])?{re.escape(str(name))}\b", value))


def _selectors(keywords: Map) -> list[str]:
    written = [f"{key}: {each}" for key in _SELECTING for each in listed(keywords.get(key))]
    return [each for each in written if each != "hosts: all"]


def _is_on_request(tags: object) -> bool:
    """Whether only `--tags` makes it run. A template may be any tag."""
    return "never" in str(tags) or "{{" in str(tags)


def may_be_true(flag: object) -> bool:
    return str(flag).lower() not in ("false", "no", "none")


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
