"""What the playbook reads, against what the platform gives it and the schema allows."""

from dataclasses import dataclass

from hookcheck.api import Inspection, Read
from hookcheck.formats.day2.shapes import ValueShape
from hookcheck_rules.day2.modules import module_of, outline_of

VALUES = "values"
_ANSIBLE_PREFIXES = ("ansible_", "inventory_", "role_", "template_", "playbook_", "discovered_", "getent_", "facter_")
_ANSIBLE_NAMES = {"hostvars", "groups", "group_names", "play_hosts", "vars", "environment", "item"} | {
    *("services", "packages", "gather_subset", "module_setup")  # Facts that have no prefix.
}


@dataclass(frozen=True, slots=True)
class SchemaKey:
    """One step of a read below `values`."""

    read: Read
    depth: int  # How many parts of the read lead to it, itself included.
    holder: ValueShape

    @property
    def name(self) -> str:
        return self.read.path[self.depth - 1]

    @property
    def dotted(self) -> str:
        return ".".join(self.read.path[: self.depth])

    @property
    def is_guarded(self) -> bool:
        return self.read.assured >= self.depth


@dataclass(frozen=True, slots=True)
class Values:
    shape: ValueShape | None
    reads: tuple[Read, ...]
    undefined: tuple[Read, ...]  # Of variables other than `values`, which neither Ansible nor the playbook defines.
    undeclared: tuple[SchemaKey, ...]
    unguarded: tuple[SchemaKey, ...]


def values_of(inspection: Inspection) -> Values:
    """For `inspection.shared`. Each faulty key is listed once, where it is first read."""
    module, outline = module_of(inspection), outline_of(inspection)
    shape = ValueShape.of(module.schema, [(module.schema, True)]) if module and module.schema is not None else None
    reads, defined = tuple(outline.reads()) if module else (), outline.defined
    undefined: list[Read] = []
    undeclared: dict[str, SchemaKey] = {}
    unguarded: dict[str, SchemaKey] = {}
    for read in (read for read in reads if read.name not in defined):
        if read.name != VALUES:
            if read.name not in _ANSIBLE_NAMES and not read.name.startswith(_ANSIBLE_PREFIXES):
                undefined.append(read)
        elif shape and (key := _first_doubtful(read, shape)):
            if key.holder.has(key.name):
                unguarded.setdefault(key.dotted, key)
            elif not key.holder.is_free_form:
                undeclared.setdefault(key.dotted, key)
    return Values(shape, reads, tuple(undefined), tuple(undeclared.values()), tuple(unguarded.values()))


def _first_doubtful(read: Read, shape: ValueShape) -> SchemaKey | None:
    """The first key on the way that is not declared, or that may be absent where the read needs it."""
    for depth, name in enumerate(read.path[1:], 2):
        key = SchemaKey(read, depth, shape)
        is_there = shape.requires(name) or (read.conditional and shape.may_require(name))
        if not shape.has(name) or not (key.is_guarded or is_there or read.printed):
            return key
        shape = shape.child(name)
    return None
