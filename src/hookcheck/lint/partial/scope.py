"""Which bundles a lint is about."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from hookcheck.lint.discovery.search import Discovery, discover
from hookcheck.lint.examiner import Examiner
from hookcheck.lint.options import LintOptions
from hookcheck.model.bundle import Bundle
from hookcheck.plugins import Plugins
from hookcheck.project import Project
from hookcheck.syntax.files import normal


@dataclass(frozen=True, slots=True)
class LintScope:
    found: Discovery
    bundles: tuple[Bundle, ...]  # Those that are to be checked.
    is_whole: bool = False  # The project has no other bundle.
    named: tuple[Path, ...] = ()  # The paths of the command line.
    has_found_all: bool = False  # `found` has every bundle of the project.

    @property
    def untouched(self) -> int:
        return len(self.found.bundles) - len(self.bundles)


def scope_of(
    paths: Sequence[Path], project: Project, plugins: Plugins, options: LintOptions, examiner: Examiner | None = None
) -> LintScope:
    root = project.root
    if options.changed is not None and not paths:
        paths = [root]
    found = discover(paths, project, plugins, examiner)
    starts = [normal(project.cwd / path) for path in paths] or [project.cwd]
    has_found_all = any(root.is_relative_to(start) for start in starts)
    named = tuple(starts) if paths and not has_found_all else ()
    scope = LintScope(found, found.bundles, has_found_all, named=named, has_found_all=has_found_all)
    if not options.follows_changes:
        return scope
    from hookcheck.lint.partial.changes import touched

    return replace(scope, bundles=touched(found.bundles, options, project, plugins, examiner), is_whole=False)
