"""Every value that the inventories near some Ansible code give each variable, whichever host gets it."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from hookcheck.effects.inventory.discovery import locations
from hookcheck.effects.inventory.hosts import Inventory, Layer
from hookcheck.effects.resolver import Resolver, playbook_directory_for
from hookcheck.model.bundle import Playbook, Role, TaskFile
from hookcheck.syntax.data import ParseError
from hookcheck.syntax.files import Files


def inventory_values(code: Iterable[Playbook | TaskFile | Role], files: Files) -> list[Mapping[object, list[object]]]:
    """By the variable's name, for each directory that the code may be run from."""
    return [files.remembered(_values_near, directory) for directory in dict.fromkeys(map(_home, code))]


def _values_near(files: Files, directory: Path) -> dict[object, list[object]]:
    def load(paths: list[Path]) -> Layer:
        merged: dict[object, object] = {}
        for path in paths:
            with suppress(ParseError):  # The analysis reports it.
                merged |= layer if isinstance(layer := files.yaml(path), dict) else {}
        return merged

    found: dict[object, list[object]] = {}
    for location in locations(directory, Resolver(files)):
        for name, owners in Inventory(location, directory, files, load).owners.items():
            found.setdefault(name, []).extend(value for _, _, value in owners)
    return found


def _home(code: Playbook | TaskFile | Role) -> Path:
    if isinstance(code, Role):
        return playbook_directory_for(code.path)
    return code.inventory if isinstance(code, TaskFile) and code.inventory else code.path.parent
