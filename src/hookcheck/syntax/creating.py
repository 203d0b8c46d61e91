"""Makes files that must not exist yet, and takes all of them back if anything fails."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from hookcheck.model.errors import UsageError


class Creator:
    """Makes missing parents too. Whatever has the name already, even a link that leads nowhere, is an error."""

    def __init__(self) -> None:
        self.files: list[Path] = []
        self._directories: list[Path] = []

    def directory(self, path: Path) -> None:
        self._make_parent(path)
        with _explaining(path):
            path.mkdir()
        self._directories.append(path)

    def file(self, path: Path, content: bytes, *, is_executable: bool = False) -> None:
        self._make_parent(path)
        mode = 0o777 if is_executable else 0o666
        with _explaining(path), open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as stream:
            self.files.append(path)
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())

    def undo(self) -> None:
        for path in self.files:
            with suppress(OSError):
                path.unlink()
        for path in reversed(self._directories):
            with suppress(OSError):
                path.rmdir()

    def _make_parent(self, path: Path) -> None:
        if not os.path.lexists(path.parent):
            self.directory(path.parent)


@contextmanager
def all_or_nothing() -> Iterator[Creator]:
    creator = Creator()
    try:
        yield creator
    except BaseException:
        creator.undo()
        raise


@contextmanager
def _explaining(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UsageError(f"{path} cannot be made: {error.strerror or error}. Nothing was written.") from None
