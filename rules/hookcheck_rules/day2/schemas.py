"""The parts of a module's schema."""

from collections.abc import Iterator

from hookcheck.api import Map, listed, mappings

APPLICATORS = ("allOf", "anyOf", "oneOf", "not", "if", "then", "else")


def subschemas(root: Map) -> Iterator[Map]:
    """`root`, and every schema that is written inside it."""
    pending = [root]
    while pending:
        schema = pending.pop()
        yield schema
        for named in mappings([schema.get(key) for key in ("properties", "patternProperties", "definitions", "$defs")]):
            pending += mappings(list(named.values()))
        for key in (*APPLICATORS, "items", "additionalProperties", "contains"):
            pending += mappings(listed(schema.get(key)))
