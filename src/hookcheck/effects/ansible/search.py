"""Finds the files and roles that tasks name."""

import posixpath
import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path
from typing import cast

from hookcheck.effects.ansible.context import Context, Position
from hookcheck.effects.jinja.evaluator import Evaluator
from hookcheck.effects.record import Record
from hookcheck.model.effect import Effect, Resource, Verb
from hookcheck.model.holes import fill, is_known
from hookcheck.syntax.files import YAML_SUFFIXES, Files, normal

_DIRECTORY = "directory"


def find_files(files: Files, name: str, places: Iterable[Path]) -> list[Path]:
    """The file that `name` means or, if part of it is unknown, each one that it may mean."""
    if is_known(name):
        found = files.first_file(place / name for place in places)
        return [found] if found else []
    parts = fill(name, "\0").split("/")
    if parts[0] == "\0":  # Most likely the directory of the playbook or the role.
        parts = parts[1:]
    if not parts or not parts[0] or not parts[-1].strip("\0"):
        return []
    for place in places:
        paths = [place]
        for part in parts:
            paths = [match for path in paths for match in _matching(files, path, part)]
        if matches := [normal(path) for path in paths if files.is_file(path)]:
            return matches
    return []


class Search:
    """The files that relative names mean from one position among roles and includes.

    An evaluation reads each answer like a variable, so its result holds wherever the names mean the same files.
    """

    def __init__(self, files: Files, position: Position) -> None:
        self._files = files
        self._position = position
        self._answers: dict[str, list[str]] = {}

    def files(self, name: str, kind: str, evaluator: Evaluator) -> list[str]:
        """See `find_files` and `Position.places`."""
        return cast("list[str]", evaluator.variable(self, f"{kind}/{name}"))

    def directory(self, name: str, evaluator: Evaluator) -> Path | None:
        """The directory that `copy` takes `name` for, unless a file comes first."""
        return next(map(Path, self.files(name, _DIRECTORY, evaluator)), None)

    def lookup(self, name: str) -> list[str]:
        if name not in self._answers:
            kind, _, wanted = name.partition("/")
            self._answers[name] = list(map(str, self._find(wanted, kind)))
        return self._answers[name]

    def _find(self, name: str, kind: str) -> list[Path]:
        files = self._files
        if kind != _DIRECTORY:
            return find_files(files, name, self._position.places(kind))
        candidates = (place / name for place in self._position.places("files"))
        found = next((path for path in candidates if files.is_file(path) or files.is_dir(path)), None)
        return [found] if found and files.is_dir(found) else []


class _Searches(dict[Position, Search]):
    """Shared by all hooks."""


def search_from(context: Context, record: Record) -> Search:
    searches, position = record.lasting(_Searches), context.position
    if (search := searches.get(position)) is None:
        search = searches[position] = Search(record.files, position)
    return search


def may_be_generated(name: str, earlier: Iterable[Effect]) -> bool:
    """Whether an earlier step makes a file of this name, or clones or unpacks a directory on the way to it."""
    *directories, base = name.split("/")
    for change in (effect.change for effect in earlier if effect.change.resource is Resource.FILE):
        made = posixpath.basename(change.name.rstrip("/"))
        fills = change.verb in (Verb.WRITE, Verb.EDIT) and change.content is None
        if change.verb is not Verb.DELETE and (made == base or (fills and made in directories)):
            return True
    return False


def find_role(files: Files, name: str, context: Context) -> Path | None:
    starts = [*([context.role.parent] if context.role else []), context.playbook_directory]
    above = [directory / "roles" for start in starts for directory in (start, *start.parents)]
    names = dict.fromkeys((name, name.rpartition(".")[2] if name.count(".") == 2 else name))
    candidates = (place / each for each in names for place in (context.playbook_directory / "roles", *starts, *above))
    parts = ("tasks", "meta", "defaults", "handlers", "vars")
    found = next((normal(path) for path in candidates if any(files.is_dir(path / part) for part in parts)), None)
    if found and found.parent.is_symlink():  # Or its findings would show under two paths.
        target = normal(found.parent.parent / found.parent.readlink() / found.name)
        return target if files.is_dir(target) else found
    return found


def entry_files(files: Files, directory: Path, stem: str = "main") -> list[Path]:
    """`stem` with any extension that Ansible tries, or the files in a directory of that name."""
    if not files.is_dir(directory):
        return []
    if found := files.first_file(directory / f"{stem}{suffix}" for suffix in (*YAML_SUFFIXES, ".json", "")):
        return [found]
    return files.yaml_below(directory / stem)


def _matching(files: Files, directory: Path, part: str) -> list[Path]:
    if "\0" not in part:
        return [directory / part]
    pattern = re.sub(r"([*?\[])", r"[\1]", part).replace("\0", "*")
    return [child for child in files.children(directory) if fnmatchcase(child.name, pattern)]
