"""Checks a configuration against its schema, which editors can use too."""

import json
from functools import reduce
from pathlib import Path
from typing import Any

import jsonschema_rs

from hookcheck.model.errors import UsageError, nearest

VERSION = 1
_TYPES = {
    "object": "a table",
    "array": "an array",
    "string": "a string",
    "boolean": "true or false",
    "integer": "an integer",
    "number": "a number",
}


def validate(table: Any, schema: Any, path: Path) -> None:
    version = table.get("version") if isinstance(table, dict) else None
    if isinstance(version, int) and version > VERSION:
        raise UsageError(
            f"{path} has version = {version}, but this hookcheck reads version {VERSION}.", "Upgrade hookcheck."
        )
    # TOML has dates, `inf` and `nan`, and JSON does not. As nulls, they pass only where any value does.
    instance = json.loads(json.dumps(table, default=lambda _: None), parse_constant=lambda _: None)
    errors = jsonschema_rs.Draft7Validator(schema).iter_errors(instance)
    # A misspelt key also shows as a missing one, and the misspelling is the better news.
    for error in sorted(errors, key=lambda error: error.schema_path[-1] != "additionalProperties"):
        raise _explained(error, schema, path)


def _explained(error: jsonschema_rs.ValidationError, schema: Any, path: Path) -> UsageError:
    broken = reduce(lambda node, key: node[key], error.schema_path[:-1], schema)
    where = "".join(f" #{key + 1}" if isinstance(key, int) else f".{key}" for key in error.instance_path)[1:]
    if error.schema_path[-1] == "additionalProperties" and isinstance(error.instance, dict):
        known = broken.get("properties", {})
        key = next(key for key in error.instance if key not in known)
        close = nearest(key, known)
        remedy = f"Did you mean `{close}`?" if close else f"The keys there are: {', '.join(known)}."
        return UsageError(f"{path}: unknown key `{key}`{f' in {where}' if where else ''}.", remedy)
    return UsageError(f"{path}: {where or 'top level'}: {_cause(error, broken)}.", broken.get("description", ""))


def _cause(error: jsonschema_rs.ValidationError, broken: Any) -> str:
    if error.schema_path[-1] == "anyOf":
        return "the entry is incomplete"
    if error.schema_path[-1] == "type":  # The validator's message quotes the value, which may be or hold a secret.
        wanted = broken["type"] if isinstance(broken["type"], list) else [broken["type"]]
        return f"must be {' or '.join(_TYPES[name] for name in wanted)}"
    return error.message
