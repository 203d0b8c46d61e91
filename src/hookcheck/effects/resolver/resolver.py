"""Finds the roles, collections and playbooks of a project."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from hookcheck.effects.resolver.configuration import FILE_NAME, AnsibleConfig, read_config
from hookcheck.effects.resolver.paths import Position, entry_files, find_files
from hookcheck.model.holes import is_known
from hookcheck.syntax.data import ParseError
from hookcheck.syntax.files import YAML_SUFFIXES, Files, normal

_FULL_NAME = re.compile(r"(\w+\.\w+)\.(\w+(?:\.\w+)*)")
_ROLE_DIRECTORIES = ("tasks", "meta", "defaults", "handlers", "vars")
_SUBMODULE = re.compile(r"^\s*path\s*=\s*(.+?)\s*$", re.MULTILINE)


class RoleLocation(NamedTuple):
    path: Path
    name: str  # As it was written, without its collection: `engine/runtime`.
    collection: str = ""

    @property
    def names(self) -> tuple[str, ...]:
        """What a notification may put before the name of one of its handlers."""
        full_name = f"{self.collection}.{self.path.name}" if self.collection else self.name
        return tuple(dict.fromkeys((self.path.name, self.name, full_name)))


class Resolver:
    def __init__(self, files: Files) -> None:
        self.files = files

    def config(self, directory: Path) -> AnsibleConfig:
        """Ansible reads the one in the working directory, which is taken to be the nearest at or above `directory`."""
        return self.files.remembered(_config_for, directory)

    def upwards(self, directory: Path) -> Iterator[Path]:
        """`directory` and those above it, as far as the project reaches."""
        return takewhile(self.files.is_dir, (directory, *directory.parents))

    def find(self, name: str, kind: str, position: Position) -> list[Path]:
        if kind == "playbooks" and is_collection_playbook(name):
            collection, _, playbook = name.partition(".")
            member, _, playbook = playbook.partition(".")
            homes = (root / "playbooks" for root in self._collection(f"{collection}.{member}", position))
            candidates = (home / (playbook.replace(".", "/") + suffix) for home in homes for suffix in YAML_SUFFIXES)
            if found := self.files.first_file(candidates):
                return [found]
        return list(self.files.remembered(_found, (name, kind, position)))

    def is_out_of_sight(self, name: str, kind: str, position: Position) -> bool:
        """Whether a file that was not found may be in a part of the deployer's tree that lint lacks."""
        if name.startswith(("/", "~")) or (kind == "playbooks" and is_collection_playbook(name)):
            return True
        candidates = [normal(place / name) for place in position.places(kind)]
        return any(
            candidate.is_relative_to(submodule)
            for submodule in self._absent_submodules(position.playbook_directory)
            for candidate in candidates
        )

    def role(self, name: str, position: Position, collections: Sequence[str] = ()) -> RoleLocation | None:
        if not is_known(name):
            return None
        nearest = Position(position.playbook_directory, position.roles[-1:])
        return self.files.remembered(_located, (name, nearest, tuple(collections)))

    def role_at(self, path: Path) -> RoleLocation:
        root = path.parent.parent
        return RoleLocation(path, path.name, self._collection_name(root) if path.parent.name == "roles" else "")

    def role_files(self, role: Path, part: str, stem: str = "main") -> list[Path]:
        return [path for choice in self.role_parts(role, part, stem) for path in choice]

    def role_parts(self, role: Path, part: str, stem: str) -> list[list[Path]]:
        """The files of one part of a role, for each thing that `stem` may mean."""
        if is_known(stem):
            return list(filter(None, [self.files.remembered(_entry_files, (role, part, stem))]))
        names = [stem] if stem.endswith(YAML_SUFFIXES) else [stem + suffix for suffix in YAML_SUFFIXES]
        return [[path] for name in names for path in find_files(self.files, name, [role / part])]

    def _locate(self, name: str, position: Position, collections: Sequence[str]) -> RoleLocation | None:
        full_name = _FULL_NAME.fullmatch(name)
        wanted = [(full_name[1], full_name[2])] if full_name else [(collection, name) for collection in collections]
        for collection, short in wanted:
            homes = self._collection(collection, position)
            if found := self._first_role(home / "roles" / short.replace(".", "/") for home in homes):
                return RoleLocation(found, short, collection)
        base = position.playbook_directory
        beside = [position.role.parent] if position.role else []
        # Past Ansible's own order come the usual values of a `roles_path` that is set outside the tree.
        above = (directory / "roles" for start in (*beside, base) for directory in self.upwards(start))
        places = [base / "roles", *self.config(base).roles_path, *beside, base, *above]
        if position.role and self.role_at(position.role).collection:
            places.insert(0, position.role.parent)
        found = self._first_role(place / name for place in places)
        return self.role_at(found)._replace(name=name) if found else None

    def _first_role(self, candidates: Iterable[Path]) -> Path | None:
        files = self.files
        roles = (path for path in candidates if any(files.is_dir(path / part) for part in _ROLE_DIRECTORIES))
        found = next(map(normal, roles), None)
        if found and found.parent.is_symlink():  # Or its findings would show under two paths.
            target = normal(found.parent.parent / found.parent.readlink() / found.name)
            return target if files.is_dir(target) else found
        return found

    def _collection(self, name: str, position: Position) -> Iterator[Path]:
        """The directories of the tree that may be the collection `name`."""
        base = position.playbook_directory
        above = list(dict.fromkeys((*self.upwards(base), *self.upwards(position.role or base))))
        homes = (base / "collections", *self.config(base).collections_path, *(each / "collections" for each in above))
        for home in homes:
            inside = home if home.name == "ansible_collections" else home / "ansible_collections"
            yield inside.joinpath(*name.split("."))
        for directory in above:
            if directory.name == "ansible_collections":
                yield directory.joinpath(*name.split("."))
            elif self._collection_name(directory) == name:
                yield directory

    def _collection_name(self, directory: Path) -> str:
        if directory.parent.parent.name == "ansible_collections":
            return f"{directory.parent.name}.{directory.name}"
        try:
            galaxy = self.files.yaml(directory / "galaxy.yml")
        except ParseError:
            return ""
        return f"{galaxy.get('namespace')}.{galaxy.get('name')}" if isinstance(galaxy, dict) else ""

    def _absent_submodules(self, start: Path) -> Iterator[Path]:
        for directory in self.upwards(start):
            try:
                paths = _SUBMODULE.findall(self.files.text(directory / ".gitmodules"))
            except ParseError:
                continue
            yield from (directory / path for path in paths if not self.files.children(directory / path))


def _config_for(files: Files, directory: Path) -> AnsibleConfig:
    home = next((each for each in Resolver(files).upwards(directory) if files.is_file(each / FILE_NAME)), None)
    return read_config(home, files) if home else AnsibleConfig()


def _found(files: Files, wanted: tuple[str, str, Position]) -> list[Path]:
    name, kind, position = wanted
    return find_files(files, name, position.places(kind))


def _entry_files(files: Files, wanted: tuple[Path, str, str]) -> list[Path]:
    role, part, stem = wanted
    return entry_files(files, role / part, stem)


def _located(files: Files, wanted: tuple[str, Position, tuple[str, ...]]) -> RoleLocation | None:
    return Resolver(files)._locate(*wanted)


def is_collection_playbook(name: str) -> bool:
    return bool(_FULL_NAME.fullmatch(name)) and not name.endswith(YAML_SUFFIXES)
