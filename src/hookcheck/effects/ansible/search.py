"""Finds the files that tasks name."""

import posixpath
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, cast

from hookcheck.effects.jinja.evaluator import Evaluator
from hookcheck.effects.record import Record
from hookcheck.effects.resolver import Position, find_files
from hookcheck.model.effect import Effect, Resource, Verb
from hookcheck.syntax.files import Files
from hookcheck.syntax.reads import Reads

if TYPE_CHECKING:
    from hookcheck.effects.ansible.context import Context

_DIRECTORY = "directory"


class SearchPath:
    """The files that relative names mean from one position among roles and includes.

    An evaluation reads each answer like a variable, so its result holds wherever the names mean the same files.
    """

    def __init__(self, files: Files, position: Position) -> None:
        self._files = files
        self._position = position
        self._answers: dict[str, tuple[list[str], Reads]] = {}

    def files(self, name: str, kind: str, evaluator: Evaluator) -> list[str]:
        """See `find_files` and `Position.places`."""
        return cast("list[str]", evaluator.variable(self, f"{kind}/{name}"))

    def directory(self, name: str, evaluator: Evaluator) -> Path | None:
        """The directory that `copy` takes `name` for, unless a file comes first."""
        return next(map(Path, self.files(name, _DIRECTORY, evaluator)), None)

    def lookup(self, name: str) -> list[str]:
        if name not in self._answers:
            kind, _, wanted = name.partition("/")
            with self._files.recording() as reads:
                self._answers[name] = list(map(str, self._find(wanted, kind))), reads
        found, reads = self._answers[name]
        self._files.rely_on(reads)
        return found

    def _find(self, name: str, kind: str) -> list[Path]:
        files = self._files
        if kind != _DIRECTORY:
            return find_files(files, name, self._position.places(kind))
        candidates = (place / name for place in self._position.places("files"))
        found = next((path for path in candidates if files.is_file(path) or files.is_dir(path)), None)
        return [found] if found and files.is_dir(found) else []


class _Searches(dict[Position, SearchPath]):
    """Shared by all hooks."""


def search_from(context: "Context", record: Record) -> SearchPath:
    searches, position = record.lasting(_Searches), context.position
    if (search := searches.get(position)) is None:
        search = searches[position] = SearchPath(record.files, position)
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
