"""Which bundles a lint is about."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from hookcheck.lint.discovery.search import Discovery, discover
from hookcheck.lint.options import LintOptions
from hookcheck.model.bundle import Bundle
from hookcheck.plugins import Plugins
from hookcheck.project import Project
from hookcheck.syntax.files import normal, repository_of

if TYPE_CHECKING:
    from hookcheck.effects.analyser import Analyser


@dataclass(frozen=True, slots=True)
class LintScope:
    found: Discovery
    bundles: tuple[Bundle, ...]  # Those that are to be checked.
    is_whole: bool = False  # The project has no other bundle.
    analyser: "Analyser | None" = None  # One that has begun on them.
    named: tuple[Path, ...] = ()  # The paths of the command line.
    has_found_all: bool = False  # `found` has every bundle of the project.

    @property
    def untouched(self) -> int:
        return len(self.found.bundles) - len(self.bundles)


def scope_of(paths: Sequence[Path], project: Project, plugins: Plugins, options: LintOptions) -> LintScope:
    root = root_of(project)
    if options.changed is not None and not paths:
        paths = [root]
    found = discover(paths, project, plugins)
    starts = [normal(project.cwd / path) for path in paths] or [project.cwd]
    has_found_all = any(root.is_relative_to(start) for start in starts)
    named = tuple(starts) if paths and not has_found_all else ()
    scope = LintScope(found, found.bundles, has_found_all, found.analyser, named=named, has_found_all=has_found_all)
    if not options.follows_changes:
        return scope
    from hookcheck.lint.partial.changes import touched

    bundles, analyser = touched(found.bundles, options, project, plugins)
    return replace(scope, bundles=bundles, is_whole=False, analyser=analyser)


def root_of(project: Project) -> Path:
    """The top of the project, from whichever of its directories lint is started."""
    return repository_of(project.cwd) or project.config.directory
