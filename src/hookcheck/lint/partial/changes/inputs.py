"""What one bundle depends on: what it owns, and what its loading and analysis look at."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from hookcheck.config import NAME, SHARED_NAME
from hookcheck.config.settings import Settings, written_paths
from hookcheck.hookspecs import Claim, Format, traits_of
from hookcheck.lint.cache.answers import without_absent_names
from hookcheck.lint.examiner import Examiner
from hookcheck.lint.partial.changes.footprint import Footprint
from hookcheck.loading.roles import enclosing_role
from hookcheck.model.bundle import Bundle, Hook, Playbook, TaskFile
from hookcheck.plugins import Plugins
from hookcheck.project import Project
from hookcheck.syntax.data import ParseError
from hookcheck.syntax.files import Files, normal
from hookcheck.syntax.reads import Reads, Scan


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


def looked_at(bundle: Bundle, project: Project, examiner: Examiner) -> Footprint:
    """By the record of its examination, which is the one that the cache keeps, and by loading it again."""
    files = project.files
    with files.recording(is_apart=True) as recorded:
        if isinstance(bundle.kind, Format) and isinstance(bundle.claim, Claim):
            bundle.kind.load(bundle.claim, project)
        examined = examiner.examine([bundle])
        others = [examiner.analyser.analyse(hook) for hook in _with_case_values(bundle, project)]
    problems = (*examined.problems, *(problem for each in others for problem in each.problems))
    if examined.failures or any(problem.rule == "limit-exceeded" for problem in problems):
        return Footprint(scans={Scan(("",))})  # What was left unread could be any file.
    spans = examined.reached.union((hook.span for hook in bundle.hooks), *(each.reached for each in others))
    code = {bundle.path, *(span.path for span in spans)}
    reads = without_absent_names(recorded.flattened(), files)
    above = reads.listed.intersection(bundle.path.parents[1:])
    return Footprint(
        paths=reads.sought | code,
        absent=reads.absent,
        trees={*_roles(reads, files), *_used_whole(reads, bundle, files)},
        listed=reads.listed - above,
        searched=above,
        picked=reads.picked,
        scans={Scan(suffixes, word) for word, _, suffixes in reads.searched},
        code=list(_texts(code, files)),
    )


def _with_case_values(bundle: Bundle, project: Project) -> Iterator[Hook]:
    """They may turn on tasks that are otherwise off."""
    cases = () if traits_of(bundle).nests_values else project.config.cases_for(bundle)
    for values in (values for case in cases for values in (case.values, case.reset) if values):
        for hook in bundle.hooks:
            if isinstance(hook.code, Playbook | TaskFile):
                yield replace(hook, code=replace(hook.code, variables={**hook.code.variables, **values}))


def _roles(reads: Reads, files: Files) -> Iterator[Path]:
    """A run can use more of a role than analysis reads."""
    places = {normal(path).parent for path in reads.sought if path.parent.name == "tasks" and files.is_file(path)}
    return filter(None, (enclosing_role(place, files) for place in places))


def _used_whole(reads: Reads, bundle: Bundle, files: Files) -> Iterator[Path]:
    """Charts, and other directories that were looked for but not into: they are handed on as they are."""
    entered = {*bundle.path.parents, *map(normal, reads.listed)}
    places = {path.parent for path in map(normal, reads.sought)} | {normal(place) for place, _ in reads.absent}
    entered.update(parent for place in places for parent in _up(place))
    for directory in map(normal, reads.directories):
        if directory not in entered or files.is_file(directory / "Chart.yaml"):
            yield directory


def _up(place: Path) -> tuple[Path, ...]:
    return (place, *place.parents)


def _texts(paths: set[Path], files: Files) -> Iterator[str]:
    for path in paths:
        with suppress(ParseError):
            yield files.text(path)
