"""A digest of the code that lint may have passed over when it gave up on a file."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from hashlib import sha256
from pathlib import Path

from hookcheck.lint.discovery.walk import Walk
from hookcheck.lint.identity.fingerprints import relative
from hookcheck.model import limits
from hookcheck.syntax.data import ParseError
from hookcheck.syntax.files import Files
from hookcheck.syntax.outline.normal_form import digest_of, without_comment_lines

_NAME = re.compile(r"[\w.+@-]+")
_TEMPLATED_NAME = re.compile(r"(?:([\w.-]+)/)?[\w.-]*(?:\{\{[^{}\n]*\}\}|\$\{?\w+\}?|\*)[\w.-]*?(\.(?:ya?ml|sh|j2))\b")
_VARIABLES = ("group_vars", "host_vars")


class UnreadCode:
    """Lint did not get to follow the file's includes, so whatever the file names counts, and what that names."""

    def __init__(self, files: Files, root: Path, baseline: Path) -> None:
        self._files, self._root, self._baseline = files, root, baseline
        self.of_file = cache(self._of_file)
        self.reached_from = cache(self._reached_from)
        self._named_by = cache(lambda path: set(self._find_named(path)))

    def _reached_from(self, start: Path) -> str:
        role = next((parent for parent in start.parents[:3] if self._is_role(parent)), None)
        pending = [start, *self._below([role] if role else [start.parent / name for name in _VARIABLES])]
        reached = set()
        while pending:
            if (path := pending.pop()) not in reached and path != self._baseline:
                reached.add(path)
                pending += self._named_by(path)
        return digest_of(*sorted(f"{relative(path, self._root)} {self.of_file(path)}" for path in reached))

    def _of_file(self, path: Path) -> str:
        try:
            lines = without_comment_lines(self._files.text(path)).splitlines()
            return digest_of(*(line.rstrip() for line in lines if line.strip()))
        except ParseError:
            pass
        try:
            return sha256(self._files.head(path, limits.ARCHIVE_BYTES).replace(b"\r\n", b"\n")).hexdigest()
        except ParseError:
            return ""

    def _find_named(self, path: Path) -> Iterator[Path]:
        try:
            text = without_comment_lines(self._files.text(path))
        except ParseError:
            return
        words = set(_NAME.findall(text))
        for word in words | {word.rpartition(".")[2] for word in words}:  # A role may have its collection before it.
            yield from self._by_name.get(word, ())
        for directory, suffix in {name for line in text.split("\n") for name in _TEMPLATED_NAME.findall(line[:500])}:
            places = [path.parent / directory, path.parent.parent / directory] if directory else [path.parent]
            yield from (each for place in places for each in self._files.children(place) if each.suffix == suffix)

    @cached_property
    def _by_name(self) -> dict[str, list[Path]]:
        """A role's name stands for all of its files. So `main.yml`, which each role has, stands for none of them."""
        found = defaultdict(list)
        is_role = cache(self._is_role)
        for path in Walk([self._root], self._files).paths:
            role = next((parent for parent in path.parents if parent != self._root and is_role(parent)), None)
            if role:
                found[role.name].append(path)
            if not (role and path.stem == "main"):
                found[path.name].append(path)
        return found

    def _is_role(self, directory: Path) -> bool:
        return any(self._files.is_file(directory / "tasks" / name) for name in ("main.yml", "main.yaml"))

    def _below(self, directories: Iterable[Path]) -> list[Path]:
        return [path for directory in directories for path in self._files.below(directory)]
