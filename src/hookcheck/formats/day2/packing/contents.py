"""What goes into a module's archive.

Mirantis' builder takes every file, but runs on a clean checkout. So what only a work tree has is left out here.
"""

import os
from fnmatch import fnmatchcase
from pathlib import Path

from hookcheck.config import NAME
from hookcheck.config.schema import SCHEMA_COPY
from hookcheck.formats.day2.archives import SUFFIXES, holds_module
from hookcheck.formats.day2.metadata import METADATA
from hookcheck.model import limits
from hookcheck.model.package import PackRequest, UnpackableError
from hookcheck.project import Project
from hookcheck.syntax.data import ParseError
from hookcheck.syntax.decoding import decode
from hookcheck.syntax.files import YAML_SUFFIXES

_LEFT_OUT = (
    *(".git", ".hg", ".svn"),
    *("__pycache__", ".ansible", ".hypothesis", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".nox", ".tox"),
    *("*~", ".*.sw[a-p]", "#*#", ".#*", "*.orig", "*.rej", "*.retry", ".idea", ".vscode"),
    *(".DS_Store", "._*", "Thumbs.db"),
    *(NAME, SCHEMA_COPY, "hookcheck-baseline*.json", ".hookcheck-*.tmp"),
)
_COPY_IT = "Put a copy of what it should lead to in its place."


class Contents:
    """`members` has each file's content, and None for each directory, in the order of Mirantis' builder."""

    def __init__(self, module: Path, project: Project, request: PackRequest) -> None:
        self.members: dict[str, bytes | None] = {}
        self.left_out: list[Path] = []
        self._module, self._project = module, project
        self._top, self._output = _real(module), _real(request.output)
        self._unwanted = set(map(_real, request.own_files)) | self._unused(request)
        self._room = limits.ARCHIVE_BYTES
        self._add_children(module, ())

    def _unused(self, request: PackRequest) -> set[Path]:
        """A case's values, a developer's environment and what git ignores may be secret. A playbook may use them."""
        metadata = self._top / METADATA
        is_built = any(metadata.is_relative_to(path) for path in request.ignored)  # So no checkout has the module.
        private = (*map(_real, request.values_files), *self._top.glob(".env*"), *(() if is_built else request.ignored))
        if not (inside := {path for path in private if path.is_relative_to(self._top)}):
            return set()
        tasks = [path for path in self._project.files.below(self._module) if path.suffix in YAML_SUFFIXES]
        texts = [decode(self._read(path)) for path in tasks if inside.isdisjoint((_real(path), *_real(path).parents))]
        return {path for path in inside if not any(path.name in text for text in texts)}

    def _add_children(self, directory: Path, above: tuple[Path, ...]) -> None:
        if (real := _real(directory)) in above:
            raise self._refusal(directory, "is a link to a directory that holds it", "Remove it.")
        if len(above) > limits.NESTING:
            raise self._refusal(directory, f"is more than {limits.NESTING} directories deep", "Flatten the module.")
        try:
            children = sorted(directory.iterdir(), key=lambda child: os.fsencode(child.name))
        except OSError as error:
            raise self._refusal(directory, f"cannot be read: {error.strerror}", "Make it readable.") from None
        for child in children:
            if self._is_left_out(child):
                self.left_out.append(child)
            else:
                self._add(child, (*above, real))

    def _add(self, path: Path, above: tuple[Path, ...]) -> None:
        name, files = path.relative_to(self._module).as_posix(), self._project.files
        if not name.isprintable() or "\\" in name:
            raise self._refusal(path, "has a backslash, a control character or no UTF-8 in its name", "Rename it.")
        if path.is_symlink():
            self._check_link(path)
        if files.is_dir(path):
            self._add_directory(path, name, above)
        elif not files.is_file(path):
            raise self._refusal(path, "is not a regular file or a directory", "Remove it.")
        elif _is_earlier_archive(name, content := self._read(path)):
            self.left_out.append(path)
        else:
            self.members[name] = content
            self._room -= len(content)
        if self._room < 0 or len(self.members) > limits.ARCHIVE_MEMBERS:
            limit = f"{limits.ARCHIVE_BYTES // 2**20} MiB or {limits.ARCHIVE_MEMBERS:,} members"
            raise self._refusal(
                path, f"takes the archive past {limit}, which lint can read", "Make the module smaller."
            )

    def _add_directory(self, path: Path, name: str, above: tuple[Path, ...]) -> None:
        """One that is only there for what is left out goes too, so that packing twice gives the same bytes."""
        self.members[name] = None
        members, left_out = len(self.members), len(self.left_out)
        self._add_children(path, above)
        is_for_output = self._output.is_relative_to(_real(path))
        if len(self.members) == members and (len(self.left_out) > left_out or is_for_output):
            del self.members[name]

    def _check_link(self, link: Path) -> None:
        """What a link leads to is packed in its place. Mirantis' builder would write a link without a target."""
        target = _real(link)
        if not os.path.exists(link):  # noqa: PTH110 (`Path.exists` can raise)
            raise self._refusal(link, "is a link that leads nowhere", _COPY_IT)
        if not target.is_relative_to(self._top):
            raise self._refusal(link, "is a link that leads out of the module", _COPY_IT)
        if any(self._is_left_out(place) for place in (target, *target.parents) if self._top in place.parents):
            raise self._refusal(link, "is a link to something that is left out", _COPY_IT)

    def _is_left_out(self, path: Path) -> bool:
        is_environment = os.path.lexists(path / "pyvenv.cfg")
        is_unwanted = _real(path.parent) / path.name in self._unwanted
        return is_environment or is_unwanted or any(fnmatchcase(path.name, pattern) for pattern in _LEFT_OUT)

    def _read(self, path: Path) -> bytes:
        try:
            return self._project.files.head(path, limits.ARCHIVE_BYTES + 1)
        except ParseError as error:
            raise self._refusal(path, error.message, "Make it readable.") from None

    def _refusal(self, path: Path, reason: str, remedy: str) -> UnpackableError:
        return UnpackableError(f"{self._project.display(path)} {reason}, so nothing was packed.", remedy)


def _is_earlier_archive(name: str, content: bytes) -> bool:
    return name.endswith(SUFFIXES) and holds_module(content)


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))
