"""The configuration's JSON Schema: `schema.json`, with the keys that the formats add."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from hookcheck.config.settings import Settings
from hookcheck.model.errors import PluginError

SCHEMA_COPY = ".hookcheck.schema.json"  # For editors, beside the configuration.


def schema_for(formats: Mapping[str, Settings]) -> dict[str, Any]:
    """`formats` has the settings of each format, by its id."""
    schema: dict[str, Any] = json.loads(Path(__file__).with_name("schema.json").read_text(encoding="utf-8"))
    for table in ("case", "bundle"):
        keys = keys_of(schema, table)
        for name, settings in formats.items():
            for setting in getattr(settings, table):
                if setting.name in keys:
                    cause = f"format {name} defines the [[{table}]] key `{setting.name}` again."
                    raise PluginError(cause, "Give it another name.")
                keys[setting.name] = dict(setting.schema)
    if declarable := sorted(name for name, settings in formats.items() if settings.bundle):
        choices = ", ".join(f"`{name}`" for name in declarable)
        keys_of(schema, "bundle")["format"] = {"description": f"Use one of {choices}.", "enum": declarable}
    return schema


def schema_text(formats: Mapping[str, Settings]) -> str:
    return json.dumps(schema_for(formats), indent=2) + "\n"


def vet_settings(settings: Settings) -> None:
    """Raises `ValueError` for a setting whose schema is not one."""
    import jsonschema_rs  # Slow to load, and the built-in formats need no vetting.

    for setting in (*settings.case, *settings.bundle):
        jsonschema_rs.Draft7Validator(dict(setting.schema))


def keys_of(schema: dict[str, Any], table: str) -> dict[str, Any]:
    keys: dict[str, Any] = schema["properties"][table]["items"]["properties"]
    return keys
