"""What one bundle depends on: what it owns, and what its loading and analysis look at."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from hookcheck.config import NAME, SHARED_NAME
from hookcheck.config.settings import Settings, written_paths
from hookcheck.effects.analyser import Analyser
from hookcheck.hookspecs import Claim, Format, traits_of
from hookcheck.inspection import Inspection
from hookcheck.lint.examination import activity_of, analyser_for
from hookcheck.lint.partial.changes.change import ChangeSet
from hookcheck.lint.partial.changes.footprint import Footprint
from hookcheck.loading.roles import enclosing_role
from hookcheck.model.bundle import Bundle, Hook, Playbook, TaskFile
from hookcheck.model.errors import PluginError
from hookcheck.plugins import Plugins, blaming
from hookcheck.project import Project
from hookcheck.syntax.data import ParseError
from hookcheck.syntax.files import Files, normal
from hookcheck.syntax.watched import Scan, Tripped, WatchedFiles


def owned(bundle: Bundle, project: Project, plugins: Plugins) -> Footprint:
    """What is known without analysis. That includes the files which make the bundle what it is."""
    footprint = Footprint(trees={bundle.path, *bundle.includes})
    if isinstance(bundle.claim, Claim):
        footprint.trees.update(bundle.claim.owns)
    # A configuration that is not read is reported with the bundles below it.
    footprint.paths.update(place / NAME for place in bundle.path.parents if project.files.is_file(place / NAME))
    footprint.scans.add(Scan((SHARED_NAME,), "tool.hookcheck"))
    if traits_of(bundle).is_general:  # One of these above it would hand it to another format.
        markers = [name for kind in plugins.formats for name in kind.traits.markers]
        footprint.paths.update(place / name for place in bundle.path.parents for name in markers)
    for each in _declared_inputs(bundle, project):
        if isinstance(each, Scan):
            footprint.scans.add(each)
        else:
            footprint.trees.add(normal(each))
    return footprint


def _declared_inputs(bundle: Bundle, project: Project) -> Iterator[Path | Scan]:
    """What the bundle's tables in the configuration name, and what its format adds."""
    cases = project.config.cases_for(bundle)
    yield from (source for case in cases for source in (*case.sources, *case.prepare.objects))
    if not isinstance(kind := bundle.kind, Format):
        return
    settings, directory = kind.settings or Settings(), project.config.directory
    yield from (directory / name for case in cases for name in written_paths(settings.case, case))
    declaration = project.config.declared(kind.id).get(bundle.path)
    if declaration and not bundle.variant.has_siblings:  # Or else its claim has the files of its own table.
        yield from (directory / name for name in written_paths(settings.bundle, declaration))
    if kind.inputs:
        yield from kind.inputs(bundle, project)


