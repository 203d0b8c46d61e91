"""The files of a project, under paths that do not depend on where it is checked out."""

import os
import posixpath
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path

from hookcheck.model import limits
from hookcheck.model.holes import is_known, sole_hole
from hookcheck.syntax.data import ParseError
from hookcheck.syntax.decoding import decode
from hookcheck.syntax.files import Files, normal

TOP = "/hookcheck-checkout"  # A real path might hold blanks, at which a shell would split it.
CI_DIRECTORIES = frozenset(
    {".github", ".gitlab", ".gitea", ".forgejo", ".circleci", ".buildkite", ".woodpecker", ".semaphore", ".ci"}
    | {".azure", ".azure-pipelines", ".azuredevops", ".jenkins", ".deploy", ".scripts", ".make"}
)
CHECKOUT_VARIABLES = (
    *("GITHUB_WORKSPACE", "CI_PROJECT_DIR", "CIRCLE_WORKING_DIRECTORY", "BITBUCKET_CLONE_DIR"),
    *("TRAVIS_BUILD_DIR", "CODEBUILD_SRC_DIR", "DRONE_WORKSPACE", "BUILDKITE_BUILD_CHECKOUT_PATH"),
)
_NEVER_ENTERED = frozenset({"node_modules", "site-packages", "__pycache__"})


class Tree:
    def __init__(self, top: Path, files: Files) -> None:
        self.top, self.files = top, files

    @cached_property
    def paths(self) -> list[Path]:
        found: list[Path] = []
        for directory, children, names in os.walk(self.top) if self.files.is_dir(self.top) else ():
            is_foreign = directory != str(self.top) and ("pyvenv.cfg" in names or ".git" in (*names, *children))
            children[:] = [] if is_foreign else sorted(filter(_is_entered, children))
            found += [] if is_foreign else [Path(directory, name) for name in sorted(names)]
        return found

    def text(self, path: Path) -> str:
        """Empty for a file that cannot be read."""
        try:
            return decode(self.files.head(path, limits.FILE_BYTES)).removeprefix("\ufeff").replace("\r\n", "\n")
        except ParseError:
            return ""

    def portable(self, path: Path) -> str:
        return posixpath.normpath(f"{TOP}/{path.relative_to(self.top).as_posix()}")

    def real(self, path: str) -> Path | None:
        if not is_known(path) or not f"{path}/".startswith(f"{TOP}/"):
            return None
        return normal(self.top / path.removeprefix(TOP).lstrip("/"))

    def above(self, source: Path) -> list[Path]:
        return [directory for directory in source.parents if directory.is_relative_to(self.top)]

    def starts(self, path: str, source: Path) -> Iterator[tuple[str, str]]:
        """A path as a directory and the rest. One that starts with a hole may start anywhere above `source`."""
        first, _, rest = path.partition("/")
        if first == "" and f"{path}/".startswith(f"{TOP}/"):
            yield TOP, path.removeprefix(TOP).lstrip("/")
        elif sole_hole(first):
            yield from ((self.portable(directory), rest) for directory in self.above(source))

    def file(self, written: str, cwd: str, source: Path) -> Path | None:
        places = (self.real(f"{start}/{rest}") for start, rest in self.starts(joined(cwd, written), source))
        return self.files.first_file(filter(None, places))

    def matching(self, pattern: str, cwd: str, source: Path) -> list[str]:
        """What a shell's or make's wildcard gives, as the pattern spells it."""
        head, star, tail = pattern.partition("*")
        prefix = head[: head.rfind("/") + 1]
        for start, rest in self.starts(joined(cwd, prefix or "."), source):
            if star and (directory := self.real(f"{start}/{rest}")):
                found = self._below(directory, f"{head.removeprefix(prefix)}*{tail}".rstrip("/").split("/"))
                ending = "/" * pattern.endswith("/")
                if names := [f"{prefix}{path.relative_to(directory).as_posix()}{ending}" for path in found]:
                    return names[: limits.LOOP_ITEMS]
        return []

    def _below(self, directory: Path, parts: list[str]) -> list[Path]:
        found = [directory]
        for part in parts:
            children = (child for each in found for child in self.files.children(each))
            found = [child for child in children if fnmatchcase(child.name, part) and child.name[0] != "."]
        return found

    def is_ignored(self, path: Path) -> bool:
        """Whether a `.gitignore` seems to cover it, so that it is the deployer's own or is generated."""
        for directory in self.above(path):
            parts = path.relative_to(directory).parts
            for line in map(str.strip, self.text(directory / ".gitignore").splitlines()):
                pattern = re.sub(r"^(\*\*)?/|/\**$", "", line)
                if any(fnmatchcase(name, pattern) for name in (*parts, "/".join(parts), "/".join(parts[:-1])) if name):
                    return True
        return False


def joined(cwd: str, path: str) -> str:
    """A path that starts with a hole and goes on is taken to be absolute."""
    first, slash, _ = path.partition("/")
    whole = path if slash and (not first or sole_hole(first)) else f"{cwd}/{path}"
    start, _, rest = whole.partition("/")
    return posixpath.normpath(whole) if not start else f"{start}/{posixpath.normpath(rest)}".removesuffix("/.")


def _is_entered(name: str) -> bool:
    return name in CI_DIRECTORIES or not (name.startswith(".") or name in _NEVER_ENTERED)
