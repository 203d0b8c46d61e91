"""The files of one lint in a process that lints again and again, as an editor's does."""

import os
import stat
import zlib
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from hookcheck.model.source import FileText
from hookcheck.syntax.files import Files, Status
from hookcheck.syntax.reads import Reads
from hookcheck.syntax.unsaved import UnsavedFiles

_KEPT_BYTES = 2**20  # Parsed YAML takes some thirty times its size.
_KEPT_CHARACTERS = 2**24  # Of the files that are only searched for words.
_LISTING = f"{os.sep}*"  # After a directory's path, it stands for the names in it.


class Interrupted(BaseException):
    """The result is no longer wanted. It is no failure, so nothing that handles failures may catch it."""


@dataclass(slots=True)
class _Parsed:
    content: bytes
    text: FileText
    documents: list[Any] | None = None


class KeptFiles:
    """What was made of the files that were read last."""

    def __init__(self) -> None:
        self._kept: dict[Path, _Parsed] = {}
        self._size = 0
        self._searchable: dict[Hashable, str] = {}
        self._characters = 0

    def searchable(self, key: Hashable, read: Callable[[], str]) -> str:
        if (text := self._searchable.get(key)) is None:
            if self._characters > _KEPT_CHARACTERS:
                self._searchable, self._characters = {}, 0
            text = self._searchable[key] = read()
            self._characters += len(text)
        return text

    def parsed(self, path: Path, content: bytes, read: Callable[[Path], FileText]) -> _Parsed:
        """The bytes are compared, as a time stamp can deceive."""
        if earlier := self._kept.pop(path, None):
            self._size -= len(earlier.content)
        parsed = earlier if earlier and earlier.content == content else _Parsed(content, read(path))
        self._kept[path] = parsed
        self._size += len(content)
        while self._size > _KEPT_BYTES:
            self._size -= len(self._kept.pop(next(iter(self._kept))).content)
        return parsed


class Stamps(dict[str, int]):
    """What some paths were like on disk just before they were read."""

    def note(self, path: Path | str) -> int:
        if (name := str(path)) not in self:
            self[name] = stamp_of(name)
        return self[name]

    def note_listing(self, directory: Path | str) -> None:
        self.note(f"{directory}{_LISTING}")


class FileStamps(Stamps):
    """For a result that is not compared with the disk later. It saves listing each directory twice."""

    def note_listing(self, directory: Path | str) -> None:
        pass


def names_of(path: Path) -> set[str]:
    """The keys of `Stamps` that an unsaved file bears on. A new one also adds to the directories above it."""
    names = {str(path), os.path.realpath(path)}
    while not os.path.lexists(path) and path != path.parent:
        names |= {str(path), f"{path.parent}{_LISTING}"}
        path = path.parent
    return names


def stamp_of(name: str) -> int:
    """For a key of `Stamps`. An editor's swap files and backups do not change a directory's."""
    try:
        if name.endswith(_LISTING):
            names = os.listdir(name.removesuffix("*"))  # noqa: PTH208
            shown = (each for each in names if not each.startswith((".", "#")) and not each.endswith("~"))
            return zlib.crc32(os.fsencode("/".join(sorted(shown))))
        status = os.stat(name)  # noqa: PTH116
    except (OSError, ValueError):
        return -1
    if stat.S_ISDIR(status.st_mode):
        return status.st_mode
    return hash((status.st_mode, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))


class LiveFiles(UnsavedFiles):
    """It parses only what has changed, stamps what it looks at, and raises `Interrupted` once `is_unwanted()`."""

    def __init__(
        self,
        saved: Files,
        contents: Mapping[Path, bytes],
        kept: KeptFiles,
        stamps: Stamps,
        is_unwanted: Callable[[], bool],
    ) -> None:
        self._kept, self._stamps, self._is_unwanted = kept, stamps, is_unwanted
        self._own: dict[Path, _Parsed] = {}
        self._unsaved = {stamp_of(str(path)) for path in contents}  # A stamp is the same under each name of a file.
        super().__init__(saved.roots, contents)

    def text(self, path: Path) -> FileText:
        self._stop_if_unwanted()
        if path not in self._texts:
            self._own[path] = self._kept.parsed(path, self.content(path), super().text)
            self._texts[path] = self._own[path].text
        return super().text(path)

    def documents(self, path: Path) -> list[Any]:
        self.text(path)
        own = self._own[path]
        if own.documents is None:
            own.documents = super().documents(path)
        return own.documents

    def rely_on(self, reads: Reads) -> None:
        self._stop_if_unwanted()
        super().rely_on(reads)

    def _searchable(self, path: Path) -> str:
        read = partial(super()._searchable, path)
        stamp = self._stamps.note(path)
        return read() if stamp in self._unsaved else self._kept.searchable((self._roots, str(path), stamp), read)

    def unsaved_in(self, directory: str) -> list[Path]:
        self._stamps.note_listing(directory)
        return super().unsaved_in(directory)

    def _listing(self, directory: Path) -> list[Path]:
        if self.is_dir(directory):  # What goes on around the project is no reason to lint again.
            self._stamps.note_listing(directory)
        return super()._listing(directory)

    def status(self, path: Path) -> Status:
        self._stop_if_unwanted()
        self._stamps.note(path)
        return super().status(path)

    def head(self, path: Path, length: int) -> bytes:
        if target := self.status(path).target:
            self._stamps.note(target.removesuffix(os.sep))  # It may be edited under that name.
        return super().head(path, length)

    def _stop_if_unwanted(self) -> None:
        if self._is_unwanted():
            raise Interrupted
