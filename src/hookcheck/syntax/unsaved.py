"""A view of the project in which some files hold other bytes than on disk."""

import os
import stat
from collections.abc import Iterable, Mapping
from pathlib import Path

from hookcheck.syntax.files import Files, real


class UnsavedFiles(Files):
    """A file in `contents` has those bytes under each of its names. It need not exist, nor need its directory."""

    def __init__(self, roots: Iterable[Path], contents: Mapping[Path, bytes]) -> None:
        super().__init__(roots)
        self._contents = {real(path): content for path, content in contents.items() if self.would_hold(path)}
        self._new: dict[Path, set[Path]] = {}  # For each directory, its children that are not on disk.
        for path in self._contents:
            while not os.path.lexists(path) and path != path.parent:
                self._new.setdefault(path.parent, set()).add(path)
                path = path.parent

    @classmethod
    def over(cls, files: Files, contents: Mapping[Path, bytes]) -> "UnsavedFiles":
        """With the roots of `files`, and nothing that those have read or remembered."""
        return cls(files.roots, contents)

    def head(self, path: Path, length: int) -> bytes:
        content = self._contents.get(Path(self.status(path).target or real(path))) if self.is_file(path) else None
        if content is None:
            return super().head(path, length)
        self._reads.read.add(path)
        return content[:length]

    def _listing(self, directory: Path) -> list[Path]:
        saved = super()._listing(directory)
        if not self._new or not self.is_dir(directory) or not (new := self._new.get(real(directory))):
            return saved
        return sorted({*saved, *(directory / path.name for path in new)}, key=lambda child: child.name)

    def unsaved_in(self, directory: str) -> list[Path]:
        if not self._new or not (new := self._new.get(top := real(Path(directory)))):
            return []
        return [Path(directory, path.relative_to(top)) for path in self._contents if new & {path, *path.parents}]

    def _member_mode(self, path: Path) -> int:
        if mode := super()._member_mode(path):
            return mode
        if not self._new or "\0" in str(path):
            return 0
        target = real(path)
        return stat.S_IFREG if target in self._contents else stat.S_IFDIR if target in self._new else 0
