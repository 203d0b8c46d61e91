"""A view of `Files` that remembers what it was asked."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hookcheck.model.source import FileText
from hookcheck.syntax.files import Files


@dataclass(frozen=True, slots=True)
class Scan:
    """A look at every file of some kinds, wherever it is, for those that hold a word."""

    suffixes: tuple[str, ...]
    word: str = ""
    is_former: bool = False  # Only a file that has lost the word counts.


class Tripped(BaseException):
    """A tripwire was about to be read. It is no failure, so nothing that handles failures may catch it."""


class WatchedFiles(Files):
    """Each question is noted before `source` answers it, so a cached answer counts like a fresh one.

    It is an object of its own, so a cache that is keyed by the `Files` starts empty.
    """

    def __init__(self, source: Files, tripwires: Collection[Path] = ()) -> None:
        super().__init__(())
        self._source = source
        self.tripwires = tripwires
        self.forget()

    def forget(self) -> None:
        self._remembered.clear()  # Or the next bundle's questions would not be asked.
        self.sought: set[Path] = set()  # Whether or not it was there.
        self.directories: set[Path] = set()  # Those that were asked for as directories, and are.
        self.listed: set[Path] = set()
        self.picked: set[tuple[Path, re.Pattern[str]]] = set()  # Listed only for the names that match.
        self.scans: set[Scan] = set()

    def mount(self, archive: Path, members: Mapping[str, bytes]) -> None:
        self._source.mount(archive, members)

    def is_dir(self, path: Path) -> bool:
        if found := super().is_dir(path):
            self.directories.add(path)
        return found

    def children(self, directory: Path) -> list[Path]:
        self.listed.add(directory)
        return self._source.children(directory)

    def children_named(self, directory: Path, pattern: re.Pattern[str]) -> list[Path]:
        self.picked.add((directory, pattern))
        return self._source.children_named(directory, pattern)

    def holding(self, word: str, root: Path, suffixes: tuple[str, ...]) -> tuple[Path, ...]:
        self.scans.add(Scan(suffixes, word))
        return self._source.holding(word, root, suffixes)

    def head(self, path: Path, length: int) -> bytes:
        self._seek(path)
        return self._source.head(path, length)

    def text(self, path: Path) -> FileText:
        self._seek(path)
        return self._source.text(path)

    def documents(self, path: Path) -> list[Any]:
        self._seek(path)
        return self._source.documents(path)

    def _seek(self, path: Path) -> None:
        if path in self.tripwires:
            raise Tripped
        self.sought.add(path)

    def _mode(self, path: Path) -> int:
        self._seek(path)
        return self._source._mode(path)
