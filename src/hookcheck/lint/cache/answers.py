"""Asks again what a piece of work has asked about files, and sums up the answers."""

import re
import stat
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache
from hashlib import blake2b
from pathlib import Path
from typing import Any, TypeVar

from hookcheck.model import limits
from hookcheck.syntax.data import ParseError
from hookcheck.syntax.files import Files
from hookcheck.syntax.modes import is_executable
from hookcheck.syntax.reads import Reads, name_digest

Q = TypeVar("Q")


def without_absent_names(reads: Reads, files: Files) -> Reads:
    """A name that was looked for in vain may be made from a secret. Its digest serves as well."""
    asked = reads.sought.union(reads.read, reads.executables, reads.listed, (place for place, _ in reads.picked))
    with files.recording(is_apart=True):
        sought = {path for path in asked if files.status(path).is_there}
        absent = reads.absent.union(filter(None, (files.remembered(_first_absent, path) for path in asked - sought)))
    return replace(
        reads,
        sought=sought,
        absent=absent,
        read=reads.read & sought,
        executables=reads.executables & sought,
        listed=reads.listed & sought,
        picked={each for each in reads.picked if each[0] in sought},
    )


def _first_absent(files: Files, path: Path) -> tuple[Path, str] | None:
    """The name that would have to appear first, and where. None outside the project."""
    if path == path.parent:
        return None
    if files.is_dir(path.parent) or files.children(path.parent):  # An archive has children too.
        return path.parent, name_digest(path.name)
    return files.remembered(_first_absent, path.parent)


class Answers:
    SIZE = 16

    def __init__(self, files: Files) -> None:
        self._files = files
        self._by_name = cache(self._children_by_name)
        self._askers: dict[str, Callable[[Any], int]] = {
            "sought": _numbered(self._status),
            "absent": _numbered(self._named),
            "read": _numbered(self._content),
            "executables": _numbered(self._is_executable),
            "listed": _numbered(self._names),
            "picked": _numbered(self._picked_names),
            "searched": _numbered(self._holders),
        }

    def to(self, reads: Reads) -> bytes:
        """A sum, as sets have no order."""
        with self._files.recording(is_apart=True):
            total = sum(sum(map(ask, getattr(reads, kind))) for kind, ask in self._askers.items())
        return (total % (1 << 8 * self.SIZE)).to_bytes(self.SIZE)

    def are_steady(self, reads: Reads) -> bool:
        """False if a file was saved during the lint, so that the work may have seen another text."""
        with self._files.recording(is_apart=True):
            return not any(map(self._files.has_changed, reads.read))

    def _status(self, path: Path) -> object:
        mode, target, _ = self._files.status(path)
        return stat.S_IFMT(mode), mode & 0o111, target

    def _named(self, question: tuple[Path, str]) -> object:
        directory, name = question
        return [(child.name, self._status(child)) for child in self._by_name(directory).get(name, ())]

    def _children_by_name(self, directory: Path) -> dict[str, list[Path]]:
        found: dict[str, list[Path]] = {}
        for child in self._files.children(directory):
            found.setdefault(name_digest(child.name), []).append(child)
        return found

    def _content(self, path: Path) -> object:
        try:
            return blake2b(self._files.head(path, max(limits.FILE_BYTES, limits.ARCHIVE_BYTES) + 1)).digest()
        except ParseError as error:
            return str(error)

    def _is_executable(self, path: Path) -> object:
        return is_executable(path, self._files)

    def _names(self, directory: Path) -> object:
        return _names_of(self._files.children(directory))

    def _picked_names(self, question: tuple[Path, re.Pattern[str]]) -> object:
        return _names_of(self._files.children_named(*question))

    def _holders(self, question: tuple[str, Path, tuple[str, ...]]) -> object:
        return self._files.holding(*question)


def _numbered(ask: Callable[[Q], object]) -> Callable[[Q], int]:
    """Bundles ask much the same, so each question is answered once."""

    def number(question: Q) -> int:
        told = ascii((ask.__name__, question, ask(question))).encode()
        return int.from_bytes(blake2b(told, digest_size=Answers.SIZE).digest())

    return cache(number)


def _names_of(paths: Iterable[Path]) -> list[str]:
    return [path.name for path in paths]
