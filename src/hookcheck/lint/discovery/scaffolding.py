"""Tells the playbooks that test a role or a collection from those that run on real machines."""

from collections.abc import Iterable
from pathlib import Path

from hookcheck.loading.roles import PARTS, enclosing_role
from hookcheck.syntax.files import Files

_TESTS = ("tests", "test")
_TESTED_BESIDE = ("galaxy.yml", "MANIFEST.json", ".kitchen.yml", "kitchen.yml")  # A collection, or Test Kitchen.


class Scaffolding:
    """`asked_for` are the paths of the command line and of the cases. Only a directory below one can be passed over."""

    def __init__(self, asked_for: Iterable[Path], files: Files) -> None:
        self._asked_for, self._files = set(asked_for), files
        self._known: dict[Path, Path | None] = {}

    def around(self, path: Path) -> Path | None:
        """The outermost directory of tests between `path` and the nearest path that was asked for."""
        if path in self._asked_for or path.parent == path:
            return None
        if path not in self._known:
            self._known[path] = self.around(path.parent) or (path if self._holds_tests(path) else None)
        return self._known[path]

    def _holds_tests(self, directory: Path) -> bool:
        name, files = directory.name, self._files
        if name not in ("molecule", "targets", *_TESTS) or not files.is_dir(directory):
            return False
        if name == "targets":  # The layout of ansible-test.
            is_usual = directory.parent.name == "integration" and directory.parent.parent.name in _TESTS
        else:
            is_usual = name == "molecule" or self._is_tested(directory.parent)
        return is_usual and not self._is_role(directory) and not self._is_part_of_a_role(directory)

    def _is_tested(self, directory: Path) -> bool:
        return self._is_role(directory) or any(self._files.is_file(directory / name) for name in _TESTED_BESIDE)

    def _is_role(self, directory: Path) -> bool:
        return enclosing_role(directory / PARTS[0], self._files) == directory

    def _is_part_of_a_role(self, directory: Path) -> bool:
        return enclosing_role(directory, self._files) is not None
