"""What one bundle depends on: what it owns, and what its loading and analysis look at."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from hookcheck.effects.analyser import Analyser
from hookcheck.formats.ansible.content import YAML_SUFFIXES
from hookcheck.formats.ansible.roles import enclosing_role
from hookcheck.formats.day2.archives import SUFFIXES
from hookcheck.formats.day2.metadata import METADATA
from hookcheck.formats.day2.recognition import ObjectsClaim
from hookcheck.hookspecs import Claim
from hookcheck.kubernetes import Validator
from hookcheck.lint.changes.footprint import Footprint
from hookcheck.model.bundle import Bundle, Hook, Playbook, TaskFile
from hookcheck.model.settings import Case
from hookcheck.plugins import Plugins
from hookcheck.project import Project
from hookcheck.syntax.data import ParseError
from hookcheck.syntax.files import Files, normal
from hookcheck.syntax.watched import Scan, WatchedFiles

# Ansible loads these from beside a playbook, whether or not a task names them.
_BESIDE_A_PLAYBOOK = (
    *("group_vars", "host_vars", "library", "module_utils", "collections"),
    *(f"{kind}_plugins" for kind in ("action", "callback", "filter", "lookup", "test", "vars")),
)


def owned(bundle: Bundle, project: Project) -> Footprint:
    """What is known without analysis. That includes the files which make the bundle what it is."""
    footprint = Footprint(trees={bundle.path})
    if isinstance(bundle.claim, Claim):
        footprint.trees.update(bundle.claim.owns)
    if isinstance(bundle.claim, ObjectsClaim):
        footprint.scans |= {Scan((METADATA, *SUFFIXES)), Scan(YAML_SUFFIXES, "HostOSConfigurationModules")}
    for case in _cases(bundle, project):
        footprint.trees.update(case.sources, case.local.values())
    if bundle.format == "ansible":
        footprint.paths.update(place / name for place in bundle.path.parents for name in ("ansible.cfg", METADATA))
        if any(isinstance(hook.code, Playbook) for hook in bundle.hooks):
            footprint.trees.update(bundle.path.parent / name for name in _BESIDE_A_PLAYBOOK)
        if any(
            isinstance(hook.code, TaskFile) for hook in bundle.hooks
        ):  # It may be a bundle since its includer let go.
            footprint.former_mentions.add(Scan(YAML_SUFFIXES, bundle.path.name))
    return footprint


def looked_at(bundle: Bundle, project: Project, plugins: Plugins) -> Footprint:
    """Loads and analyses the bundle as if it were the only one, so that no work done for another hides a read."""
    files = WatchedFiles(project.files)
    alone = replace(project, files=files)
    if isinstance(bundle.claim, Claim):
        next(kind for kind in plugins.formats if kind.id == bundle.format).load(bundle.claim, alone)
    analyser = Analyser(files, plugins.commands, plugins.modules, Validator(alone))
    code = {bundle.path, *(hook.span.path for hook in bundle.hooks)}
    for hook in _variants(bundle, project):
        code.update(span.path for span in analyser.analyse(hook).reached)
    trees = {*_roles(files, project.files), *_used_whole(files, bundle, project.files)}
    above = files.listed.intersection(bundle.path.parents[1:])
    return Footprint(
        paths=files.sought | code,
        trees=trees,
        listed=files.listed - above,
        searched=above,
        scans=files.scans,
        code=list(_texts(code, project.files)),
    )


def _cases(bundle: Bundle, project: Project) -> list[Case]:
    """A case may name a file of the bundle, or the directory of a DSF."""
    names = (bundle.path, bundle.path.parent) if bundle.format == "helmsman" else (bundle.path,)
    return [case for case in project.config.cases if case.path in names or case.path.parent == bundle.path]


def _variants(bundle: Bundle, project: Project) -> Iterator[Hook]:
    """A case's values may turn on tasks that are otherwise off."""
    yield from bundle.hooks
    for values in (values for case in _cases(bundle, project) for values in (case.values, case.reset) if values):
        for hook in bundle.hooks:
            if bundle.format != "day2" and isinstance(hook.code, Playbook | TaskFile):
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
