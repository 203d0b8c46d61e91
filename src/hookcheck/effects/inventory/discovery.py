"""Finds the inventories that a playbook may be run with."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from hookcheck.effects.inventory.sources import VARIABLE_DIRECTORIES, document, inventory_files
from hookcheck.effects.resolver import Resolver
from hookcheck.syntax.files import YAML_SUFFIXES, Files

_INVENTORY_DIRECTORY = re.compile(
    r"(?!\.)(?:.*[._-])?(?:inventor(?:y|ies)|envs?|environments?|hosts|clusters)(?:[._-].*)?"
)
_ENVIRONMENT = re.compile(r"(?:prod(?:uction)?|stag(?:e|ing)|dev(?:elopment)?|testing|qa|uat|lab)(?:\.(?:ya?ml|json))?")
_SAMPLE = re.compile("sample|example|template|local")
_INVENTORY_SUFFIXES = (*YAML_SUFFIXES, ".json", ".ini", "")
_NOT_INVENTORIES = ("roles", "molecule", "tests", "test", "files", "templates", "tasks", "vars", *VARIABLE_DIRECTORIES)


class Location(NamedTuple):
    directory: Path  # It may hold `group_vars` and `host_vars`.
    sources: tuple[Path, ...]
    is_guess: bool  # It is a sample, or it stands above the playbook and `ansible.cfg` does not name it.


def locations(playbook_directory: Path, resolver: Resolver) -> list[Location]:
    files, config = resolver.files, resolver.config(playbook_directory)
    named = [path for path in config.inventory if files.is_file(path) or files.is_dir(path)]
    found = [
        Location(path, _any_sources(path, files), False)
        if files.is_dir(path)
        else Location(path.parent, (path,), False)
        for path in named
    ]
    for directory in resolver.upwards(playbook_directory):
        near = list(_near(directory, files, is_beside=directory == playbook_directory))
        found += (location for location in near if not any(_covers(other, location) for other in found))
        if near or directory == config.directory:
            break
    return found


def _covers(first: Location, second: Location) -> bool:
    return first.directory == second.directory and set(second.sources) <= set(first.sources)


def _near(directory: Path, files: Files, *, is_beside: bool) -> Iterator[Location]:
    named = [*inventory_files(directory, files), *filter(files.is_file, files.children_named(directory, _ENVIRONMENT))]
    sources = tuple(path for path in named if _may_be_inventory(path, files))
    if sources or (not is_beside and _has_variables(directory, files)):
        yield from _each(directory, sources, is_guess=not is_beside)
    for child in files.children(directory) if is_beside else files.children_named(directory, _INVENTORY_DIRECTORY):
        # To ask whether it is a directory would make `--changed` take all that is in it for an input.
        if child.name in _NOT_INVENTORIES or child.name.startswith("."):
            continue
        if _INVENTORY_DIRECTORY.fullmatch(child.name):
            for place in (child, *(each for each in files.children(child) if each.name not in _NOT_INVENTORIES)):
                if (sources := _any_sources(place, files)) or _has_variables(place, files):
                    yield from _each(place, sources, is_guess=not is_beside or bool(_SAMPLE.search(place.name)))
        elif is_beside and _has_variables(child, files) and (sources := tuple(inventory_files(child, files))):
            yield from _each(child, sources, is_guess=bool(_SAMPLE.search(child.name)))


def _each(directory: Path, sources: tuple[Path, ...], *, is_guess: bool) -> Iterator[Location]:
    """Several files may be the parts of one inventory, or each be one for another environment."""
    yield Location(directory, sources, is_guess)
    if len(sources) > 1:
        yield from (Location(directory, (source,), is_guess) for source in sources)


def _has_variables(directory: Path, files: Files) -> bool:
    return any(files.is_dir(directory / name) for name in VARIABLE_DIRECTORIES)


def _any_sources(directory: Path, files: Files) -> tuple[Path, ...]:
    paths = (path for path in files.children(directory) if path.suffix in _INVENTORY_SUFFIXES and files.is_file(path))
    return tuple(path for path in paths if not path.name.startswith(".") and _may_be_inventory(path, files))


def _may_be_inventory(path: Path, files: Files) -> bool:
    if path.name in ("tox.ini", "setup.cfg", "pytest.ini", "mypy.ini", "README", "Makefile", "LICENSE"):
        return False
    if path.suffix not in (*YAML_SUFFIXES, ".json"):
        return True
    groups = document(path, files)
    return isinstance(groups, dict) and any(
        isinstance(group, dict) and not group.keys().isdisjoint(("hosts", "children", "vars"))
        for group in groups.values()
    )
