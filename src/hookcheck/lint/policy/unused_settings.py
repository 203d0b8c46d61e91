"""Finds configuration that has no effect: files that are not read, and tables that match nothing."""

import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from hookcheck.config import NAME, SHARED_NAME
from hookcheck.lint.discovery.search import Discovery
from hookcheck.lint.policy.decisions import is_within
from hookcheck.model.bundle import Bundle
from hookcheck.model.finding import Problem
from hookcheck.model.settings import Allowance, Config
from hookcheck.model.source import Span
from hookcheck.project import Project
from hookcheck.syntax.data import Map, ParseError, Seq

_RULE = "unused-configuration"
_TABLE = re.compile(r"\bhookcheck\b")


def unread_files(bundles: Sequence[Bundle], project: Project) -> Iterator[Problem]:
    """Those that would hold for a bundle if lint were started beside it, and those that a neighbour hides."""
    config, files = project.config, project.files
    above = {*config.directory.parents} if config.file else {project.cwd, *project.cwd.parents}
    for place in sorted({place for bundle in bundles for place in (bundle.path, *bundle.path.parents)} - above):
        if not files.is_dir(place):
            continue
        has_own = files.is_file(place / NAME)
        if has_own and place / NAME != config.file:
            yield _not_read(Span(place / NAME), "this file")
        if place / SHARED_NAME != config.file and (span := _shared_table(place / SHARED_NAME, project)):
            if has_own:
                message = f"`[tool.hookcheck]` is not read, because `{NAME}` is beside it"
                yield Problem(_RULE, message, span, remedy=f"Move these settings to `{NAME}`, or remove them.")
            else:
                yield _not_read(span, "`[tool.hookcheck]`")


def idle_tables(found: Discovery, project: Project) -> Iterator[Problem]:
    """`found` has every bundle of the project. A table that matches no finding may still be needed in a run."""
    config = project.config
    if found.failures or not found.bundles:
        return
    for index, case in enumerate(config.cases):
        there = [each for each in found.bundles if _overlap(case.path, each.path) or case.path in each.variant.files]
        if there and not any(case.suits(bundle.variant) for bundle in there):
            message = f"this `[[case]]` is never run: its bundle has no environment `{case.environment}`"
            names = ", ".join(bundle.variant.name for bundle in there if bundle.variant.name)
            remedy = f"The environments there are: {names}." if names else "Remove `environment`."
            yield Problem(_RULE, message, _place("case", index, "environment", project), remedy=remedy)
        elif not there:
            message = f"this `[[case]]` is never run: there is no bundle at `{_shown(case.path, config)}`"
            yield Problem(_RULE, message, _place("case", index, "path", project))
    for index, declared in enumerate(config.declarations):
        if not any(each.format == declared.format and _overlap(declared.path, each.path) for each in found.bundles):
            path = _shown(declared.path, config)
            message = f"this `[[bundle]]` has no effect: there is no {declared.format} bundle at `{path}`"
            yield Problem(_RULE, message, _place("bundle", index, "path", project))
    stages = {hook.stage for bundle in found.bundles for hook in bundle.hooks}
    stages |= {idle.stage for bundle in found.bundles for idle in bundle.idle}
    for index, allowance in enumerate(config.allowances):
        if not _matches_a_file(allowance, found, project):
            message = f"this `[[allow]]` waives nothing: no file matches `{allowance.path}`"
            yield Problem(_RULE, message, _place("allow", index, "path", project))
        elif allowance.stage and not any(fnmatchcase(stage, allowance.stage) for stage in (*stages, "")):
            message = f"this `[[allow]]` waives nothing: no hook has the stage `{allowance.stage}`"
            remedy = f"The stages here are: {', '.join(sorted(stages))}." if stages else ""
            yield Problem(_RULE, message, _place("allow", index, "stage", project), remedy=remedy)


def _not_read(span: Span, what: str) -> Problem:
    message = f"{what} is not read: only the nearest configuration from the working directory upwards is"
    remedy = "Start hookcheck in this directory, or move these settings to the configuration at the top."
    return Problem(_RULE, message, span, remedy=remedy)


def _toml(path: Path, project: Project) -> Map | None:
    try:
        if not _TABLE.search(text := project.files.text(path)) and path.name == SHARED_NAME:
            return None
        from hookcheck.syntax.toml import load  # Loads a parser.

        return load(text)
    except ParseError:
        return None


def _shared_table(path: Path, project: Project) -> Span | None:
    document = _toml(path, project)
    tools = document.get("tool") if document else None
    return tools.key_span("hookcheck") if isinstance(tools, Map) and "hookcheck" in tools else None


def _place(table: str, index: int, key: str, project: Project) -> Span:
    file = project.config.file or project.config.directory
    node: object = _toml(file, project)
    for name in ("tool", "hookcheck", table) if file.name == SHARED_NAME else (table,):
        node = node.get(name) if isinstance(node, Map) else None
    return node[index].key_span(key) if isinstance(node, Seq) else Span(file)


def _overlap(one: Path, other: Path) -> bool:
    return one.is_relative_to(other) or other.is_relative_to(one)


def _shown(path: Path, config: Config) -> str:
    return (path.relative_to(config.directory) if path.is_relative_to(config.directory) else path).as_posix()


def _matches_a_file(allowance: Allowance, found: Discovery, project: Project) -> bool:
    """The search does not list the members of an archive, nor a file in a directory that it passes over."""
    directory, glob = project.config.directory, allowance.path
    if glob is None or project.files.is_file(directory / glob) or project.files.is_dir(directory / glob):
        return True
    return any(is_within(path, glob, directory) for path in (*found.files, *project.files.already_read()))
