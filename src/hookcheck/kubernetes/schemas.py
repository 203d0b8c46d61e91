"""Checks an object's fields and their types against an OpenAPI schema."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Any

import jsonschema_rs

from hookcheck.kubernetes.catalogue import catalogue
from hookcheck.kubernetes.objects import Fault, Object, Stray, Trail, dig, required, spelt
from hookcheck.model.errors import nearest
from hookcheck.model.holes import is_known
from hookcheck.syntax.references import refuse_to_fetch
from hookcheck.syntax.scalar import Scalar

METADATA = {"$ref": "#/definitions/apimachinery.pkg.apis.meta.v1.ObjectMeta"}
_TYPES = {
    "string": "a string",
    "integer": "an integer",
    "number": "a number",
    "boolean": "true or false",
    "array": "a list",
    "object": "a mapping",
}
# The definitions require these, but the API server fills them in.
_DEFAULTED = {("RoleRef", "apiGroup"), ("PriorityClass", "value"), ("HTTPHeader", "value")}
_OWN_SCHEMA = "JSONSchemaProps"  # Most of a CustomResourceDefinition, with only more schemas inside.
_NATIVE = re.compile(r"-?\d+|[Tt]rue|[Ff]alse|[\[{].*", re.DOTALL)
_WITH_GAP = re.compile(r"|[-.:@].*|.*[-.:/@]|[KMGTPE]i")


class ObjectShape:
    """A compiled schema, whose references lead only to Kubernetes' own definitions."""

    def __init__(self, schema: dict[str, Any]) -> None:
        self._schema = schema
        whole = {"allOf": [schema], "definitions": _referenced(schema)}
        self._validator = jsonschema_rs.Draft4Validator(whole, validate_formats=False, retriever=refuse_to_fetch)

    def faults(self, document: Object, *, partial: bool) -> Iterator[Fault]:
        for error in self._validator.iter_errors(_as_json(document)):
            trail, value, name, schema = self._follow(document, error.instance_path)
            if value is None or (isinstance(value, str) and not is_known(value)):
                continue
            keyword = error.schema_path[-1]
            if keyword == "additionalProperties" and isinstance(value, Mapping):
                yield from _unknown(trail, value, schema, partial)
            elif keyword == "required":
                if not partial and trail[:1] != ("status",):
                    yield from _missing(trail, value, name, schema)
            elif keyword == "type":
                yield from _mistyped(trail, value, schema, is_secret=_is_secret(document, trail))
            elif _is_settled(value) and not (partial and isinstance(value, Mapping)):
                message = f"`{spelt(trail)}` is refused by its definition: {error.message[:200]}"
                yield Fault(trail, message, has_gap=isinstance(value, str) and bool(_WITH_GAP.fullmatch(value)))

    def parts(self, document: Object) -> Iterator[tuple[Trail, str, Any]]:
        """Each value that has one of Kubernetes' named types, with that name. Schemas are not entered."""
        pending: list[tuple[Trail, Any, Any]] = [((), document, self._schema)]
        while pending:
            trail, value, declared = pending.pop()
            name, schema = _resolved(declared)
            if name:
                yield trail, name, value
            if schema and name != _OWN_SCHEMA and isinstance(value, Mapping | list):
                steps = value if isinstance(value, Mapping) else range(len(value))
                pending += (((*trail, step), value[step], _inner(schema, value, step)) for step in steps)

    def _follow(self, value: Any, path: Sequence[str | int]) -> tuple[Trail, Any, str, Any]:
        trail: Trail = ()
        name, schema = _resolved(self._schema)
        for step in path:
            key = next((key for key in value if str(key) == str(step)), step) if isinstance(value, Mapping) else step
            name, schema = _resolved(_inner(schema, value, key))
            trail, value = (*trail, key), dig(value, key)
        return trail, value, name, schema


@cache
def built_in(definition: str) -> ObjectShape:
    return ObjectShape({"$ref": f"#/definitions/{definition}"})


@cache
def metadata_only() -> ObjectShape:
    return ObjectShape({"properties": {"metadata": METADATA}})


def _referenced(schema: dict[str, Any]) -> dict[str, Any]:
    """Only the definitions that `schema` leads to, as compiling takes time for each one that is given."""
    found: dict[str, Any] = {}
    pending = [schema]
    while pending:
        part = pending.pop()
        name = part.get("$ref", "").rpartition("/")[2]
        if name and name not in found:
            found[name] = catalogue().definitions[name]
            pending.append(found[name])
        pending += part.get("properties", {}).values()
        pending += (part[key] for key in ("items", "additionalProperties") if part.get(key))
    return found


