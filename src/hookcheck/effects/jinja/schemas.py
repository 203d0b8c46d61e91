"""The values that a JSON Schema accepts."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from hookcheck.effects.jinja.values import Deferred, Partial, Sample, Undefined, Unknown
from hookcheck.model.holes import Hole
from hookcheck.syntax.data import listed
from hookcheck.syntax.references import referred

if TYPE_CHECKING:
    from hookcheck.effects.jinja.evaluator import Evaluator

_Schema = dict[str, Any]
_MOST_PARTS = 200


@dataclass(frozen=True, slots=True, eq=False)
class Shape(Deferred):
    """A value that one of `schemas` describes."""

    name: str
    schemas: tuple[object, ...]
    root: object
    optional: bool = False
    is_needed: bool = False  # It is the item of a list that may not be empty.
    # Kept, as listing every property for each use of one takes quadratic time.
    _choices: list[object] = field(default_factory=list, init=False, repr=False)

    def force(self, evaluator: Evaluator) -> object:
        if not self._choices:
            self._choices.extend(self._options(list(self._parts())))
            if self.optional:
                self._choices.append(Undefined(self.name, optional=True))
        return evaluator.world.choose(("shape", self.name), self._choices)

    def _options(self, parts: list[tuple[_Schema, bool]]) -> list[object]:
        schemas = [schema for schema, _ in parts]
        types = {kind for schema in schemas for kind in listed(schema.get("type")) if isinstance(kind, str)}
        options: list[object] = []
        for schema in schemas:
            options += [schema["const"]] if "const" in schema else listed(schema.get("enum"))
        if options and (
            any(binding and _is_closed(schema) for schema, binding in parts)
            or all(_is_closed(schema) for schema, binding in parts if not binding and "type" in schema)
        ):
            return options
        if "object" in types or any("properties" in schema for schema in schemas):
            options.append(self._mapping(parts))
        if "array" in types:
            items = tuple(item for schema in schemas for item in listed(schema.get("items")))
            is_needed = any(schema.get("minItems") for schema in schemas)
            options.append(Sample([Shape(f"{self.name}.item", items, self.root, is_needed=is_needed)]))
        if "boolean" in types:
            options += [True, False]
        if not options or types & {"string", "number", "integer"}:
            options.append(Unknown(Hole.UNKNOWN.named(self.name)))
        return options + [schema["default"] for schema in schemas if schema.get("default") and "boolean" not in types]

    def _mapping(self, parts: list[tuple[_Schema, bool]]) -> Partial:
        required = [name for schema, binding in parts if binding for name in listed(schema.get("required"))]
        described: dict[str, tuple[object, ...]] = {}
        others: list[object] = []
        for schema, _ in parts:
            for name, child in _table(schema, "properties").items():
                described[name] = (*described.get(name, ()), child)
            others += [*_table(schema, "patternProperties").values(), schema.get("additionalProperties")]
        known = {
            name: Shape(f"{self.name}.{name}", children, self.root, name not in required)
            for name, children in described.items()
        }
        rest = tuple(schema for schema in others if isinstance(schema, dict))
        if rest:
            return Partial(known, Shape(f"{self.name}.entry", rest, self.root, optional=True))
        return Partial(known, Unknown(Hole.UNKNOWN.named(self.name)))

    def _parts(self) -> Iterator[tuple[_Schema, bool]]:
        """Each subschema that may describe the value, and whether it always does."""
        pending = [(schema, len(self.schemas) == 1) for schema in self.schemas]
        for _ in range(_MOST_PARTS):
            if not pending:
                return
            schema, binding = pending.pop(0)
            if isinstance(schema, dict):
                yield schema, binding
                parts = (referred(schema, self.root), *listed(schema.get("allOf")))
                pending += [(part, binding) for part in parts if part]
                choices = [part for key in ("anyOf", "oneOf", "then", "else") for part in listed(schema.get(key))]
                pending += [(part, False) for part in (*choices, *_table(schema, "dependencies").values())]


def _is_closed(schema: _Schema) -> bool:
    return "enum" in schema or "const" in schema


def _table(schema: _Schema, key: str) -> _Schema:
    table = schema.get(key)
    return table if isinstance(table, dict) else {}
