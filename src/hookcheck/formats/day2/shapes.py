"""What a JSON Schema says about the keys of one object, through references and alternatives."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from hookcheck.syntax.data import Map, listed, mappings
from hookcheck.syntax.references import referred


@dataclass(frozen=True)
class ValueShape:
    root: Map
    parts: tuple[tuple[Map, bool], ...]  # Each schema that applies, and whether it always does.

    @classmethod
    def of(cls, root: Map, schemas: Iterable[tuple[object, bool]]) -> "ValueShape":
        parts: dict[tuple[int, bool], tuple[Map, bool]] = {}
        pending = list(schemas)
        while pending:
            schema, always = pending.pop()
            if not isinstance(schema, Map) or (id(schema), always) in parts:
                continue
            parts[id(schema), always] = (schema, always)
            pending += ((each, always) for each in (referred(schema, root), *listed(schema.get("allOf"))))
            pending += ((each, False) for key in ("anyOf", "oneOf", "then", "else") for each in listed(schema.get(key)))
            pending += ((each, False) for each in _mapping(schema, "dependencies").values())
        return cls(root, tuple(parts.values()))

    @cached_property
    def declared(self) -> dict[str, Map]:
        """Each key, with the `properties` that holds it."""
        holders = mappings([schema.get("properties") for schema, _ in self.parts])
        return {str(key): holder for holder in holders for key in holder}

    @property
    def is_closed(self) -> bool:
        return any(always and schema.get("additionalProperties") is False for schema, always in self.parts)

    @property
    def is_free_form(self) -> bool:
        typed = any(isinstance(schema.get("additionalProperties"), Map) for schema, _ in self.parts)
        return not self.is_closed and (typed or not self.declared)

    def has(self, key: str) -> bool:
        patterns = (pattern for schema, _ in self.parts for pattern in _mapping(schema, "patternProperties"))
        return key in self.declared or any(_matches(str(pattern), key) for pattern in patterns)

    def requires(self, key: str) -> bool:
        return any(always and key in listed(schema.get("required")) for schema, always in self.parts)

    def may_require(self, key: str) -> bool:
        return any(
            key in listed(names)
            for schema, _ in self.parts
            for names in (schema.get("required"), *_mapping(schema, "dependencies").values())
        )

    def child(self, key: str) -> "ValueShape":
        return ValueShape.of(
            self.root, ((_mapping(each, "properties").get(key), always) for each, always in self.parts)
        )


def _mapping(schema: Map, key: str) -> dict[object, object]:
    value = schema.get(key)
    return value if isinstance(value, dict) else {}


def _matches(pattern: str, key: str) -> bool:
    import jsonschema_rs  # Its engine is the validator's, and bounds its backtracking.

    try:
        return jsonschema_rs.is_valid({"pattern": "".join(pattern)}, "".join(key))
    except ValueError:
        return True
