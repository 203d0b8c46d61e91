"""A view of `Files` in which some files are cut down, to be linted faster. A search for a word still sees all."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from hookcheck.model.source import FileText
from hookcheck.syntax.files import Files, Status


class CutFiles(Files):
    """`cut` gives the bytes of a file, or None to leave it as `source` has it."""

    def __init__(self, source: Files, cut: Callable[[Path], bytes | None]) -> None:
        super().__init__(source.roots)
        self._source, self._cut = source, cut

    def head(self, path: Path, length: int) -> bytes:
        content = self._cut(path) if self.is_file(path) else None
        return self._source.head(path, length) if content is None else content[:length]

    def text(self, path: Path) -> FileText:
        if path not in self._texts and self._cut(path) is None:
            self._texts[path] = self._source.text(path)
        return super().text(path)

    def documents(self, path: Path) -> list[Any]:
        if path not in self._documents and self._cut(path) is None:
            self._documents[path] = self._source.documents(path)
        return super().documents(path)

    def holding(self, word: str, root: Path, suffixes: tuple[str, ...]) -> tuple[Path, ...]:
        return self._source.holding(word, root, suffixes)

    def unsaved_in(self, directory: str) -> list[Path]:
        return self._source.unsaved_in(directory)

    def _listing(self, directory: Path) -> list[Path]:
        return self._source._listing(directory)

    def _look_up(self, path: Path) -> Status:
        return self._source.status(path)
