"""The hosts that a play may run on, each with its variables in Ansible's order of precedence."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path
from typing import Any

from hookcheck.effects.inventory.discovery import Location
from hookcheck.effects.inventory.sources import InventorySources, variable_files
from hookcheck.model import limits
from hookcheck.syntax.files import Files

Layer = Mapping[Any, Any]
Loader = Callable[[list[Path]], Layer]
LOCAL = ("localhost", "127.0.0.1")
_PLAIN_TERM = re.compile(r"[\w.*?-]+")


class Overlap(Enum):
    """How many of one play's hosts another play has run on."""

    ALL = auto()
    SOME = auto()  # Or it is not known.
    NONE = auto()


@dataclass(frozen=True, slots=True, eq=False)
class Host:
    name: str  # Empty for one that stands for the members of a group that the tree does not list.
    groups: frozenset[str]
    layers: tuple[Layer, ...]  # From the highest precedence to the lowest.


class Inventory:
    """One inventory, together with the `group_vars` and `host_vars` beside the playbook."""

    def __init__(self, location: Location, playbook_directory: Path, files: Files, load: Loader) -> None:
        self.location = location
        self._sources = sources = InventorySources.read(location.sources, files)
        homes = dict.fromkeys((location.directory, playbook_directory))

        def variables(kind: str) -> list[dict[str, Layer]]:
            owned = (variable_files(home / kind, files) for home in homes)
            return [{owner: load(paths) for owner, paths in each.items()} for each in owned]

        self._group_files, self._host_files = variables("group_vars"), variables("host_vars")
        self._own_groups: dict[str, set[str]] = defaultdict(set)
        for group, members in sources.members.items():
            for name in members:
                self._own_groups[name].add(group)

    @cached_property
    def listed(self) -> list[Host]:
        return [self.host(name, groups) for name, groups in sorted(self._own_groups.items())]

    @cached_property
    def groups(self) -> set[str]:
        return {*self._sources.members, *(group for each in self._group_files for group in each)}

    @cached_property
    def unlisted_groups(self) -> set[str]:
        """Groups with no hosts. `group_by`, `add_host` or an inventory outside the tree may give them some."""
        filled = {group for host in self.listed for group in host.groups} | {"all"}
        return self.groups - filled

    @cached_property
    def unlisted_hosts(self) -> set[str]:
        return {name for each in self._host_files for name in each} - self._own_groups.keys()

    @cached_property
    def anyone(self) -> Host:
        return self.host("", ())

    @cached_property
    def owners(self) -> dict[object, list[tuple[bool, str, object]]]:
        """For each variable: whether a group or a host sets it, which one, and to what."""
        inline = ((True, self._sources.group_variables), (False, self._sources.host_variables))
        in_files = ((True, self._group_files), (False, self._host_files))
        layers = [
            *((is_group, owner, layer) for is_group, each in inline for owner in each for layer in each[owner]),
            *((is_group, *entry) for is_group, homes in in_files for each in homes for entry in each.items()),
        ]
        found: dict[object, list[tuple[bool, str, object]]] = {}
        for is_group, owner, layer in layers:
            for name, value in layer.items():
                found.setdefault(name, []).append((is_group, owner, value))
        return found

    def unplaced(self, name: str) -> list[tuple[bool, object]]:
        """What the unlisted groups and hosts set `name` to, each with whether it is a group."""
        return [
            (is_group, value)
            for is_group, owner, value in self.owners.get(name, ())
            if owner in (self.unlisted_groups if is_group else self.unlisted_hosts)
        ]

    @cached_property
    def _by_group(self) -> dict[str, list[Host]]:
        """Under each group and each host's own name, its hosts, or those that stand for them."""
        found: dict[str, list[Host]] = defaultdict(list)
        stand_ins = [self.host("", {group}) for group in sorted(self.unlisted_groups)]
        for host in (*self.listed, *stand_ins, *(self.host(name, set()) for name in sorted(self.unlisted_hosts))):
            for name in sorted({*host.groups, host.name} - {""}):
                found[name].append(host)
        return found

    def matching(self, pattern: str) -> list[Host] | None:
        """None if the pattern is of a kind that is not modelled."""
        terms = [term.strip() for term in re.split(r"[,:](?![^\[]*\])", pattern) if term.strip()]
        # A subscript picks some of a group, and which they are changes with the inventory.
        names = [re.sub(r"(?<=.)\[[-\d:]+\]$", "", term.lstrip("!&")) for term in terms]
        if not terms or not all(map(_PLAIN_TERM.fullmatch, names)):
            return None
        united = [name for term, name in zip(terms, names, strict=True) if term[0] not in "!&"] or ["all"]
        hosts = list(dict.fromkeys(host for name in united for host in self._named(name)))
        for term, name in zip(terms, names, strict=True):
            others = set(self._named(name)) if term[0] in "!&" else set()
            if term[0] == "&":
                hosts = [host for host in hosts if host in others or not host.name]
            elif term[0] == "!" and "[" not in term:
                hosts = [host for host in hosts if host not in others]
        return hosts

    def host(self, name: str, own_groups: Iterable[str]) -> Host:
        groups = self.with_ancestors(own_groups)
        ordered = sorted(groups - {"all"}, key=lambda group: (self._depth(group), self._priority(group), group))
        inline = self._sources.group_variables
        layers = [
            *inline.get("all", ()),
            *(layer for group in ordered for layer in inline.get(group, ())),
            *(each["all"] for each in self._group_files if "all" in each),
            *(each[group] for each in self._group_files for group in ordered if group in each),
            *self._sources.host_variables.get(name, ()),
            *(each[name] for each in self._host_files if name in each),
        ]
        return Host(name, frozenset(groups), tuple(filter(None, reversed(layers))))

    def _named(self, name: str) -> Iterator[Host]:
        if "*" in name or "?" in name:
            yield from (host for key, hosts in self._by_group.items() if fnmatchcase(key, name) for host in hosts)
        elif name in self._by_group:
            yield from self._by_group[name]
        if name not in self._by_group or (name == "all" and not self.listed):
            yield self._nobody_in(name)

    def _nobody_in(self, name: str) -> Host:
        return self.host(name, ()) if name in LOCAL else self.host("", {name})

    def with_ancestors(self, groups: Iterable[str]) -> set[str]:
        found, pending = {"all"}, list(groups)
        while pending:
            if (group := pending.pop()) not in found:
                found.add(group)
                pending += self._sources.parents.get(group, ())
        return found

    def _depth(self, group: str) -> int:
        """The length of its longest line of ancestors."""
        generation = {group}
        for depth in range(limits.NESTING):
            generation = {parent for each in generation for parent in self._sources.parents.get(each, ())} - {"all"}
            if not generation:
                return depth
        return limits.NESTING

    def _priority(self, group: str) -> int:
        given = (str(layer.get("ansible_group_priority")) for layer in self._sources.group_variables.get(group, ()))
        return next((int(value) for value in given if value.isdecimal() and len(value) < 10), 1)


def overlap(earlier: str, later: str, inventories: Iterable[Inventory]) -> Overlap:
    """How many of the hosts that the pattern `later` selects are also selected by `earlier`."""
    if earlier == later and "{{" not in later:
        return Overlap.ALL
    verdicts = {_overlap_in(inventory, earlier, later) for inventory in inventories}
    return verdicts.pop() if len(verdicts) == 1 else Overlap.SOME


def _overlap_in(inventory: Inventory, earlier: str, later: str) -> Overlap:
    if earlier == "all" and "local" not in later and "127." not in later and "{{" not in later:
        return Overlap.ALL
    first, second = inventory.matching(earlier), inventory.matching(later)
    if first is None or second is None or "[" in earlier + later:
        return Overlap.SOME
    listed = set(inventory.listed)
    if not listed.issuperset((*first, *second)):
        return Overlap.SOME
    if set(first).issuperset(second):
        return Overlap.ALL
    return Overlap.NONE if set(first).isdisjoint(second) else Overlap.SOME
