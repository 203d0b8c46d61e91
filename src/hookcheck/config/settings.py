"""The keys that a format adds to the `[[case]]` and `[[bundle]]` tables."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from hookcheck.model.settings import Case, Declaration
from hookcheck.syntax.files import normal


@dataclass(frozen=True, slots=True)
class Setting:
    name: str
    schema: Mapping[str, object]  # A JSON Schema. Its `description` is the remedy for a value that it refuses.
    default: object = None
    holds_paths: bool = False  # Each string in the value names a file or a directory, relative to the configuration.

    def of(self, table: Case | Declaration | None) -> Any:
        """Its value in this table, or else the default. Paths are absolute."""
        if table is None or self.name not in table.settings:
            return self.default
        value = table.settings[self.name]
        return _with_strings(value, lambda name: normal(table.directory / name)) if self.holds_paths else value


@dataclass(frozen=True, slots=True)
class Settings:
    case: tuple[Setting, ...] = ()
    bundle: tuple[Setting, ...] = ()  # With any of these, a `[[bundle]]` may name the format.


def written_paths(settings: tuple[Setting, ...], table: Case | Declaration) -> list[str]:
    """The paths that these settings hold in a table, relative to its `directory`."""
    names: list[str] = []
    for setting in settings:
        if setting.holds_paths:
            _with_strings(table.settings.get(setting.name), names.append)
    return names


def _with_strings(value: object, convert: Callable[[str], object]) -> object:
    if isinstance(value, Mapping):
        return {key: _with_strings(item, convert) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_strings(item, convert) for item in value]
    return convert(value) if isinstance(value, str) else value
