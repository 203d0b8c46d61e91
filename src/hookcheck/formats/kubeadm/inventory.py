"""The variables that an inventory directory sets, in its inventory files, `group_vars` and `host_vars`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from hookcheck.effects.inventory.sources import (
    INVENTORY_NAME,
    VARIABLE_DIRECTORIES,
    InventorySources,
    document,
    inventory_files,
    variable_files,
)
from hookcheck.model.source import Span
from hookcheck.syntax.data import Map, ParseError
from hookcheck.syntax.files import Files, as_on_linux, normal

DEFAULT_ROOT = "kubeadm.plugins.d"
ROOT_VARIABLE = "kubeadm_plugins_dir"
_INVENTORY_DIR = re.compile(r"\{\{\s*inventory_dir\s*\}\}")


@dataclass(frozen=True, slots=True)
class InventoryVariable:
    name: str
    value: object
    span: Span
    owner: str  # The group or the host.


@dataclass(frozen=True, slots=True)
class KubeadmInventory:
    directory: Path
    sources: tuple[Path, ...]  # The inventory files.
    settings: tuple[InventoryVariable, ...]

    @classmethod
    def read(cls, directory: Path, files: Files) -> Self:
        paths = tuple(inventory_files(directory, files))
        sources = InventorySources.read(paths, files)
        owned = [*sources.group_variables.items(), *sources.host_variables.items()]
        settings = [setting for owner, layers in owned for layer in layers for setting in _settings(layer, owner)]
        for kind in VARIABLE_DIRECTORIES:
            for owner, own_files in variable_files(directory / kind, files).items():
                settings += (setting for path in own_files for setting in _settings(document(path, files), owner))
        return cls(directory, paths, tuple(settings))

    def named(self, name: str) -> list[InventoryVariable]:
        return [setting for setting in self.settings if setting.name == name]

    def root_of(self, setting: InventoryVariable, files: Files) -> Path | None:
        """The directory that a `kubeadm_plugins_dir` means, if that can be told from the project."""
        if not isinstance(setting.value, str):
            return None
        value = _INVENTORY_DIR.sub(lambda _: as_on_linux(self.directory), setting.value)
        if "{{" in value or not value:
            return None
        root = normal(self.directory / value.replace("\0", "\\0"))  # The system takes no path with a NUL.
        return root if value != setting.value or files.is_dir(root) else None


def inventory_directory_of(path: Path) -> Path | None:
    """The inventory that a file would belong to, going by its name."""
    parts = path.parts
    for depth in (2, 3):
        if len(parts) > depth and parts[-depth] in VARIABLE_DIRECTORIES:
            return path.parents[depth - 1]
    return path.parent if INVENTORY_NAME.fullmatch(parts[-1]) else None


def mentions(path: Path, word: str, files: Files) -> bool:
    try:
        return word in files.text(path)
    except ParseError:
        return False


def _settings(variables: object, owner: str) -> Iterator[InventoryVariable]:
    if isinstance(variables, Map):
        yield from (
            InventoryVariable(str(name), value, variables.key_span(name), owner) for name, value in variables.items()
        )
