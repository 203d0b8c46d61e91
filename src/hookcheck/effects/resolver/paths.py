"""Where Ansible looks for a file."""

import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from hookcheck.model.holes import fill, is_known
from hookcheck.syntax.files import YAML_SUFFIXES, Files, normal

DATA_SUFFIXES = (*YAML_SUFFIXES, ".json", "")


class Position(NamedTuple):
    """What decides which file or role a name means."""

    playbook_directory: Path
    roles: tuple[Path, ...] = ()  # The role at hand comes last, after those that led to it.
    files: tuple[Path, ...] = ()  # The task files that lead here, outermost first.

    @property
    def role(self) -> Path | None:
        return self.roles[-1] if self.roles else None

    def places(self, kind: str) -> Sequence[Path]:
        """The directories to try for a relative path, in order.

        `kind` is `tasks`, `included tasks`, `handlers`, `playbooks`, `templates`, `files` or `vars`.
        """
        return _places(self, kind)

    def _places(self, kind: str) -> list[Path]:
        near = [file.parent for file in reversed(self.files)]
        if kind in ("tasks", "included tasks"):
            return self._task_places(near, is_dynamic=kind != "tasks")
        if kind == "playbooks":
            return list(dict.fromkeys((self.playbook_directory, *near)))
        # A file in tasks/SUBDIRECTORY sees the role that holds it, whichever role includes it.
        lenders = [directory.parent.parent for directory in near[:1] if directory.parent.name == "tasks"]
        own_tasks = [self.role / "tasks"] if self.role else []
        bases = dict.fromkeys((*reversed(self.roles), *lenders, *near, *own_tasks, self.playbook_directory))
        return [place for base in bases for place in (base / kind, base)]

    def _task_places(self, near: list[Path], *, is_dynamic: bool) -> list[Path]:
        if self.role:
            is_handler = bool(near) and near[0].is_relative_to(self.role / "handlers")
            own = self.role / ("handlers" if is_handler else "tasks")
            # Only `include_tasks` prefers the role's own directory to that of the including file.
            near = [own, *near] if is_dynamic else [*near[:1], own, *near[1:]]
            near.insert(2, self.role)
        bases = dict.fromkeys((*near, self.playbook_directory))
        return [place for base in bases for place in (base, base / "tasks")]


_places = lru_cache(maxsize=64)(Position._places)


def find_files(files: Files, name: str, places: Iterable[Path]) -> list[Path]:
    """The file that `name` means or, if part of it is unknown, each one that it may mean."""
    if is_known(name):
        found = files.first_file(place / name for place in places)
        return [found] if found else []
    parts = fill(name, "\0").split("/")
    if parts[0] == "\0":  # Most likely the directory of the playbook or the role.
        parts = parts[1:]
    if not parts or not parts[-1].strip("\0"):
        return []
    if not parts[0]:
        return _matches(files, next(iter(places), Path()) / "/", parts[1:])  # On Windows, the top of their drive.
    by_name: dict[Path, Path] = {}
    for place in dict.fromkeys(places):
        matches = _matches(files, place, parts)
        for path in matches:
            by_name.setdefault(path.relative_to(place), normal(path))
        # With no more than a suffix known, the places further out would offer every file of the project.
        if matches and not parts[-1].removeprefix("\0").rpartition(".")[0]:
            break
    return list(by_name.values())


def entry_files(files: Files, directory: Path, stem: str = "main") -> list[Path]:
    """`stem` with any extension that Ansible tries, or the files in a directory of that name."""
    if not files.is_dir(directory):
        return []
    if found := files.first_file(directory / f"{stem}{suffix}" for suffix in DATA_SUFFIXES):
        return [found]
    return data_files_below(files, directory / stem)


def data_files_below(files: Files, directory: Path) -> list[Path]:
    return [
        path
        for path in files.below(directory)
        if path.suffix in DATA_SUFFIXES and not path.name.startswith(".") and not path.name.endswith("~")
    ]


def _matches(files: Files, start: Path, parts: list[str]) -> list[Path]:
    paths = [start]
    for part in parts:
        paths = [match for path in paths for match in _matching(files, path, part)]
    return [path for path in paths if files.is_file(path)]


def _matching(files: Files, directory: Path, part: str) -> list[Path]:
    if "\0" not in part:
        return [directory / part]
    pattern = re.sub(r"([*?\[])", r"[\1]", part).replace("\0", "*")
    return [child for child in files.children(directory) if fnmatchcase(child.name, pattern)]


def playbook_directory_for(role: Path) -> Path:
    """Where a playbook that uses this role would be."""
    return next((parent.parent for parent in role.parents if parent.name == "roles"), role)