class Inputs:
    """Loads and analyses bundles, to see whether they look at anything that has changed.

    Work that was done for one bundle is used for the next, and then hides what it read. That is safe for as long as
    nothing read meets the change. So a bundle is given up just before it reads a changed file, and if it has met the
    change in another way, the analysis starts afresh.
    """

    def __init__(self, change: ChangeSet, project: Project, plugins: Plugins) -> None:
        self._change, self._project, self._plugins = change, project, plugins
        self._tripwires = change.paths.union(_tasks_of_roles_with(change.paths, project.files))
        self._start_afresh()

    def have_changed(self, bundle: Bundle) -> bool:
        self._files.forget()
        is_reusable = False
        try:
            try:
                is_met = self._looked_at(bundle).meets(self._change)
            except Tripped:
                is_met = True
            is_reusable = not self._behind_the_work(bundle).meets(self._change)
        finally:
            if not is_reusable:
                self._start_afresh()
        return is_met

    def hand_over(self) -> Analyser:
        """Ends the search. The lint that follows need not do its work again."""
        self._files.tripwires = ()
        return self._analyser

    def _start_afresh(self) -> None:
        self._files = WatchedFiles(self._project.files, self._tripwires)
        self._watched = replace(self._project, files=self._files)
        self._analyser = analyser_for(self._watched, self._plugins)

    def _looked_at(self, bundle: Bundle) -> Footprint:
        files, project = self._files, self._project
        if isinstance(bundle.kind, Format) and isinstance(bundle.claim, Claim):
            bundle.kind.load(bundle.claim, self._watched)
        code = {bundle.path, *(hook.span.path for hook in bundle.hooks)}
        problems, activities = list(bundle.problems), []
        for hook in _variants(bundle, project):
            analysis = self._analyser.analyse(hook)
            code.update(span.path for span in analysis.reached)
            problems += analysis.problems
            activities.append(activity_of(hook, analysis, project))
        inspection = Inspection(bundle, self._watched, activities[: len(bundle.hooks)])  # As lint shows it to rules.
        for rule in self._plugins.rules.values():
            if rule.inspect and rule.applies_to(bundle.format):
                with suppress(PluginError), blaming(f"rule {rule.id}"):  # The lint that follows reports it.
                    problems += rule.inspect(inspection)
        if any(problem.rule == "limit-exceeded" for problem in problems):
            return Footprint(scans={Scan(("",))})  # What was left unread could be any file.
        above = files.listed.intersection(bundle.path.parents[1:])
        return Footprint(
            paths=files.sought | code,
            trees={*_roles(files, project.files), *_used_whole(files, bundle, project.files)},
            listed=files.listed - above,
            searched=above,
            picked=files.picked,
            scans=files.scans,
            code=list(_texts(code, project.files)),
        )

    def _behind_the_work(self, bundle: Bundle) -> Footprint:
        """What was read, with none of the allowances that hold for this bundle alone."""
        files = self._files
        directories = set(map(normal, files.directories)).difference(bundle.path.parents)
        trees = {*directories, *_roles(files, self._project.files)}
        return Footprint(paths=files.sought, trees=trees, listed=files.listed, picked=files.picked, scans=files.scans)


def _tasks_of_roles_with(paths: Iterable[Path], files: Files) -> Iterator[Path]:
    """Whatever reads one of these depends on the whole role. See `_roles`."""
    for role in {parent for path in paths for parent in path.parents}:
        if enclosing_role(role / "tasks", files) == role:
            yield from filter(files.is_file, files.children(role / "tasks"))


def _variants(bundle: Bundle, project: Project) -> Iterator[Hook]:
    """A case's values may turn on tasks that are otherwise off."""
    yield from bundle.hooks
    cases = () if traits_of(bundle).nests_values else project.config.cases_for(bundle)
    for values in (values for case in cases for values in (case.values, case.reset) if values):
        for hook in bundle.hooks:
            if isinstance(hook.code, Playbook | TaskFile):
                yield replace(hook, code=replace(hook.code, variables={**hook.code.variables, **values}))


def _roles(watched: WatchedFiles, files: Files) -> Iterator[Path]:
    """A run can use more of a role than analysis reads."""
    places = {normal(path).parent for path in watched.sought if path.parent.name == "tasks" and files.is_file(path)}
    return filter(None, (enclosing_role(place, files) for place in places))


def _used_whole(watched: WatchedFiles, bundle: Bundle, files: Files) -> Iterator[Path]:
    """Charts, and other directories that were looked for but not into: they are handed on as they are."""
    entered = {*bundle.path.parents, *map(normal, watched.listed)}
    entered.update(parent for place in {normal(path).parent for path in watched.sought} for parent in _up(place))
    for directory in map(normal, watched.directories):
        if directory not in entered or files.is_file(directory / "Chart.yaml"):
            yield directory


def _up(place: Path) -> tuple[Path, ...]:
    return (place, *place.parents)


def _texts(paths: set[Path], files: Files) -> Iterator[str]:
    for path in paths:
        with suppress(ParseError):
            yield files.text(path)
