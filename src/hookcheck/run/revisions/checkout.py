"""A copy of one commit's files. It is made from git's objects, so no hook or filter of the repository runs."""

import os
import shutil
from collections import Counter
from functools import cached_property
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from hookcheck.lint.partial.changes.git import Blob, Repository
from hookcheck.model.errors import HookcheckError, UsageError

MAX_FILES = 100_000
MAX_BYTES = 512 * 2**20
_REFUSED_NAMES = frozenset({"", ".", "..", ".git"})


class Checkout:
    """Raises `UsageError` if git knows no such revision. The files are copied when they are first needed."""

    def __init__(self, directory: Path, revision: str) -> None:
        self.revision = revision
        try:
            self.repository = Repository.around(directory)
        except UsageError as error:
            remedy = f"The revision {revision} is read from git: run this in a git work tree."
            if not shutil.which("git"):
                remedy += f" {error.remedy}"
            raise UsageError(error.cause, remedy) from None
        self.commit = self.repository.commit(revision)
        self._directory: TemporaryDirectory[str] | None = None

    def close(self) -> None:
        if self._directory:
            self._directory.cleanup()

    @cached_property
    def root(self) -> Path:
        """Raises `HookcheckError` if the commit cannot be copied."""
        if len(self._blobs) > MAX_FILES or sum(blob.size for blob in self._blobs) > MAX_BYTES:
            raise HookcheckError(f"it holds more than {MAX_FILES} files or {MAX_BYTES // 2**20} MiB")
        for blob in self._blobs:
            if _REFUSED_NAMES.intersection(blob.name.lower().split("/")):
                raise HookcheckError(f"it holds the path {blob.name!r}, which git itself would not check out")
        self.close()
        self._directory = TemporaryDirectory(prefix="hookcheck-revision-")
        root = Path(self._directory.name).resolve()
        try:
            self._write(root)
        except (OSError, ValueError) as error:
            raise HookcheckError(f"its files cannot be written: {error}") from None
        return root

    def copy_of(self, path: Path) -> Path | None:
        """Where a path of the work tree is in the copy. None if it is outside the repository."""
        real, top = path.resolve(), self.repository.top
        return self.root / real.relative_to(top) if real.is_relative_to(top) else None

    def former_place(self, path: Path) -> Path | None:
        """In the copy, the file or directory that was since moved to `path`."""
        real, places = path.resolve(), Counter[Path]()
        for old, new in self._renames:
            if new.is_relative_to(real):
                inner = new.relative_to(real).parts
                kept = len(old.parts) - len(inner)
                if old.parts[kept:] == inner:
                    places[self.root.joinpath(*old.parts[:kept])] += 1
        return places.most_common(1)[0][0] if places else None

    @cached_property
    def edited(self) -> frozenset[Path]:
        """The files of the commit that the work tree has in another form."""
        top = self.repository.top
        kept = (blob.name for blob in self._blobs if os.path.lexists(top / blob.name))
        return frozenset(top / name for name in kept if not _are_alike(self.root / name, top / name))

    @cached_property
    def come_or_gone(self) -> frozenset[Path]:
        then = {self.repository.top / blob.name for blob in self._blobs}
        listed = (path for path in self.repository.files() if "__pycache__" not in path.parts)
        return frozenset(then ^ {path for path in (*then, *listed) if os.path.lexists(path)})

    @cached_property
    def _blobs(self) -> list[Blob]:
        return self.repository.blobs(self.commit)

    @cached_property
    def _renames(self) -> list[tuple[PurePosixPath, Path]]:
        return [(PurePosixPath(old), self.repository.top / new) for old, new in self.repository.renames(self.commit)]

    def _write(self, root: Path) -> None:
        (root / ".git").mkdir()  # It marks the top, above which nothing is read.
        # Directories come first and nothing is overwritten, so no file is written through a link.
        for blob in self._blobs:
            (root / blob.name).parent.mkdir(parents=True, exist_ok=True)
        for blob, content in zip(self._blobs, self.repository.contents(self._blobs), strict=True):
            path = root / blob.name
            if blob.is_link:
                path.symlink_to(os.fsdecode(content))
                continue
            with path.open("xb") as file:
                file.write(content)
            path.chmod(0o755 if blob.is_executable else 0o644)


def _are_alike(old: Path, new: Path) -> bool:
    try:
        if old.is_symlink() or new.is_symlink():
            return old.readlink() == new.readlink()
        was, now = old.stat(), new.stat()
        has_same_shape = new.is_file() and (was.st_size, was.st_mode & 0o100) == (now.st_size, now.st_mode & 0o100)
        return has_same_shape and old.read_bytes() == new.read_bytes()
    except OSError:
        return False