def _resolved(schema: Any) -> tuple[str, Any]:
    if "$ref" not in schema:
        return "", schema
    definition = schema["$ref"].rpartition("/")[2]
    return definition.rpartition(".")[2], catalogue().definitions[definition]


def _inner(schema: Any, holder: object, step: object) -> Any:
    if not isinstance(holder, Mapping):
        return schema.get("items", {})
    return schema.get("properties", {}).get(step) or schema.get("additionalProperties") or {}


def _as_json(value: object) -> object:
    if isinstance(value, str):
        return value.encode(errors="replace").decode()
    if isinstance(value, Mapping):
        return {_as_json(str(key)): _as_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_as_json(item) for item in value]
    return value if isinstance(value, int | float) else None


def _is_settled(value: object) -> bool:
    if isinstance(value, Mapping):
        return all(map(_is_settled, (*value, *value.values())))
    if isinstance(value, list | tuple):
        return all(map(_is_settled, value))
    return value is not None and (not isinstance(value, str) or is_known(value))


def _strays(value: Object, schema: Any) -> dict[Any, str | None]:
    """The keys that the schema does not have, each with the absent one that it may be a slip for."""
    fields = schema.get("properties", {})
    absent = [field for field in fields if field not in value]
    return {key: nearest(str(key), absent) for key in value if str(key) not in fields}


def _unknown(trail: Trail, value: Object, schema: Any, partial: bool) -> Iterator[Fault]:
    for key, close in _strays(value, schema).items():
        is_directive = partial and str(key).startswith("$")  # Of a strategic merge patch.
        if is_known(str(key)) and not is_directive:
            message = f"`{spelt((*trail, str(key)))}` is not a known field"
            stray, remedy = _placement(key, close, value, schema)
            meant = close if stray is Stray.MISSPELT else None
            yield Fault((*trail, key), message, remedy, at_key=True, stray=stray, meant=meant)


def _placement(key: object, close: str | None, value: Object, schema: Any) -> tuple[Stray, str]:
    fields = schema.get("properties", {})
    holder = next((name for name, field in fields.items() if key in _resolved(field)[1].get("properties", {})), None)
    if holder and value[key] is not None and dig(value, holder, key) == value[key]:
        return Stray.REPEATED, f"Remove it: `{holder}` has it too."
    if close and close != "status":  # The server writes that one, so `state` is no slip for it.
        return Stray.MISSPELT, f"Did you mean `{close}`?"
    if holder:
        return Stray.MISPLACED, f"Move it under `{holder}`."
    return Stray.SURPLUS, "Remove it, or check its indentation."


def _missing(trail: Trail, value: Object, name: str, schema: Any) -> Iterator[Fault]:
    if not all(is_known(str(key)) for key in value):
        return
    for field in schema.get("required", ()):
        if field not in value and (name, field) not in _DEFAULTED:
            yield required(trail, field)


def _is_secret(document: Object, trail: Trail) -> bool:
    return document.get("kind") == "Secret" and trail[:1] in (("data",), ("stringData",))


def _mistyped(trail: Trail, value: object, schema: Any, *, is_secret: bool) -> Iterator[Fault]:
    # Whether a template that prints a number gives a number depends on the version and settings of its engine.
    if isinstance(value, str) and not isinstance(value, Scalar) and _NATIVE.fullmatch(value):
        return
    types = schema.get("type", [])
    remedy, is_misquoted = "", False
    if isinstance(value, Mapping | list | tuple):
        found = "a mapping" if isinstance(value, Mapping) else "a list"
    elif isinstance(value, str):
        found = "a string" if is_secret else f"the string `{value[:60]}`"
        remedy = "Remove the quotes." if _NATIVE.fullmatch(value) else ""
        is_misquoted = "boolean" in types if value in ("true", "false") else "integer" in types or "number" in types
    else:
        kind = "boolean" if isinstance(value, bool) else "number"
        found = f"a {kind}" if is_secret else f"the {kind} `{str(value).lower()}`"
        remedy = "Put the value in quotes." if "string" in types else ""
        is_misquoted = "string" in types
    wanted = " or ".join(_TYPES[each] for each in types) or "of another type"
    yield Fault(trail, f"`{spelt(trail)}` must be {wanted}, not {found}", remedy, is_misquoted=is_misquoted)
