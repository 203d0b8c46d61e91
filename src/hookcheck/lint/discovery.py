"""Offers the files under some paths to each format in turn."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from hookcheck.hookspecs import Search
from hookcheck.lint.links import Link, Links
from hookcheck.model.bundle import Bundle
from hookcheck.model.errors import PluginError
from hookcheck.model.finding import Problem, Severity
from hookcheck.model.frozen import frozen
from hookcheck.model.source import Span
from hookcheck.plugins import Plugins, blaming
from hookcheck.project import Project
from hookcheck.syntax.data import ParseError
from hookcheck.syntax.files import Files, normal

# `.gitignore` is not consulted: allow-list ones are common here, and an ignored hook still runs.
_NEVER_ENTERED = frozenset(
    {".git", ".hg", ".svn", ".tox", ".nox", ".cache", ".ansible", ".terraform", ".github", "node_modules"}
    | {"__pycache__", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".hypothesis", "site-packages"}
)
_DATA_SUFFIXES = (".yaml", ".yml", ".toml", ".tml", ".json")


@frozen
class Discovery:
    bundles: tuple[Bundle, ...]
    failures: tuple[PluginError, ...]
    problems: tuple[Problem, ...] = ()  # With what could not be searched.


def discover(paths: Sequence[Path], project: Project, plugins: Plugins) -> Discovery:
    starts = [normal(project.cwd / path) for path in paths] or [project.cwd]
    named = frozenset(path for path in starts if not path.is_dir())
    walked = [entry for start in starts if start not in named for entry in _walk(start)]
    links = Links(starts, project.files)
    for entry in walked:  # It grows, as a linked directory can hold links too.
        if isinstance(entry, Link) and links.enters(entry.path):
            walked += _walk(entry.path)
    linked = [entry.path for entry in walked if isinstance(entry, Link)]
    problems = tuple(entry for entry in walked if isinstance(entry, Problem))
    offered = sorted(
        {*named, *linked, *(entry for entry in walked if isinstance(entry, Path))}, key=lambda file: file.parts
    )
    bundles, failures, unclaimed = _offer(offered, named, project, plugins)
    # Some files are bundles only when they are asked for. A case asks as well as the command line does.
    if wanted := frozenset(case.path for case in project.config.cases).intersection(unclaimed) - named:
        more, further_failures, _ = _offer(sorted(wanted), wanted, project, plugins)
        bundles += [bundle for bundle in more if bundle.path in wanted]
        failures += further_failures
        unclaimed = [path for path in unclaimed if all(bundle.path != path for bundle in more)]
    problems += (*_unreadable(unclaimed, project.files), *links.leading_outside(set(linked).intersection(unclaimed)))
    bundles.sort(key=lambda bundle: (bundle.path, bundle.format))
    return Discovery(tuple(bundles), tuple(failures), problems)


def _offer(
    offered: list[Path], named: frozenset[Path], project: Project, plugins: Plugins
) -> tuple[list[Bundle], list[PluginError], list[Path]]:
    """The bundles, the formats' failures, and the files that no format claimed."""
    bundles, failures = [], []
    for kind in plugins.formats:
        try:
            with blaming(f"format {kind.id}"):
                claims = list(kind.find(Search(project, tuple(offered), named)))
        except PluginError as error:
            failures.append(error)
            continue
        for claim in claims:
            try:
                with blaming(f"format {kind.id}, loading {project.display(claim.path)},"):
                    bundles.append(replace(kind.load(claim, project), claim=claim))
            except PluginError as error:
                failures.append(error)
        if owned := {path.parts for claim in claims for path in claim.owns}:
            offered = [file for file in offered if not _is_under(file.parts, owned)]
    return bundles, failures, offered


def _is_under(parts: tuple[str, ...], owned: set[tuple[str, ...]]) -> bool:
    return any(parts[:length] in owned for length in range(len(parts), 0, -1))


def _unreadable(unclaimed: list[Path], files: Files) -> Iterator[Problem]:
    """Formats are told by their content, so a file that cannot be read may be of any."""
    for path in unclaimed:
        if path.suffix in _DATA_SUFFIXES and not files.is_dir(path):
            try:
                files.head(path, 0)
            except ParseError as error:
                yield Problem(error.rule, error.message, error.span, severity=Severity.WARNING)


def _walk(start: Path) -> Iterator[Path | Link | Problem]:
    """Files and symbolic links. A link to a directory is listed, not entered."""
    pending = [str(start)]
    while pending:
        directory = pending.pop()
        try:
            entries = list(os.scandir(directory))
        except OSError as error:
            message = f"this directory was not searched: {error.strerror}"
            yield Problem("unreadable-file", message, Span(Path(directory)), severity=Severity.WARNING)
            continue
        if directory != str(start) and any(entry.name == "pyvenv.cfg" for entry in entries):
            continue
        for entry in entries:
            if entry.is_symlink() and entry.name not in _NEVER_ENTERED and _is_searchable(entry.path):
                yield Link(Path(entry.path))
            elif not entry.is_dir(follow_symlinks=False):
                yield Path(entry.path)
            elif entry.name not in _NEVER_ENTERED:
                pending.append(entry.path)


def _is_searchable(link: str) -> bool:
    return os.path.isdir(link) and not os.path.exists(f"{link}/pyvenv.cfg")  # noqa: PTH110, PTH112 (`Path` can raise)
