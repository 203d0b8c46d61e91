"""Finds day-2 modules, their archives and their objects. Many other tools have a `metadata.yaml` too."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from hookcheck.formats.day2.archives import SUFFIXES, Package, open_package
from hookcheck.formats.day2.inventory import ModuleIndex, take_inventory
from hookcheck.formats.day2.metadata import METADATA, metadata_file
from hookcheck.hookspecs import Claim, Search
from hookcheck.kubernetes.objects import written_objects
from hookcheck.loading.content import Content, content_of
from hookcheck.syntax.data import ParseError
from hookcheck.syntax.files import YAML_SUFFIXES, Files

_OWN_FIELDS = ("playbook", "valuesJsonSchema", "supportedDistributions")
_KINDS = ("HostOSConfiguration", "HostOSConfigurationModules", "HostOSConfigurationModule")
# For files that do not parse.
_OWN_FIELD_LINE = re.compile(rf"""(?:^|[{{,])[ \t]*["']?(?:{"|".join(_OWN_FIELDS)})\b""", re.MULTILINE)
_KIND_ENTRY = re.compile(r"""\bkind["']?\s*:\s*["']?HostOSConfiguration(?:Modules?)?(?:List)?\b""")


@dataclass(frozen=True, slots=True)
class ArchiveClaim(Claim):
    package: Package | None = None


@dataclass(frozen=True, slots=True)
class ObjectsClaim(Claim):
    inventory: ModuleIndex = field(default_factory=ModuleIndex)


def find(search: Search) -> Iterator[Claim]:
    files = search.project.files

    @cache
    def module_around(directory: Path) -> Path | None:
        if _is_module(directory, files):
            return directory
        return None if directory.parent == directory else module_around(directory.parent)

    modules: dict[Path, list[Path]] = {}
    objects = []
    for path in search.files:
        if path.suffix in (*YAML_SUFFIXES, ".json") and _holds_objects(path, files):
            objects.append(path)
        elif module := module_around(path.parent):
            named = modules.setdefault(module, [])
            if path in search.named:
                named.append(path)
        elif path.name.endswith(SUFFIXES) and (package := open_package(path, files)):
            yield ArchiveClaim(path, (path,), package=package)
    for module, named in modules.items():
        yield Claim(module, (module,), tuple(named))
    if objects:
        inventory = take_inventory(search, objects)
        yield from (ObjectsClaim(path, (path,), inventory=inventory) for path in objects)


def _holds_objects(path: Path, files: Files) -> bool:
    text = ""
    try:
        text = files.glance(path)
        objects = written_objects(files.documents(path)) if "HostOSConfiguration" in text else ()
        return any(each.get("kind") in _KINDS for each in objects)
    except ParseError:
        return bool(_KIND_ENTRY.search(text)) and "{{" not in text  # A template is YAML only once it is rendered.


def _is_module(directory: Path, files: Files) -> bool:
    if not (path := metadata_file(directory, files)):
        return False
    text = ""
    try:
        text = files.text(path)
        fields = files.yaml(path)
    except ParseError:
        return bool(_OWN_FIELD_LINE.search(text)) or (path.name == METADATA and _has_playbook(directory, files))
    if path.name != METADATA:
        return isinstance(fields, dict) and "apiVersion" not in fields and {"name", "playbook"} <= fields.keys()
    if not isinstance(fields, dict):
        return _has_playbook(directory, files)
    if "apiVersion" in fields:
        return False
    if any(field in fields for field in _OWN_FIELDS):
        return True
    return "name" in fields and "version" in fields and _has_playbook(directory, files)


def _has_playbook(directory: Path, files: Files) -> bool:
    return any(content_of(path, files) is Content.PLAYBOOK for path in files.children(directory))
