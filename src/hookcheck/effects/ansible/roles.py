"""A role's files, and the variables that its tasks see."""

from dataclasses import dataclass, replace
from pathlib import Path

from hookcheck.effects.ansible.context import Context, anchored
from hookcheck.effects.ansible.explorer import Explorer
from hookcheck.effects.ansible.layers import Layer, before_2_15, combined, either
from hookcheck.effects.ansible.loader import Loader
from hookcheck.effects.resolver import ROLE_PARTS, Include, RoleLocation, role_entry
from hookcheck.syntax.data import listed
from hookcheck.syntax.files import as_on_linux


@dataclass(frozen=True, slots=True, eq=False)
class LoadedRole:
    location: RoleLocation
    meta: Path | None
    tasks: tuple[Path, ...]
    has_alternative_tasks: bool  # `tasks_from` may mean any one of them.
    missing_tasks: tuple[object, ...]  # A `tasks_from` that names no file.
    handlers: tuple[Path, ...]
    variable_files: tuple[Path, ...]
    defaults: Layer
    variables: Layer
    dependencies: tuple[object, ...]
    dependency_defaults: Layer
    dependency_variables: Layer
    older_dependency_variables: Layer  # Before ansible-core 2.15, with the `vars` of their entries.
    collections: tuple[str, ...]
    may_repeat: bool  # allow_duplicates

    @property
    def path(self) -> Path:
        return self.location.path

    def older_variables(self, given: Layer, *, merges: bool) -> Layer:
        """Before ansible-core 2.15, the `vars` that a role is given lose to its own, and are exported with them."""
        return combined([self.older_dependency_variables, given, self.variables], merges=merges)


class Roles:
    def __init__(self, loader: Loader, explorer: Explorer) -> None:
        self._loader = loader
        self._explorer = explorer
        self._read: dict[tuple[object, ...], LoadedRole] = {}
        self._reading: list[Path] = []

    def named(self, include: Include, context: Context) -> list[LoadedRole]:
        """Each role that an include or an entry of `roles` may mean."""
        return [self.at(location, include, context) for location in self._loader.roles(include.target, context)]

    def at(self, location: RoleLocation, include: Include, context: Context) -> LoadedRole:
        stems = {part: tuple(self._explorer.texts(stem, context)) for part, stem in include.entry_points.items()}
        key = (location, context.playbook_directory, context.collections, *stems.items())
        if key not in self._read:
            self._reading.append(location.path)
            try:
                self._read[key] = self._role(location, include, stems, context._replace(is_dormant=True))
            finally:
                self._reading.pop()
        return self._read[key]

    def check(self, role: LoadedRole, context: Context) -> None:
        """Reports its files that are broken or missing."""
        for path in (*role.variable_files, *filter(None, [role.meta]), *role.handlers):
            self._loader.document(path, context)
        for written in role.missing_tasks:
            self._loader.files(written, "tasks", context._replace(files=()))

    def _role(
        self, location: RoleLocation, include: Include, stems: dict[str, tuple[str, ...]], context: Context
    ) -> LoadedRole:
        loader, path, merges = self._loader, location.path, context.scope.merges
        found = {part: self._choices(path, part, stems.get(part)) for part in ROLE_PARTS}
        files = {part: tuple(dict.fromkeys(file for each in found[part] for file in each)) for part in ROLE_PARTS}
        defaults, variables = (
            either([loader.variables(each, context) for each in found[part]] or [{}]) for part in ("defaults", "vars")
        )
        meta = next(iter(loader.resolver.role_files(path, "meta")), None)
        declared = loader.variables([meta] if meta else [], context)
        collections = (*filter(None, [location.collection]), *map(str, listed(declared.get("collections"))))
        entries = tuple(listed(declared.get("dependencies")))
        inside = context._replace(
            roles=(*context.roles, path), collections=(*collections, *(context.collections or ()))
        )
        invocations = [
            (self.at(other, role_entry(entry), inside), given_variables(entry))
            for entry in entries
            for other in loader.roles(role_entry(entry).target, inside)
            if other.path not in self._reading
        ]
        needed = [role for role, _ in invocations]
        written = include.entry_points.get("tasks")
        return LoadedRole(
            location,
            meta,
            files["tasks"],
            len(found["tasks"]) > 1,
            () if files["tasks"] or written in (None, "main") else (written,),
            files["handlers"],
            (*files["defaults"], *files["vars"]),
            defaults,
            variables,
            entries,
            combined([each for role in needed for each in (role.dependency_defaults, role.defaults)], merges=merges),
            combined([each for role in needed for each in (role.dependency_variables, role.variables)], merges=merges),
            combined([role.older_variables(given, merges=merges) for role, given in invocations], merges=merges),
            collections,
            str(declared.get("allow_duplicates")).lower() in ("true", "yes"),
        )

    def _choices(self, role: Path, part: str, stems: tuple[str, ...] | None) -> list[list[Path]]:
        """The files of one part, for each thing that its `*_from` may mean."""
        return [choice for stem in stems or ("main",) for choice in self._loader.resolver.role_parts(role, part, stem)]


def given_variables(entry: object) -> Layer:
    """The `vars` of the entry or the task that names a role."""
    given = entry.get("vars") if isinstance(entry, dict) else None
    return given if isinstance(given, dict) else {}


def invoked(role: LoadedRole, outer: Context, keywords: Layer, parameters: Layer) -> Context:
    """The context inside a role. `keywords` are those of the entry or the task that names it."""
    scope = outer.scope
    given = anchored(given_variables(keywords), scope)
    own: tuple[Layer, ...] = (given, role.variables, role.dependency_variables)
    if given or role.dependencies:
        own = (before_2_15(role.older_variables(given, merges=scope.merges), combined(own[::-1], merges=False)), *own)
    scope = replace(
        scope.binding({"role_path": as_on_linux(role.path), "role_name": role.location.name}),
        role_parameters=(*filter(None, [anchored(parameters, scope)]), *scope.role_parameters),
        role_variables=(*filter(None, own), *scope.role_variables),
        # The defaults of the roles that lead here beat those of the dependencies, which are always last.
        role_defaults=(role.defaults, *scope.role_defaults[:-1], role.dependency_defaults),
    )
    collections = (*(outer.collections or ()), *role.collections) if role.collections else outer.collections
    return outer._replace(
        roles=(*outer.roles, role.path),
        role_names=role.location.names,
        given_to_role=given,
        scope=scope,
        collections=collections,
    )
