"""Finds plugins roots: by their name, by the inventory's `kubeadm_plugins_dir`, or by a declaration."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from hookcheck.formats.kubeadm.inventory import (
    DEFAULT_ROOT,
    ROOT_VARIABLE,
    KubeadmInventory,
    inventory_directory_of,
    mentions,
)
from hookcheck.hookspecs import Claim, Search
from hookcheck.project import Project

MISSPELT_ROOT = re.compile(r"kubeadm[._-]?(?:plugins?|hooks?)[._-]d|kubeadm\.plugins?", re.IGNORECASE)
RETIRED_DIRECTORY = re.compile(r"kubeadm\.((?:pre|post|early)_\w+)\.d")


def find(search: Search) -> Iterator[Claim]:
    files = search.project.files
    # A root that is a link is offered as a file.
    places = {path if path.name == DEFAULT_ROOT else path.parent for path in search.files}
    places |= {parent for place in places for parent in place.parents}
    declared = search.project.config.declared("kubeadm")
    roots = {root for root in declared if root in places or root in search.files}
    roots |= {root for root in declared if root.parent in places and not os.path.lexists(root)}
    roots |= {place for place in places if place.name == DEFAULT_ROOT and (files.is_dir(place) or place.is_symlink())}

    setters = (path for path in search.files if inventory_directory_of(path) and mentions(path, ROOT_VARIABLE, files))
    for directory in filter(None, set(map(inventory_directory_of, setters))):
        inventory = KubeadmInventory.read(directory, files)
        for setting in inventory.named(ROOT_VARIABLE):
            if root := inventory.root_of(setting, files):
                roots.add(root)
            elif not isinstance(setting.value, str):
                roots.add(directory / DEFAULT_ROOT)

    read = roots | {Path(os.path.realpath(root)) for root in roots}
    strays = {place for place in places if is_stray(place) and not any(map(place.is_relative_to, read))}
    roots |= {stray.parent / DEFAULT_ROOT for stray in strays if all(root.parent != stray.parent for root in roots)}
    for root in sorted(roots):
        owns = (root, Path(os.path.realpath(root)), *(stray for stray in strays if stray.parent == root.parent))
        yield Claim(root, owns, tuple(sorted(path for path in search.named if path.is_relative_to(root))))


def is_stray(directory: Path) -> bool:
    """Whether this looks like a place for hooks, but is not one that upstream reads."""
    name = directory.name
    return name != DEFAULT_ROOT and bool(MISSPELT_ROOT.fullmatch(name) or RETIRED_DIRECTORY.fullmatch(name))


def inventory_of(root: Path, project: Project) -> KubeadmInventory:
    """The nearest inventory that names this root, or else the one beside it."""
    files = project.files
    above = [directory for directory in root.parents if files.is_dir(directory)]
    beside = (child for directory in above[:2] for child in files.children(directory))
    nested = [
        place for child in beside if child.name.startswith("inventor") for place in (child, *files.children(child))
    ]
    for directory in (*above, *nested):
        inventory = KubeadmInventory.read(directory, files)
        if any(inventory.root_of(setting, files) == root for setting in inventory.named(ROOT_VARIABLE)):
            return inventory
    return KubeadmInventory.read(root.parent, files)
