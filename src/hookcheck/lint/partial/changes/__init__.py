"""Selects the bundles that a change touches. When in doubt, a bundle is selected."""

import os
from collections.abc import Sequence
from pathlib import Path

from hookcheck.config import NAME, SHARED_NAME
from hookcheck.lint.discovery.seeds import seed_bundles
from hookcheck.lint.examiner import Examiner
from hookcheck.lint.options import LintOptions
from hookcheck.lint.partial.changes.change import ChangeSet, named, since
from hookcheck.lint.partial.changes.footprint import Footprint
from hookcheck.lint.partial.changes.inputs import looked_at, owned
from hookcheck.model.bundle import Bundle
from hookcheck.model.errors import HookcheckError
from hookcheck.plugins import Plugins, blaming
from hookcheck.project import Project

__all__ = ["reaches", "touched"]

_LINTER_SETTINGS = (".yamllint", ".ansible-lint", "ansible-lint.", ".shellcheckrc", "shellcheckrc")


def touched(
    bundles: Sequence[Bundle],
    options: LintOptions,
    project: Project,
    plugins: Plugins,
    examiner: Examiner | None = None,
) -> tuple[Bundle, ...]:
    """The lint that follows need not do the work again, if it has the same `examiner`."""
    change = since(options.changed_since, project.cwd) if options.changed_since is not None else ChangeSet()
    if options.changed is not None:
        change = change.joined(named(options.changed, project.cwd))
    if _affects_all(change, options, project, plugins):
        return tuple(bundles)
    examiner = examiner or Examiner(project, plugins, options)
    if change.paths:
        with project.files.recording(is_apart=True):
            examiner.each(bundles)  # All at once, so that the work can be spread.
    return tuple(bundle for bundle in bundles if _touches(change, bundle, project, plugins, examiner))


def reaches(change: ChangeSet, bundle: Bundle, project: Project, plugins: Plugins) -> bool:
    """Whether the change meets the bundle, or a file that it uses."""
    return _touches(change, bundle, project, plugins, Examiner(project, plugins))


def _affects_all(change: ChangeSet, options: LintOptions, project: Project, plugins: Plugins) -> bool:
    """Whether what judges the bundles has changed. A configuration that was deleted or is now hidden counts too."""
    places = [place for place in (project.cwd, *project.cwd.parents) if _may_configure(place, project)]
    settings = {place / NAME for place in places}
    shared = (place / SHARED_NAME for place in places)
    settings |= {file for file in shared if change.involves(Path(os.path.realpath(file)), "hookcheck")}
    if options.baseline:
        settings.add(project.cwd / options.baseline)
    if options.linters and any(path.name.startswith(_LINTER_SETTINGS) for path in change.paths):
        return True
    return Footprint(paths=settings, trees=plugins.rule_directories).meets(change)


def _may_configure(place: Path, project: Project) -> bool:
    return project.config.file is None or place.is_relative_to(project.config.directory)


def _touches(change: ChangeSet, bundle: Bundle, project: Project, plugins: Plugins, examiner: Examiner) -> bool:
    if change.cannot_see(bundle.path):
        return True
    if not change.paths:
        return False
    try:
        with blaming("the search for a bundle's inputs"):
            cases = project.config.cases_for(bundle)
            seeds = [seed for case in cases for seed, _ in seed_bundles(bundle, case, project, plugins)]
            return any(
                owned(each, project, plugins).meets(change) or looked_at(each, project, examiner).meets(change)
                for each in (bundle, *seeds)
            )
    except HookcheckError:
        return True  # The lint or the run that follows meets the same failure, and reports it.
