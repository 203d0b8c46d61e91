"""A case's `local` table: what it puts in place of remote things, and of the project's own files."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from hookcheck.project import Project
from hookcheck.syntax.files import normal


class Replacements:
    """A key that is a path may start from any of `bases`."""

    def __init__(self, table: Mapping[str, Path], bases: Sequence[Path], project: Project) -> None:
        self._table, self._bases, self._project = table, bases, project
        self._used: set[str] = set()

    def of(self, location: str) -> Path | None:
        """`location` is as the DSF has it, or an absolute path."""
        for key, replacement in self._table.items():
            if key == location or Path(location) in self._paths(key):
                self._used.add(key)
                return replacement
        return None

    def files_in(self, root: Path) -> dict[Path, Path]:
        """The files under `root` that are replaced, each with the file that takes its place."""
        files, found = self._project.files, {}
        for key, replacement in self._table.items():
            original = files.first_file(self._paths(key))
            if original and original.is_relative_to(root) and files.is_file(replacement):
                self._used.add(key)
                found[original] = replacement
        return found

    def stand_ins(self) -> Iterator[str]:
        """Ask once everything has been looked up."""
        top = self._project.config.directory
        for key, replacement in self._table.items():
            shown = replacement.relative_to(top) if replacement.is_relative_to(top) else replacement
            if key in self._used:
                yield f"{shown} in place of {key}"
            else:
                yield f"no use of {shown}: its `local` entry is for {key}, which the run does not need"

    def _paths(self, key: str) -> list[Path]:
        return [] if "://" in key else [normal(base / key) for base in self._bases]
