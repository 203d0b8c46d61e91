"""The keys of `config.json` that the agent drops, and what their authors meant."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hookcheck.api import Map, nearest
from hookcheck.formats.openfuyao.config import ENTRY_KEYS, TOP_KEYS, ScriptEntry
from hookcheck.formats.openfuyao.details import ScriptSet

_SYNONYMS = {"name": "scriptName", "script": "scriptName", "parameters": "params", "env": "params", "priority": "order"}


def key_meant(key: str, known: Sequence[str]) -> str | None:
    synonym = _SYNONYMS.get(key.lower())
    return synonym if synonym in known else nearest(key, known)


class UnknownKey(NamedTuple):
    fields: Map
    key: str
    meant: str | None

    @property
    def loses_scripts(self) -> bool:
        """Whether it stands for a key that says which scripts run, or how."""
        return self.meant in ("scripts", *ENTRY_KEYS)


def all_entries(scripts: ScriptSet) -> list[ScriptEntry]:
    return [entry for _, config in scripts.configs for entry in config.entries]


def unknown_keys(scripts: ScriptSet) -> Iterator[UnknownKey]:
    objects = [(config.top, list(TOP_KEYS)) for _, config in scripts.configs if config.top]
    objects += ((entry.fields, list(ENTRY_KEYS)) for entry in all_entries(scripts))
    for fields, known in objects:
        absent = [name for name in known if name not in fields]
        yield from (UnknownKey(fields, key, key_meant(key, absent)) for key in fields if key not in known)
