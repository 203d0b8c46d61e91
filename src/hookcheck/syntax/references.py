"""Follows the `$ref` of a JSON Schema, inside its own document only."""

from collections.abc import Mapping
from typing import Any, NoReturn
from urllib.parse import unquote


def referred(schema: Mapping[str, object], root: object) -> object:
    """The part of `root` that the schema's `$ref` points at. None if it has none, or one that is no local pointer."""
    reference = schema.get("$ref")
    if isinstance(reference, str) and (reference == "#" or reference.startswith("#/")):
        return pointed_at(reference, root)
    return None


def pointed_at(reference: str, value: Any) -> object:
    """What the JSON Pointer after the `#` names. None if there is no such place."""
    try:
        for key in unquote(reference.partition("#")[2]).split("/")[1:]:
            value = value[int(key) if isinstance(value, list) else key.replace("~1", "/").replace("~0", "~")]
    except (LookupError, TypeError, ValueError):
        return None
    return value


def refuse_to_fetch(uri: str) -> NoReturn:
    """The `retriever` of every validator, which would otherwise read the network and any file."""
    raise ValueError("references to other documents are not followed")
