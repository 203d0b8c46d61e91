"""A `$ref` can fan out as a YAML alias can, and the validator then never returns."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from hookcheck.syntax.data import listed

_ON_THE_SAME_VALUE = ("allOf", "anyOf", "oneOf", "not", "if", "then", "else")


def most_checks(document: object) -> int:
    """The most subschemas that one value may be checked against. Raises `RecursionError` for a very long chain."""
    schemas = list(_objects(document))
    names = {schema[key]: schema for schema in schemas for key in ("$id", "id") if isinstance(schema.get(key), str)}
    names |= {f"#{schema['$anchor']}": schema for schema in schemas if "$anchor" in schema}
    counts: dict[int, int] = {}

    def checks(schema: object) -> int:
        if isinstance(schema, dict) and id(schema) not in counts:
            counts[id(schema)] = 1  # Ends a cycle.
            parts = [part for keyword in _ON_THE_SAME_VALUE for part in listed(schema.get(keyword))]
            if isinstance(reference := schema.get("$ref"), str):
                parts.append(names.get(reference) or _pointed_at(reference, document))
            counts[id(schema)] += sum(map(checks, parts))
        return counts.get(id(schema), 1)

    return max(map(checks, schemas), default=1)


def _objects(value: object) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict):
        yield value
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _objects(item)


def _pointed_at(reference: str, value: Any) -> object:
    try:
        for key in unquote(reference.partition("#")[2]).split("/")[1:]:
            value = value[int(key) if isinstance(value, list) else key.replace("~1", "/").replace("~0", "~")]
    except (LookupError, TypeError, ValueError):
        return None
    return value
