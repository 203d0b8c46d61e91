"""What Ansible takes from roles and imports as it loads them, before any of their tasks runs.

That is their handlers, and the variables that a public role shows to the whole play.
"""

import copy
from collections.abc import Callable, Hashable, Sequence
from itertools import count
from pathlib import Path

from hookcheck.effects.ansible.context import Context
from hookcheck.effects.ansible.explorer import Explorer
from hookcheck.effects.ansible.handlers import Handler, Handlers
from hookcheck.effects.ansible.layers import Layer, before_2_15, combined, either
from hookcheck.effects.ansible.loader import Loader
from hookcheck.effects.ansible.roles import LoadedRole, Roles, invoked
from hookcheck.effects.ansible.scope import Exports
from hookcheck.effects.resolver import Include, role_entry
from hookcheck.model import limits
from hookcheck.syntax.data import Map, listed, mappings
from hookcheck.syntax.tasks import SECTIONS, Action, is_block


class Preloader:
    def __init__(
        self,
        loader: Loader,
        roles: Roles,
        explorer: Explorer,
        action_of: Callable[[Map], tuple[Action | None, Include | None]],
        handlers: Handlers,
    ) -> None:
        self._loader, self._roles, self._explorer, self._action_of = loader, roles, explorer, action_of
        self._handlers = handlers
        self._batches = count()
        self.exports = Exports()

    def clear(self) -> None:
        self._handlers.clear()
        self.exports = Exports()

    def play(self, play: Map, context: Context) -> None:
        """In Ansible's order, which decides whose handler or variable wins."""
        seen: set[Hashable] = set()
        listed_roles = self._entries(listed(play.get("roles")), context)
        for role, inside in listed_roles:
            self._export(role, inside, is_public=not self._is_private(context))
            self._own_handlers(role, inside, set())
        self.handlers(play.get("handlers"), context)
        for role, inside in listed_roles:
            self._imports_of(role, inside, seen)
        for section in ("pre_tasks", "post_tasks", "tasks"):
            self._imports_in(play.get(section), context, seen)

    def role(self, role: LoadedRole, context: Context, *, is_public: bool) -> None:
        self._load(role, context, set(), is_public=is_public)

    def tasks(self, tasks: object, context: Context) -> None:
        self._imports_in(tasks, context, set())

    def handlers(self, tasks: object, context: Context) -> None:
        outer = context._replace(conditions=(), inherited_when=(), notify=(), admitted_by=())
        outer = outer._replace(is_dormant=False, has_role_run=False)
        self._define(tasks, outer, (), next(self._batches))

    def _load(self, role: LoadedRole, context: Context, seen: set[Hashable], *, is_public: bool) -> None:
        self._imports_of(role, context, seen)
        self._export(role, context, is_public=is_public)
        self._own_handlers(role, context, set())

    def _entries(self, entries: Sequence[object], outer: Context) -> list[tuple[LoadedRole, Context]]:
        found: list[tuple[LoadedRole, Context]] = []
        for entry in entries:
            include, keywords = role_entry(entry), entry if isinstance(entry, Map) else {}
            context = outer.inheriting(entry)._replace(scope=outer.scope) if isinstance(entry, Map) else outer
            roles = self._roles.named(include, context._replace(is_dormant=True))
            found += ((role, invoked(role, context, keywords, include.parameters)) for role in roles)
        return [(role, context) for role, context in found if role.path not in outer.roles]

    def _own_handlers(self, role: LoadedRole, context: Context, seen: set[LoadedRole]) -> None:
        for other, inside in self._entries(role.dependencies, context):
            if other in seen:
                self._handler_files(other, inside)
            else:
                seen.add(other)
                self._own_handlers(other, inside, seen)
        self._handler_files(role, context)

    def _handler_files(self, role: LoadedRole, context: Context) -> None:
        for path in role.handlers:
            tasks = self._loader.document(path, context._replace(is_dormant=True))
            self.handlers(tasks, context._replace(files=(*context.files, path)))

    def _imports_of(self, role: LoadedRole, context: Context, seen: set[Hashable]) -> None:
        if role not in seen:
            seen.add(role)
            for other, inside in self._entries(role.dependencies, context):
                self._imports_of(other, inside, seen)
            for path in role.tasks:
                self._imports_in_file(path, context, seen)

    def _imports_in_file(self, path: Path, context: Context, seen: set[Hashable]) -> None:
        if (key := (path, context.role)) not in seen and len(context.files) <= limits.INCLUDE_DEPTH:
            seen.add(key)
            tasks = self._loader.document(path, context._replace(is_dormant=True))
            self._imports_in(tasks, context._replace(files=(*context.files, path)), seen)

    def _imports_in(self, tasks: object, outer: Context, seen: set[Hashable]) -> None:
        for task in mappings(tasks):
            if is_block(task):
                for section in SECTIONS:
                    self._imports_in(task.get(section), outer.inheriting(task), seen)
            elif (include := self._action_of(task)[1]) and include.is_static:
                self._import(include, task, outer.inheriting(task), seen)

    def _import(self, include: Include, task: Map, context: Context, seen: set[Hashable]) -> None:
        quiet = context._replace(is_dormant=True)
        if include.kind == "tasks":
            for path in self._loader.files(include.target, include.search, quiet):
                self._imports_in_file(path, context, seen)
        elif include.kind == "role":
            is_public = include.options.get("public", not self._is_private(context)) is not False
            for role in self._roles.named(include, quiet):
                self._load(role, invoked(role, context, task, {}), seen, is_public=is_public)

    def _export(self, role: LoadedRole, context: Context, *, is_public: bool) -> None:
        if not is_public or context.switched_off:
            return
        merges = context.scope.merges

        def over(exported: Layer, *layers: Layer) -> Layer:
            own = combined(layers, merges=merges)
            return combined([exported, own if context.site.certain else either([own, {}])], merges=merges)

        own = combined([role.dependency_variables, role.variables], merges=merges)
        older = before_2_15(role.older_variables(context.given_to_role, merges=merges), own)
        self.exports = Exports(
            over(self.exports.variables, own, older),
            over(self.exports.defaults, role.dependency_defaults, role.defaults),
        )

    def _is_private(self, context: Context) -> bool:
        return self._loader.resolver.config(context.playbook_directory).private_role_vars

    def _define(self, tasks: object, outer: Context, when: tuple[object, ...], batch: int) -> None:
        """`when` is that of the imports and blocks around them, which is tested only once they are notified."""
        for written in mappings(tasks):
            task, conditions = written, (*when, *listed(written.get("when")))
            if when:
                task = copy.copy(written)
                task["when"] = list(conditions)
            context, include = outer.inheriting(task), self._action_of(written)[1]
            if include and include.is_static and include.kind == "tasks":
                for path in self._loader.files(include.target, "handlers", context):
                    if path not in context.files and len(context.files) <= limits.INCLUDE_DEPTH:
                        inside = context._replace(files=(*context.files, path))
                        self._define(self._loader.tasks(path, context), inside, conditions, batch)
            elif is_block(task):
                self._define(task.get("block"), context, conditions, batch)
            names = tuple(filter(None, self._explorer.texts(task.get("name"), context)))
            self._handlers.define(Handler(task, outer, names, tuple(map(str, listed(task.get("listen")))), batch))
