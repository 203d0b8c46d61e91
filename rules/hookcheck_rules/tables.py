"""What each release of Ansible accepts. `scripts/ansible-modules` makes the tables, and each is loaded on first use.

A release is ansible-core with the collections of one `ansible` package. A set of releases is a bit mask, with the
oldest in the lowest bit. A table's rows are collections and modules, and hold their facts by kind and then by mask.
"""

import json
from functools import cache
from pathlib import Path
from typing import Any

BUILTIN = "ansible.builtin"


def versions(project: str) -> list[str | None]:
    """Its version in each release. `project` is a collection, or the package `ansible`."""
    found: list[str | None] = _table("versions").get(project, [])
    return found


def is_detailed(collection: str) -> bool:
    """Whether the tables have more of it than the names of its modules."""
    return collection in _table("about")["detailed"]


@cache
def shipping(collection: str) -> int:
    return sum(1 << index for index, version in enumerate(versions(collection)) if version)


def each_of(releases: int) -> list[int]:
    return [1 << index for index in range(releases.bit_length()) if releases >> index & 1]


def newest(releases: int) -> int:
    return 1 << releases.bit_length() >> 1


def version_in(project: str, release: int) -> str:
    return versions(project)[release.bit_length() - 1] or ""


def release_with(core: str) -> int:
    return 1 << versions(BUILTIN).index(core)


@cache
def keywords(part: str) -> dict[str, int]:
    """Those of a `play`, `block`, `task`, `handler`, `include`, `import_playbook` or `loop_control`."""
    return _words(_table("keywords")["keywords"].get(part, {}))


@cache
def names(collection: str, kind: str) -> dict[str, int]:
    """The releases in which each `module`, `filter`, `test` or `lookup` resolves.

    A kind may start with `removed`, or with `external` for a redirect to a collection that the release lacks.
    """
    if not versions(collection):
        return {}
    table = _table(collection if is_detailed(collection) else "others")
    return _words(table.get(collection, {}).get(kind, {}))


def built_in_modules() -> list[str]:
    """Without the names that only redirect."""
    return [name for name in _table(BUILTIN) if name != BUILTIN]


def target(kind: str, full_name: str, release: int) -> str:
    """Where its redirects lead, as far as they stay in detailed collections."""
    collection, _, name = full_name.rpartition(".")
    for other, releases in _redirects(collection, kind).get(name, ()):
        if releases & release and other != full_name:
            return target(kind, other, release)
    return full_name


@cache
def facts(full_name: str, release: int) -> dict[str, list[list[str]]]:
    """What is known of a module's options, by kind. It is empty if any option may be right."""
    collection, _, module = full_name.rpartition(".")
    row = _table(collection).get(module, {}) if is_detailed(collection) else {}
    found: dict[str, list[list[str]]] = {}
    for kind, groups in row.items():
        for entries in (entries for mask, entries in groups.items() if int(mask, 16) & release):
            found.setdefault(kind, []).extend(map(str.split, entries.split()) if isinstance(entries, str) else entries)
    return found


def pairs(full_name: str, release: int, kind: str) -> dict[str, str]:
    """Each option's `alias`, `default` or `since`. The version that added the module has an empty key."""
    return {entry[0]: entry[1] for entry in facts(full_name, release).get(kind, ())}


@cache
def options(full_name: str, release: int) -> frozenset[str]:
    """With their aliases."""
    return frozenset(name for (name,) in facts(full_name, release).get("option", ()))


def depends_on_core(full_name: str, option: str) -> bool:
    """Whether it is an option of a built-in module in some release."""
    is_built_in = full_name.startswith(f"{BUILTIN}.")
    return is_built_in and any(option in options(full_name, release) for release in each_of(shipping(BUILTIN)))


@cache
def _redirects(collection: str, kind: str) -> dict[str, list[tuple[str, int]]]:
    found: dict[str, list[tuple[str, int]]] = {}
    for pair, releases in names(collection, f"redirected {kind}").items():
        name, _, other = pair.partition("=")
        found.setdefault(name, []).append((other, releases))
    return found


def _words(groups: dict[str, str]) -> dict[str, int]:
    return {name: releases for mask, words in groups.items() for releases in [int(mask, 16)] for name in words.split()}


@cache
def _table(name: str) -> Any:
    return json.loads(Path(__file__).with_name("_tables").joinpath(f"{name}.json").read_bytes())
