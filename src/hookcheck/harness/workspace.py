"""A node's own copy of the author's files."""

import shutil
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from hookcheck.harness.volatile import WORKSPACE
from hookcheck.model import limits
from hookcheck.model.errors import UsageError
from hookcheck.model.node import Node
from hookcheck.model.source import Span
from hookcheck.syntax.files import Files

COPY = PurePosixPath(WORKSPACE, "bundle")
_VERSION_CONTROL = frozenset({".git", ".hg"})  # A CI job's checkout keeps its token there.
_LEFT_OUT = _VERSION_CONTROL | frozenset({".tox", ".venv", ".pytest_cache", "__pycache__", "node_modules"})


@dataclass(frozen=True, slots=True)
class Workspace:
    root: Path  # A directory, or an archive that `files` has mounted.
    files: Files
    file_mode: int | None = field(default=None, metadata={"internal": True})  # None: each file keeps its own.

    def copy_to(self, node: Node) -> None:
        with TemporaryDirectory(prefix="hookcheck-") as directory:
            staged = Path(directory, "tree")
            try:
                self._stage_directory(self.root, staged, ())
            except OSError as error:
                raise UsageError(
                    f"Cannot copy {error.filename or self.root}: {error.strerror}.", "Check that it is readable."
                ) from error
            node.put(staged, str(COPY))

    def in_node(self, path: Path) -> str:
        return str(COPY / path.relative_to(self.root).as_posix())

    def span(self, file: str, line: int) -> Span | None:
        """Where the author edits this line of a node's file. None if it is not theirs."""
        path = PurePosixPath(file)
        return Span(self.root / path.relative_to(COPY), line) if path.is_relative_to(COPY) else None

    def as_written(self, message: str) -> str:
        return message.replace(str(COPY), str(self.root)).strip()

    def _stage_directory(self, source: Path, staged: Path, above: tuple[Path, ...]) -> None:
        staged.mkdir()
        staged.chmod(0o755)
        above = (*above, source.resolve())
        for child in self.files.children(source):
            if child.name not in _LEFT_OUT and not self.files.is_file(child / "pyvenv.cfg"):
                self._stage(child, staged / child.name, above)

    def _stage(self, source: Path, staged: Path, above: tuple[Path, ...]) -> None:
        is_file = self.files.is_file(source)
        is_directory = self.files.is_dir(source) and source.resolve() not in above
        # A link to another part of the project would dangle in the node, so what it leads to is copied.
        if source.is_symlink() and (not (is_file or is_directory) or self._stays_a_link(source)):
            staged.symlink_to(source.readlink())
        elif is_directory:
            self._stage_directory(source, staged, above)
        elif is_file:
            if source.exists():
                shutil.copy(source, staged)
            else:
                staged.write_bytes(self.files.head(source, limits.ARCHIVE_BYTES))
            if self.file_mode is not None:
                staged.chmod(self.file_mode)

    def _stays_a_link(self, link: Path) -> bool:
        """It works in the copy as it is, or it leads to what a node must not get."""
        target, root = link.resolve(), self.root.resolve()
        is_private = any(place.name in _VERSION_CONTROL for place in {target, *target.parents} - {*root.parents})
        return is_private or (not link.readlink().is_absolute() and target.is_relative_to(root))


def write(node: Node, destination: str, content: str, mode: int = 0o600) -> None:
    with TemporaryDirectory(prefix="hookcheck-") as directory:
        file = Path(directory, "content")
        file.write_bytes(content.encode(errors="replace"))
        file.chmod(mode)
        node.put(file, destination)
