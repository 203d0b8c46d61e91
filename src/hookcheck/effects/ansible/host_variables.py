"""What the inventories of a project give the hosts of one play."""

import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from hookcheck.effects.ansible.deferred import UNSET
from hookcheck.effects.ansible.layers import Layer, combined, laid_over
from hookcheck.effects.inventory.discovery import Location, locations
from hookcheck.effects.inventory.hosts import LOCAL, Host, Inventory
from hookcheck.effects.jinja.values import OneOf, unknown
from hookcheck.effects.record import Record, Site
from hookcheck.effects.resolver import Resolver
from hookcheck.effects.worlds import Choice
from hookcheck.model.finding import Problem
from hookcheck.syntax.data import ParseError
from hookcheck.syntax.files import Files
from hookcheck.syntax.refusals import ansible_refusals

Joined = frozenset[str]  # Patterns for the names of the groups that `add_host` or `group_by` have given hosts.


class HostVariables:
    def __init__(self, inventories: Sequence[Inventory], pattern: str, joined: Joined, *, merges: bool) -> None:
        self._merges = merges
        self._grown = {inventory: _grown(inventory, joined) for inventory in inventories}
        self._selections = [(each, _selected(each, pattern, self._grown[each])) for each in inventories]
        self._is_closed = pattern == "all" or pattern in LOCAL
        self._definitions: dict[str, object] = {}

    def definition(self, name: str) -> object:
        """The value as it is written, `UNSET`, or one of several by host."""
        if name not in self._definitions:
            self._definitions[name] = self._define(name)
        return self._definitions[name]

    def _define(self, name: str) -> object:
        if not any(name in inventory.owners for inventory, _ in self._selections):
            return UNSET
        values: dict[str, object] = {}
        holders: dict[str, set[Host]] = {}
        for host, value in self._by_host(name):
            values.setdefault(key := repr(value), value)
            holders.setdefault(key, set()).add(host)
        if len(values) <= 1:
            return next(iter(values.values()), UNSET)
        choice = Choice(self, tuple(map(frozenset, holders.values())))
        return OneOf(tuple((value, ()) for value in values.values()), choice)

    def _by_host(self, name: str) -> Iterator[tuple[Host, object]]:
        for inventory, selected in self._selections:
            common = self._value(inventory.anyone, name)
            grown = self._grown[inventory] - {"all"}
            owners = inventory.owners.get(name, ())
            by_joining = [value for is_group, owner, value in owners if is_group and owner in grown]
            for host in selected:
                value = self._value(host, name)
                yield host, value
                yield from ((host, laid_over(other, value, merges=self._merges)) for other in by_joining)
                if value is common and not self._is_closed:
                    yield from ((host, other) for other in self._by_unlisted_membership(inventory, name, common))

    def _by_unlisted_membership(self, inventory: Inventory, name: str, common: object) -> Iterator[object]:
        """A host may also be in a group, or be a host, that has variables but that no inventory places."""
        for is_group, value in inventory.unplaced(name):
            # With no inventory at all, nothing suggests that the groups overlap, unless the play needs the value.
            is_far_fetched = is_group and not inventory.location.sources and common is not UNSET
            yield unknown(name) if is_far_fetched and value != common else value

    def _value(self, host: Host, name: str) -> object:
        value: object = UNSET
        for layer in host.layers:
            if name in layer:
                value = laid_over(value, layer[name], merges=self._merges)
        return value


class AnotherHost:
    """One of the same hosts, which a world picks apart from the play's own."""

    def __init__(self, hosts: "HostVariables | AnotherHost") -> None:
        self._hosts = hosts
        self._definitions: dict[str, object] = {}

    def definition(self, name: str) -> object:
        if name not in self._definitions:
            value = self._hosts.definition(name)
            if isinstance(value, OneOf):
                value = OneOf(value.options, Choice(self, value.choice.holders))
            self._definitions[name] = value
        return self._definitions[name]


def _grown(inventory: Inventory, joined: Joined) -> set[str]:
    """The groups that may have more hosts than the inventory gives them."""
    if not joined:
        return set()
    named = (group for group in inventory.groups if any(fnmatchcase(group, each) for each in joined))
    return inventory.with_ancestors([*named, *joined])


def _selected(inventory: Inventory, pattern: str, grown: set[str]) -> list[Host]:
    selected = inventory.matching(pattern)
    terms = [term.strip("!& ") for term in re.split("[,:[]", pattern) if term.strip("!& ") not in LOCAL]
    has_new_hosts = any(fnmatchcase(group, term) or fnmatchcase(term, group) for group in grown for term in terms)
    if selected is not None and not has_new_hosts:
        return selected
    return [*(selected or ()), *(inventory.matching("all") or ()), *([inventory.anyone] if grown else ())]


def inventories_for(directory: Path, record: Record, site: Site) -> list[Inventory]:
    inventories, problems = record.files.remembered(_inventories, directory)
    record.refused(problems, site)
    return inventories


def host_variables(directory: Path, pattern: str, joined: Joined, files: Files) -> HostVariables:
    return files.remembered(_selection, (directory, pattern, joined))


def _selection(files: Files, hosts: tuple[Path, str, Joined]) -> HostVariables:
    directory, pattern, joined = hosts
    merges = Resolver(files).config(directory).merges_mappings
    return HostVariables(files.remembered(_inventories, directory)[0], pattern, joined, merges=merges)


def _inventories(files: Files, directory: Path) -> tuple[list[Inventory], list[Problem]]:
    """Those of a playbook's directory, and the faults in their files."""
    resolver = Resolver(files)
    problems: list[Problem] = []

    def load(paths: list[Path]) -> Layer:
        layers = []
        for path in paths:
            try:
                problems.extend(ansible_refusals(files.text(path)))
                layers.append(files.yaml(path))
            except ParseError as error:
                problems.append(error.as_problem())
        merges = resolver.config(directory).merges_mappings
        return combined([layer for layer in layers if isinstance(layer, dict)], merges=merges)

    found = locations(directory, resolver)
    if all(location.is_guess for location in found):  # The deployer's own inventory is as likely.
        found.append(Location(directory, (), is_guess=False))
    return [Inventory(location, directory, files, load) for location in found], problems
