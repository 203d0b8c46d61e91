"""Lists the files under some directories, and says what it could not look at."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from hookcheck.model.finding import Problem, Severity
from hookcheck.model.gaps import UNDECODED
from hookcheck.model.source import Span
from hookcheck.syntax.data import ParseError
from hookcheck.syntax.decoding import unsupported_encoding
from hookcheck.syntax.files import Files

# `.gitignore` is not consulted: allow-list ones are common here, and an ignored hook still runs.
_NEVER_ENTERED = frozenset(
    {".git", ".hg", ".svn", ".tox", ".nox", ".cache", ".ansible", ".terraform", ".github", "node_modules"}
    | {"__pycache__", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".hypothesis", "site-packages"}
)
_DATA_SUFFIXES = (".yaml", ".yml", ".toml", ".tml", ".json")
_START_BYTES = 256


class Walk:
    """A link to a directory is listed. It is also entered, if it leads to a part of the project that is new."""

    def __init__(self, starts: Sequence[Path], files: Files) -> None:
        self.paths: list[Path] = []
        self._files = files
        self._links: set[Path] = set()
        self._refusals: list[Problem] = []
        searched = [start.resolve() for start in starts]
        pending = sorted(link for start in starts for link in self._enter(start))
        while pending:
            link = pending.pop(0)
            target = link.resolve()
            overlaps = (target.is_relative_to(place) or place.is_relative_to(target) for place in searched)
            if files.is_dir(link) and not any(overlaps):
                searched.append(target)
                pending += sorted(self._enter(link))

    def problems(self, unclaimed: Iterable[Path]) -> Iterator[Problem]:
        """Formats are told by their content, so a file that cannot be read may be of any."""
        yield from self._refusals
        for path in unclaimed:
            if path in self._links:
                if not self._files.is_dir(path):
                    message = "this link leads out of the project, so it was not searched"
                    remedy = "To check what is there, name that directory on the command line."
                    yield Problem("unreadable-file", message, Span(path), remedy=remedy, severity=Severity.NOTE)
            elif path.suffix in _DATA_SUFFIXES:
                yield from self._illegible(path)

    def _illegible(self, path: Path) -> Iterator[Problem]:
        try:
            if encoding := unsupported_encoding(self._files.head(path, _START_BYTES)):
                message = f"was not searched for hooks: it is saved as {encoding}"
                yield Problem("wrong-encoding", message, Span(path), severity=Severity.WARNING, topics=(UNDECODED,))
        except ParseError as error:
            yield Problem(error.rule, error.message, error.span, severity=Severity.WARNING)

    def _enter(self, start: Path) -> list[Path]:
        """Returns the links to directories that it met."""
        pending, links = [str(start)], []
        while pending:
            directory = pending.pop()
            unsaved = self._files.unsaved_in(directory)
            try:
                entries = list(os.scandir(directory))
            except OSError as error:
                message = f"this directory was not searched: {error.strerror}"
                span = Span(Path(directory))
                self._refusals.append(Problem("unreadable-file", message, span, severity=Severity.WARNING))
                continue
            if directory != str(start) and any(entry.name == "pyvenv.cfg" for entry in entries):
                continue
            self.paths += unsaved
            for entry in entries:
                if not entry.is_dir(follow_symlinks=False):
                    self.paths.append(path := Path(entry.path))
                    if entry.is_symlink() and _is_searchable(path):
                        links.append(path)
                elif entry.name not in _NEVER_ENTERED:
                    pending.append(entry.path)
        self._links.update(links)
        return links


def _is_searchable(link: Path) -> bool:
    is_directory = os.path.isdir(link)  # noqa: PTH112 (`Path.is_dir` can raise)
    return is_directory and link.name not in _NEVER_ENTERED and not os.path.lexists(link / "pyvenv.cfg")
