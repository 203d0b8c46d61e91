"""The files that have changed, by git's account or by the caller's."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from hookcheck.lint.partial.changes.git import Repository
from hookcheck.lint.partial.changes.links import Links
from hookcheck.model import limits
from hookcheck.model.errors import UsageError
from hookcheck.syntax.decoding import decode
from hookcheck.syntax.files import normal
from hookcheck.syntax.reads import name_digest

_EDITED = "M"


@dataclass(frozen=True)
class ChangeSet:
    """Its paths lead through no link, but may be one."""

    paths: frozenset[Path] = frozenset()
    edited: frozenset[Path] = frozenset()  # Those that are known to have been neither added nor removed.
    repository: Repository | None = None
    base: str = "HEAD"
    is_whole_repository: bool = False  # Then nothing is known of what lies outside it.
    links: Links = field(default_factory=Links, compare=False, repr=False)
    _texts: dict[Path, tuple[str, str]] = field(default_factory=dict, compare=False, repr=False)

    def joined(self, other: "ChangeSet") -> "ChangeSet":
        return replace(self, paths=self.paths | other.paths) if self.repository else other

    def cannot_see(self, path: Path) -> bool:
        top = self.repository.top if self.repository and self.is_whole_repository else None
        return top is not None and not Path(os.path.realpath(path)).is_relative_to(top)

    def involves(self, path: Path, word: str) -> bool:
        """Whether this file has changed, and holds or held `word`."""
        if path not in self.paths:
            return False
        if not word or (self.repository is None and not path.exists()):
            return True
        return any(word in text for text in self._versions(path))

    def dropped(self, path: Path, word: str) -> bool:
        """Whether this changed file holds `word` less often than it did."""
        before, after = self._versions(path)
        return after.count(word) < before.count(word)

    def _versions(self, path: Path) -> tuple[str, str]:
        if path not in self._texts:
            before = self.repository.content(self.base, path) if self.repository else b""
            self._texts[path] = (decode(before), decode(_content(path)))
        return self._texts[path]

    @cached_property
    def directories(self) -> frozenset[Path]:
        """Those that have changed as a whole, such as a submodule."""
        return frozenset(path for path in self.paths if os.path.isdir(path))  # noqa: PTH112 (`Path.is_dir` can raise)

    @cached_property
    def lost_names(self) -> frozenset[tuple[Path, str]]:
        """Each name on the way to a file that is no longer there, as `Reads.absent` would have it."""
        gone = (path for path in self.paths if not os.path.exists(path))  # noqa: PTH110 (it can raise)
        return frozenset((each.parent, name_digest(each.name)) for path in gone for each in (path, *path.parents))

    @cached_property
    def vanished(self) -> frozenset[Path]:
        """The directories that went with their last file."""
        above = {parent for path in self.paths - self.edited for parent in path.parents}
        return frozenset(parent for parent in above if not os.path.lexists(parent))


def since(revision: str, directory: Path) -> ChangeSet:
    """All that was committed since the merge base with `revision`, or is staged, unstaged or untracked."""
    repository = Repository.around(directory)
    base = repository.merge_base(revision)
    letters = repository.differences(base, staged=True) | repository.differences(base)
    paths = frozenset({*letters, *repository.untracked()})
    return ChangeSet(paths, _edited(letters), repository, base, is_whole_repository=True)


def named(paths: Iterable[Path], directory: Path) -> ChangeSet:
    """These files, and the deletions that pre-commit does not name: the staged ones, or those since its --from-ref."""
    given = frozenset(Path(os.path.realpath((path := normal(directory / each)).parent), path.name) for each in paths)
    try:
        repository = Repository.around(directory)
        base = repository.merge_base(os.environ.get("PRE_COMMIT_FROM_REF") or "HEAD")
        letters = repository.differences(base, staged=True)
    except UsageError:  # No git, or no commit yet.
        return ChangeSet(given)
    deleted = {path for path, letter in letters.items() if letter == "D"}
    return ChangeSet(given | deleted, _edited(letters), repository, base)


def _edited(letters: dict[Path, str]) -> frozenset[Path]:
    return frozenset(path for path, letter in letters.items() if letter == _EDITED)


def _content(path: Path) -> bytes:
    try:
        if not path.is_file():
            return b""
        with path.open("rb") as stream:
            return stream.read(limits.FILE_BYTES)
    except OSError:
        return b""
