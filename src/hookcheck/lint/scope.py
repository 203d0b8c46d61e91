"""Which bundles a lint is about."""

from collections.abc import Sequence
from pathlib import Path

from hookcheck.effects.analyser import Analyser
from hookcheck.lint.discovery import Discovery, discover
from hookcheck.lint.options import LintOptions
from hookcheck.model.bundle import Bundle
from hookcheck.model.frozen import frozen
from hookcheck.plugins import Plugins
from hookcheck.project import Project
from hookcheck.syntax.files import normal, repository_of


@frozen
class Scope:
    found: Discovery
    bundles: tuple[Bundle, ...]  # Those that are to be checked.
    is_whole: bool = False  # The project has no other bundle.
    analyser: Analyser | None = None  # One that has begun on them.

    @property
    def untouched(self) -> int:
        return len(self.found.bundles) - len(self.bundles)


def scope_of(paths: Sequence[Path], project: Project, plugins: Plugins, options: LintOptions) -> Scope:
    root = root_of(project)
    if options.changed is not None and not paths:
        paths = [root]
    found = discover(paths, project, plugins)
    starts = [normal(project.cwd / path) for path in paths] or [project.cwd]
    scope = Scope(found, found.bundles, any(root.is_relative_to(start) for start in starts))
    if not options.follows_changes:
        return scope
    from hookcheck.lint.changes import touched

    bundles, analyser = touched(found.bundles, options, project, plugins)
    return Scope(found, bundles, analyser=analyser)


def root_of(project: Project) -> Path:
    """The top of the project, from whichever of its directories lint is started."""
    return repository_of(project.cwd) or project.config.directory
