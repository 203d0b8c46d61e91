"""What a JSON Schema surely says about one value. What it may say, as under `if`, is left out."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from hookcheck.api import dig, listed

_MOST_DEPTH = 8


@dataclass(frozen=True)
class SchemaPart:
    root: object
    written: tuple[object, ...]
    depth: int = 0  # Of alternatives, which may refer to themselves.

    @cached_property
    def _binding(self) -> list[dict[str, Any]]:
        found: dict[int, dict[str, Any]] = {}
        pending = list(self.written)
        while pending:
            schema = pending.pop()
            if isinstance(schema, dict) and id(schema) not in found:
                found[id(schema)] = schema
                pending += listed(schema.get("allOf"))
                if str(schema.get("$ref")).startswith("#/"):
                    pending.append(dig(self.root, *schema["$ref"].split("/")[1:]))
        return list(found.values())

    def _alternatives(self) -> list[list["SchemaPart"]]:
        groups = (listed(schema.get(key)) for schema in self._binding for key in ("anyOf", "oneOf"))
        if self.depth >= _MOST_DEPTH:
            return []
        return [[SchemaPart(self.root, (each,), self.depth + 4) for each in group] for group in groups if group]

    def child(self, key: str) -> "SchemaPart":
        return SchemaPart(self.root, tuple(dig(schema, "properties", key) for schema in self._binding))

    def item(self) -> "SchemaPart":
        return SchemaPart(self.root, tuple(schema.get("items") for schema in self._binding))

    @property
    def choices(self) -> tuple[object, ...]:
        """Empty if they are not listed."""
        for schema in self._binding:
            if "const" in schema or "enum" in schema:
                return (schema["const"],) if "const" in schema else tuple(listed(schema["enum"]))
        for group in self._alternatives():
            if all(choices := [each.choices for each in group]):
                return tuple(choice for each in choices for choice in each)
        return ()

    @property
    def types(self) -> frozenset[str]:
        """Empty if it may have any."""
        for schema in self._binding:
            if names := listed(schema.get("type")):
                return frozenset("number" if name == "integer" else str(name) for name in names)
        for group in self._alternatives():
            if all(types := [each.types for each in group]):
                return frozenset[str]().union(*types)
        return frozenset()

    @property
    def defaults(self) -> tuple[object, ...]:
        return tuple(schema["default"] for schema in self._binding if "default" in schema)

    @property
    def bounds(self) -> tuple[float, float]:
        """Both count as allowed."""
        lows, highs = [float("-inf")], [float("inf")]
        for schema in self._binding:
            step = int(schema.get("type") == "integer")
            for found, name, inward in ((lows, "Minimum", step), (highs, "Maximum", -step)):
                if type(schema.get(name.lower())) in (int, float):
                    found.append(schema[name.lower()])
                if type(bound := schema.get(f"exclusive{name}")) is int:
                    found.append(bound + inward)
        return max(lows), min(highs)


def of_option(option: object, depth: int = 0) -> dict[str, Any]:
    """The choices of an option in a role's `argument_specs`, as a schema. Its type is left out, as Ansible converts."""
    if not isinstance(option, dict) or depth >= _MOST_DEPTH:
        return {}
    schema: dict[str, Any] = {}
    choices = listed(option.get("choices"))
    if choices and all(isinstance(choice, str) for choice in choices):
        schema["enum"] = choices
    if isinstance(inner := option.get("options"), dict):
        properties = {name: of_option(each, depth + 1) for name, each in inner.items()}
        if any(properties.values()):
            schema["properties"] = properties
    return {"type": "array", "items": schema} if schema and option.get("type") == "list" else schema
