"""Reads a node's overlay from outside. The upper directory is hostile: no link in it is ever followed."""

import json
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from hookcheck.drivers.process import execute, last_lines, system_env
from hookcheck.model.errors import HookcheckError

_DEEPEST = 256
_MOST_LINKS = 40
_LIST = f"""
import json, pathlib, sys, {__name__} as module
print(json.dumps(module.Overlay(pathlib.Path(), tuple(map(pathlib.Path, sys.argv[1:]))).touched_paths()))
"""


@dataclass(frozen=True, slots=True)
class Overlay:
    upper: Path
    lower: tuple[Path, ...]  # Topmost first.
    as_owner: tuple[str, ...] = ()
    image_path: type[Path] = Path
    # The image never changes, and a hook may write many files in one directory.
    _parents: dict[PurePosixPath, list[Path]] = field(default_factory=dict, init=False, repr=False, compare=False)
    _absent: set[str] = field(default_factory=set, init=False, repr=False, compare=False)  # Directories.

    def touched_paths(self) -> list[str]:
        try:
            return sorted(set(self._touched(str(self.upper), None, PurePosixPath("/"))))
        except PermissionError:
            if not self.as_owner:
                raise
        # Without root, the private directories of the node's other accounts can be read only in a user namespace.
        listing = [*self.as_owner, sys.executable, "-B", "-c", _LIST, *map(str, self.lower)]
        env = {**system_env(), "PYTHONPATH": os.pathsep.join(sys.path)}
        result = execute(["sh", "-c", 'cd "$0" && exec "$@"', self.upper, *listing], timeout=600, env=env)
        if result.code:
            raise HookcheckError(f"Cannot list the node's changes:\n{last_lines(result.stderr, 1)}")
        return list(json.loads(result.stdout))

    def original(self, path: str) -> Path:
        """The image's file. Links on the way to it are resolved within the image; the file may itself be one."""
        directory = path.rpartition("/")[0]
        here, ahead, links = PurePosixPath("/"), [] if directory in self._absent else list(PurePosixPath(path).parts), 0
        while ahead and links < _MOST_LINKS:
            name = ahead.pop(0)
            here = here.parent if name == ".." else here / name
            if not (found := self._lookup(here)):
                if ahead and not links:
                    self._absent.add(directory)
                break
            if not ahead:
                return self.image_path(found[0])
            if found[0].is_symlink():
                here, ahead, links = here.parent, [*found[0].readlink().parts, *ahead], links + 1
        return self.lower[0].with_name("absent")

    def _touched(self, name: str, parent: int | None, here: PurePosixPath) -> Iterator[str]:
        if len(here.parts) > _DEEPEST:
            raise HookcheckError(f"The node has directories nested more than {_DEEPEST} deep, in /{here.parts[1]}.")
        try:
            fd = os.open(name, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=parent)
        except (NotADirectoryError, FileNotFoundError):
            # A deletion, a file or a link hides whatever the image has below this name.
            yield from self._image_paths_below(here)
            return
        try:
            if _is_opaque(fd):
                yield from self._image_paths_below(here)
            prefix, is_new = str(here).rstrip("/"), not self._directories(here)
            with os.scandir(fd) as entries:
                children = [(entry.name, entry.is_dir(follow_symlinks=False)) for entry in entries]
            for child, is_directory in children:
                yield f"{prefix}/{child}"
                if is_directory or not is_new:
                    yield from self._touched(child, fd, here / child)
        finally:
            os.close(fd)

    def _image_paths_below(self, directory: PurePosixPath) -> Iterator[str]:
        names = {child.name for found in self._lookup(directory) if _is_directory(found) for child in found.iterdir()}
        for name in names:
            if self._lookup(directory / name):
                yield str(directory / name)
                yield from self._image_paths_below(directory / name)

    def _lookup(self, path: PurePosixPath) -> list[Path]:
        """The one file, or the directories, that the kernel would merge at `path` in the image."""
        if not path.name:
            return list(self.lower)
        found: list[Path] = []
        for candidate in filter(os.path.lexists, [parent / path.name for parent in self._directories(path.parent)]):
            if not _is_directory(candidate):
                if not found and not stat.S_ISCHR(candidate.lstat().st_mode):  # A device marks a deletion.
                    found.append(candidate)
                break
            found.append(candidate)
            if _is_opaque(candidate):
                break
        return found

    def _directories(self, path: PurePosixPath) -> list[Path]:
        if path not in self._parents:
            self._parents[path] = list(filter(_is_directory, self._lookup(path)))
        return self._parents[path]


def _is_directory(path: Path) -> bool:
    return stat.S_ISDIR(path.lstat().st_mode)


def _is_opaque(directory: Path | int) -> bool:
    with suppress(OSError):
        return os.getxattr(directory, "user.overlay.opaque") == b"y"
    return False
