"""Which files of a bundle the other linters get, and what each of them is."""

from collections.abc import Iterator
from enum import StrEnum, auto
from pathlib import Path

from hookcheck.hookspecs import traits_of
from hookcheck.loading.content import Content, content_of
from hookcheck.loading.roles import PARTS
from hookcheck.model.bundle import Bundle, Manifest, Playbook, Role, TaskFile
from hookcheck.syntax.files import YAML_SUFFIXES, Files

_ANSIBLE_PARTS = frozenset({"tasks", "handlers", "meta", "defaults", "vars", "group_vars", "host_vars"})
_CHART = "Chart.yaml"
_PAYLOAD = frozenset({"files", "templates"})


class FileKind(StrEnum):
    PLAYBOOK = auto()
    TASKS = auto()
    ROLE = auto()  # A directory.
    PART = auto()  # ansible-lint knows it by its directory, as `defaults/main.yml`.
    DATA = auto()  # YAML that is not Ansible's.


def targets_of(bundle: Bundle, files: Files) -> dict[Path, FileKind]:
    known = dict(_entry_points(bundle))
    if not known and files.is_file(bundle.path / _CHART):  # Its templates are no YAML yet.
        return {}
    root = bundle.path if files.is_dir(bundle.path) else bundle.path.parent
    is_ansible = bool(known) or traits_of(bundle).is_ansible
    for path in _members(bundle, files):
        directories = path.relative_to(root).parts[:-1] if path.is_relative_to(root) else (path.parent.name,)
        if path.suffix in YAML_SUFFIXES and not (is_ansible and "templates" in directories):
            known.setdefault(path, _kind_of(path, directories, files) if is_ansible else FileKind.DATA)
    return {path: kind for path, kind in known.items() if kind is FileKind.ROLE or files.is_file(path)}


def _is_chart_template(path: Path, files: Files) -> bool:
    return any(each.name == "templates" and files.is_file(each.with_name(_CHART)) for each in path.parents)


def _entry_points(bundle: Bundle) -> Iterator[tuple[Path, FileKind]]:
    """What the platform loads a file as counts for more than its name or its content."""
    for hook in bundle.hooks:
        match hook.code:
            case Playbook(path=path):
                yield path, FileKind.PLAYBOOK
            case TaskFile(path=path):
                yield path, FileKind.PART if path.parent.name == "handlers" else FileKind.TASKS
            case Role(path=path):
                yield path, FileKind.ROLE


def _members(bundle: Bundle, files: Files) -> Iterator[Path]:
    yield bundle.path
    yield from (idle.span.path for idle in bundle.idle if not _is_chart_template(idle.span.path, files))
    for hook in (hook for hook in bundle.hooks if not _is_chart_template(hook.span.path, files)):
        yield hook.span.path
        yield from (hop.span.path for hop in hook.via)
        if isinstance(hook.code, Playbook | TaskFile):
            yield from _included(hook.code, files)
        if isinstance(hook.code, Manifest) and hook.code.text:
            yield hook.code.text.span().path
    if members := traits_of(bundle).members:
        yield from members(bundle)
    elif any(isinstance(hook.code, Role) for hook in bundle.hooks):
        yield from (path for part in PARTS for path in files.yaml_below(bundle.path / part))
    elif files.is_dir(bundle.path):
        yield from files.yaml_below(bundle.path)


def _included(code: Playbook | TaskFile, files: Files) -> list[Path]:
    from hookcheck.effects.outline.walk import outline  # Loads Jinja.

    walked = outline(code.path, files)
    # The other files that it read may be templates. One that yields no task may be a task file that does not parse.
    meant = (path for path in walked.files if path.parent.name == "tasks" or content_of(path, files) is Content.TASKS)
    return sorted({*meant, *(task.file for task in (*walked.tasks, *walked.handlers))})


def _kind_of(path: Path, directories: tuple[str, ...], files: Files) -> FileKind:
    if not _PAYLOAD.isdisjoint(directories):
        return FileKind.DATA
    if not _ANSIBLE_PARTS.isdisjoint(directories):
        return FileKind.PART
    return {Content.PLAYBOOK: FileKind.PLAYBOOK, Content.TASKS: FileKind.TASKS}.get(
        content_of(path, files), FileKind.DATA
    )
