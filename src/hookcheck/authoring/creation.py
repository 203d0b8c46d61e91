"""Writes a format's template and its cases into a project: all of it, or nothing."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from hookcheck.authoring.cases import Table, extended_config, first_config, plan_cases
from hookcheck.config import NAME, find_config
from hookcheck.config.schema import SCHEMA_COPY, schema_text
from hookcheck.hookspecs import Format, traits_of
from hookcheck.lint import discover
from hookcheck.model.bundle import Bundle
from hookcheck.model.errors import HookcheckError, UsageError, nearest
from hookcheck.model.new_bundle import NewBundle
from hookcheck.plugins import Plugins
from hookcheck.project import Project
from hookcheck.syntax.creating import Creator, all_or_nothing
from hookcheck.syntax.files import normal
from hookcheck.syntax.saving import check_writable, rewrite


@dataclass(frozen=True, slots=True)
class Creation:
    bundle: Bundle
    written: tuple[Path, ...]
    config: Path
    cases: tuple[str, ...]  # Their names.
    notes: tuple[str, ...]


def create(format_id: str, name: str, cwd: Path, plugins: Plugins) -> Creation:
    kind = _format(format_id, plugins)
    assert kind.template
    if not name:
        raise UsageError("The name is empty.", "Is a variable unset?")
    project = plugins.open_project(cwd)
    before = _bundles(project, plugins)
    own = [bundle for bundle in before if bundle.format == kind.id]
    new = kind.template(name, project, own)
    _check_place(new, before, project)

    config = project.config.file or project.root / NAME
    cases = plan_cases(new, own, project, config)
    with all_or_nothing() as creator:
        _write_files(new, creator)
        bundle = _found_again(kind, new, before, project, plugins)
        if project.config.file is None:
            creator.file(config, first_config(cases.tables, has_other_bundles=bool(before)))
            if not os.path.lexists(schema := config.with_name(SCHEMA_COPY)):
                creator.file(schema, schema_text(plugins.settings).encode())
        elif cases.tables:  # Last, as it alone cannot be taken back.
            _extend(config, cases.tables, project)
    return Creation(bundle, tuple(creator.files), config, cases.names, (*new.notes, *cases.notes))


def _extend(config: Path, tables: Sequence[Table], project: Project) -> None:
    check_writable(config)  # Refuses a link out of the repository.
    try:
        rewrite(config.resolve(), config.read_bytes(), extended_config(config, tables, project))
    except OSError as error:
        cause = f"{project.display(config)} cannot be changed, so nothing was written: {error.strerror or error}."
        raise UsageError(cause, "Make it writable.") from None


def _format(format_id: str, plugins: Plugins) -> Format:
    offered = {kind.id: kind for kind in plugins.formats if kind.template}
    if format_id in offered:
        return offered[format_id]
    remedy = f"These formats have a template: {', '.join(sorted(offered))}."
    if any(kind.id == format_id for kind in plugins.formats):
        raise UsageError(f"The format `{format_id}` has no template.", remedy)
    close = nearest(format_id, offered)
    raise UsageError(f"There is no format `{format_id}`.", f"Did you mean `{close}`? {remedy}" if close else remedy)


def _bundles(project: Project, plugins: Plugins) -> Sequence[Bundle]:
    found = discover(list({project.root, project.cwd}), project, plugins)
    if found.failures:
        raise found.failures[0]
    return found.bundles


def _check_place(new: NewBundle, bundles: Sequence[Bundle], project: Project) -> None:
    shown = project.display(new.directory)
    if os.path.lexists(new.directory):
        raise UsageError(f"{shown} exists already, so nothing was written.", "Choose another name.")
    parent = next(each for each in new.directory.parents if os.path.lexists(each))
    if not project.files.is_dir(parent):
        cause = f"{project.display(parent)} is not a directory inside the project, so {shown} was not written."
        raise UsageError(cause, "Mend or remove it, or run this somewhere else.")
    for other in bundles:
        if traits_of(other).is_self_contained and other.path != new.path and new.directory.is_relative_to(other.path):
            cause = f"{shown} would become a part of the {other.format} bundle {other.path}, so nothing was written."
            raise UsageError(cause, "Run this outside it.")
    closest = find_config(parent).file
    if closest and closest != project.config.file:
        cause = f"{shown} belongs to {project.display(closest)}, which is not read from here, so nothing was written."
        raise UsageError(cause, f"Run this in {project.display(closest.parent)}.")


def _write_files(new: NewBundle, creator: Creator) -> None:
    creator.directory(new.directory)
    for name, text in new.files.items():
        if not (path := normal(new.directory / name)).is_relative_to(new.directory):
            raise HookcheckError(f"The template's file {name} is outside its directory.", "Mend the template.")
        creator.file(path, text.encode(), is_executable=text.startswith("#!"))


def _found_again(kind: Format, new: NewBundle, before: Sequence[Bundle], project: Project, plugins: Plugins) -> Bundle:
    """Some names mean something to other tools, as `node_modules` does. Cases for such a bundle would never run."""
    shown, remedy = project.display(new.directory), "Choose another name, or run this somewhere else."
    if os.path.lexists(hiding := project.cwd / NAME) and hiding != project.config.file:
        raise UsageError(f"{shown} would be taken for the configuration, so nothing was written.", remedy)
    after = {(each.path, each.format): each for each in _bundles(plugins.open_project(project.cwd), plugins)}
    if (new.path, kind.id) not in after:
        raise UsageError(f"Lint would not find a {kind.id} bundle in {shown}, so nothing was written.", remedy)
    for other in before:
        if (other.path, other.format) not in after:
            cause = f"{shown} would hide the bundle {project.display(other.path)} from lint, so nothing was written."
            raise UsageError(cause, remedy)
    return after[new.path, kind.id]
