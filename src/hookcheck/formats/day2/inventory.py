"""The modules of the tree, which its objects are checked against."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from hookcheck.formats.day2.archives import SUFFIXES, open_package
from hookcheck.formats.day2.metadata import METADATA, Metadata, read_metadata
from hookcheck.hookspecs import Search
from hookcheck.kubernetes.objects import written_objects
from hookcheck.syntax.data import Map, ParseError, mappings
from hookcheck.syntax.files import Files


@dataclass(frozen=True, slots=True)
class Module:
    path: Path
    metadata: Metadata
    is_archive: bool


@dataclass(frozen=True, slots=True)
class ModuleIndex:
    modules: tuple[Module, ...] = ()
    entries: tuple[Map, ...] = ()  # Of every `HostOSConfigurationModules` object.

    def around(self, path: Path) -> list[Module]:
        """The nearest first, and an archive before its sources."""
        return sorted(
            self.modules, key=lambda each: (-sum(map(each.path.is_relative_to, path.parents)), not each.is_archive)
        )

    def find(self, name: str, version: str, *, near: Path) -> Metadata | None:
        candidates = (module.metadata for module in self.around(near))
        return next((each for each in candidates if (each.name, each.version) == (name, version)), None)


def take_inventory(search: Search, objects: Sequence[Path]) -> ModuleIndex:
    files = search.project.files
    modules = []
    # An object that is checked alone still names modules elsewhere in the tree.
    for path in sorted({*search.files, *_candidates(search.project.cwd)}):
        if path.name == METADATA and (metadata := read_metadata(path.parent, files)).playbook:
            modules.append(Module(path.parent, metadata, is_archive=False))
        elif path.name.endswith(SUFFIXES) and (package := open_package(path, files)) and package.is_readable:
            modules.append(Module(path, read_metadata(path, files), is_archive=True))
    return ModuleIndex(tuple(modules), tuple(entry for path in objects for entry in _entries(path, files)))


def _candidates(root: Path) -> Iterator[Path]:
    for directory, inner, names in os.walk(root):
        inner[:] = [name for name in inner if name[0] != "." and name not in ("node_modules", "site-packages")]
        yield from (Path(directory, name) for name in names if name == METADATA or name.endswith(SUFFIXES))


def _entries(path: Path, files: Files) -> Iterator[Map]:
    try:
        documents = files.documents(path)
    except ParseError:
        return
    for document in written_objects(documents):
        if document.get("kind") == "HostOSConfigurationModules" and isinstance(document.get("spec"), Map):
            yield from mappings(document["spec"].get("modules"))
