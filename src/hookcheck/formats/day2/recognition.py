"""Finds day-2 modules. Many other tools have a `metadata.yaml` too."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from hookcheck.formats.ansible.content import Content, content_of
from hookcheck.formats.day2.metadata import METADATA
from hookcheck.hookspecs import Claim, Search
from hookcheck.syntax.data import ParseError
from hookcheck.syntax.files import Files

_OWN_FIELDS = ("playbook", "valuesJsonSchema", "supportedDistributions")
_OWN_FIELD_LINE = re.compile(rf"""^[ \t]*["']?(?:{"|".join(_OWN_FIELDS)})\b""", re.MULTILINE)


def find(search: Search) -> Iterator[Claim]:
    @cache
    def module_around(directory: Path) -> Path | None:
        if _is_module(directory, search.project.files):
            return directory
        return None if directory.parent == directory else module_around(directory.parent)

    modules: dict[Path, list[Path]] = {}
    for path in search.files:
        if module := module_around(path.parent):
            named = modules.setdefault(module, [])
            if path in search.named:
                named.append(path)
    for module, named in modules.items():
        yield Claim(module, (module,), tuple(named))


def _is_module(directory: Path, files: Files) -> bool:
    path = directory / METADATA
    if not files.is_file(path):
        return False
    text = ""
    try:
        text = files.text(path)
        fields = files.yaml(path)
    except ParseError:
        return bool(_OWN_FIELD_LINE.search(text)) or _has_playbook(directory, files)
    if not isinstance(fields, dict):
        return _has_playbook(directory, files)
    if "apiVersion" in fields:
        return False
    if any(field in fields for field in _OWN_FIELDS):
        return True
    return "name" in fields and "version" in fields and _has_playbook(directory, files)


def _has_playbook(directory: Path, files: Files) -> bool:
    return any(content_of(path, files) is Content.PLAYBOOK for path in files.children(directory))
