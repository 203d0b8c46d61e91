"""Playbooks, roles and task files that belong to no platform."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from hookcheck.formats.ansible.details import AnsibleDetails
from hookcheck.hookspecs import Claim, Format, Search
from hookcheck.loading.content import Content, content_of
from hookcheck.loading.mentions import leads_to, unmentioned
from hookcheck.loading.named import additions
from hookcheck.loading.plans import APPLY, applied
from hookcheck.loading.roles import PARTS, enclosing_role, main_file
from hookcheck.model.bundle import Bundle, Hook, Playbook, Role, TaskFile
from hookcheck.model.source import Span
from hookcheck.model.traits import Traits
from hookcheck.project import Project
from hookcheck.syntax.data import ParseError
from hookcheck.syntax.files import YAML_SUFFIXES, Files
from hookcheck.syntax.reads import Scan

if TYPE_CHECKING:
    from hookcheck.harness.platform import Platform

# Ansible loads these from beside a playbook, whether or not a task names them.
_BESIDE_A_PLAYBOOK = (
    *("group_vars", "host_vars", "library", "module_utils", "collections"),
    *(f"{kind}_plugins" for kind in ("action", "callback", "filter", "lookup", "test", "vars")),
)


def find(search: Search) -> Iterator[Claim]:
    files = search.project.files
    role_of = {directory: enclosing_role(directory, files) for directory in {path.parent for path in search.files}}
    roles: dict[Path, list[Path]] = {}
    loose: dict[Content, list[Path]] = {content: [] for content in Content}
    for path in search.files:
        if role := role_of[path.parent]:
            roles.setdefault(role, []).append(path)
        elif path.suffix in (*YAML_SUFFIXES, ".json"):
            loose[content_of(path, files)].append(path)

    for role, members in roles.items():
        named = tuple(path for path in members if path in search.named)
        yield Claim(role, tuple(role / part for part in PARTS), named)
    in_roles = (path for members in roles.values() for path in members if path.suffix in YAML_SUFFIXES)
    named_others = search.named.intersection(loose[Content.OTHER])
    alone = {
        *loose[Content.PLAYBOOK],
        *unmentioned(loose[Content.TASKS], [*loose[Content.PLAYBOOK], *in_roles], files),
        *search.named.intersection(loose[Content.TASKS]),
        *(path for path in named_others if path.suffix in YAML_SUFFIXES and _parse_error(path, files)),
    }
    for path in sorted(alone):
        if path in search.named or not _is_second_name(path, alone):
            yield Claim(path, (path,), (path,) if path in search.named else ())


def _is_second_name(path: Path, bundles: set[Path]) -> bool:
    """Whether this is a link to a bundle beside it. From another directory, a link finds other includes and roles."""
    if not path.is_symlink():
        return False
    target = Path(os.path.realpath(path))
    return target.parent == path.parent.resolve() and path.with_name(target.name) in bundles - {path}


def load(claim: Claim, project: Project) -> Bundle:
    path, files = claim.path, project.files
    if files.is_dir(path):
        return _role(claim, project)
    if error := _parse_error(path, files):
        return Bundle(path, "ansible", problems=(error.as_problem(),))
    code: Playbook | TaskFile = Playbook(path)
    if content_of(path, files) is not Content.PLAYBOOK:
        playbook = _playbook_around(path, files) if claim.named else None
        code = Playbook(playbook, reachable=(path,)) if playbook else TaskFile(path)
    hook = Hook(path.name, APPLY, Span(path), code)
    details = AnsibleDetails(path, hook, project, bool(claim.named))
    return Bundle(path, "ansible", (hook,), applied(hook), details=details)


def _playbook_around(tasks: Path, files: Files) -> Path | None:
    """A playbook nearby that includes this task file, and so gives it its variables."""
    nearby = (path for place in tasks.parents[:2] for path in files.children(place))
    playbooks = (path for path in nearby if content_of(path, files) is Content.PLAYBOOK)
    return next((path for path in playbooks if leads_to(path, tasks, files)), None)


def _role(claim: Claim, project: Project) -> Bundle:
    role, files = claim.path, project.files
    mains = [main for part in ("tasks", "handlers", "meta") if (main := main_file(role, part, files))]
    others = [path for path in files.yaml_below(role / "tasks") if path not in mains]
    # A play can enter a role at any task file, with `tasks_from`.
    entries = unmentioned(others, mains, files)
    added = additions(claim.named, role, {}, files)
    reachable = sorted({*entries, *added.reachable} - {main_file(role, "tasks", files)})
    hook = Hook(role.name, APPLY, Span(next(iter([*mains, *others]), role)), Role(role, tuple(reachable)))
    details = AnsibleDetails(claim.path, hook, project, bool(claim.named))
    return Bundle(role, "ansible", (hook, *added.hooks), applied(hook), added.problems, details=details)


def _parse_error(path: Path, files: Files) -> ParseError | None:
    try:
        files.documents(path)
    except ParseError as error:
        return error
    return None


def _platform(bundle: Bundle, project: Project) -> "Platform":
    from hookcheck.formats.ansible.platform import PlainAnsible  # Lint runs no platform.

    return PlainAnsible(bundle, project)


def _inputs(bundle: Bundle, _: Project) -> Iterator[Path | Scan]:
    yield from (place / "ansible.cfg" for place in bundle.path.parents)
    if any(isinstance(hook.code, Playbook) for hook in bundle.hooks):
        yield from (bundle.path.parent / name for name in _BESIDE_A_PLAYBOOK)
    if any(isinstance(hook.code, TaskFile) for hook in bundle.hooks):
        yield Scan(YAML_SUFFIXES, bundle.path.name, is_former=True)  # It may be a bundle since its includer let go.


FORMAT = Format("ansible", find, load, 80, _platform, inputs=_inputs, traits=Traits(is_general=True, is_ansible=True))
