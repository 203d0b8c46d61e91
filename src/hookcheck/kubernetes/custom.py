"""The CustomResourceDefinitions in a project, as schemas."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hookcheck.kubernetes.objects import Object, dig, entries
from hookcheck.kubernetes.schemas import METADATA, ObjectShape
from hookcheck.model.holes import is_known
from hookcheck.syntax.data import ParseError, plain
from hookcheck.syntax.files import Files

DEFINITION = "CustomResourceDefinition"
_ENVELOPE = {"apiVersion": {}, "kind": {}, "metadata": METADATA}
_TYPES = ("string", "integer", "number", "boolean", "array", "object")
_CONSTRAINTS = (
    *("enum", "pattern", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
    *("minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties"),
)


@dataclass(slots=True, eq=False)
class Definition:
    """The schema of each version that is served, compiled when it is first needed."""

    defines: tuple[str, str]  # The group and the kind.
    schemas: dict[str, dict[str, Any]]
    _shapes: dict[str, ObjectShape] = field(default_factory=dict)

    def shape(self, version: str) -> ObjectShape:
        if version not in self._shapes:
            self._shapes[version] = ObjectShape(self.schemas[version])
        return self._shapes[version]


def defined_by(definition: Object) -> tuple[str, str]:
    """The group and the kind."""
    return str(dig(definition, "spec", "group")), str(dig(definition, "spec", "names", "kind"))


def definitions_of(files: Files, wanted: tuple[Path | None, str, str]) -> list[Definition]:
    """Those of a group and a kind under a root. Each one once: a tree may hold many copies."""
    root, group, kind = wanted
    own = (served_schemas(each) for each in _definitions_in(root, files, group) if defined_by(each) == (group, kind))
    return list({repr(schemas): Definition((group, kind), schemas) for schemas in own}.values())


def _definitions_in(root: Path | None, files: Files, group: str) -> Iterator[Object]:
    """The definitions that may be of `group`. They may be inside a playbook."""
    for candidate in files.holding(DEFINITION, root, (".yaml", ".yml", ".json")) if root else ():
        try:
            if group in files.text(candidate):
                yield from _nested(files.documents(candidate))
        except ParseError:
            continue  # Most likely a chart's template. The resource is then reported as unknown.


def served_schemas(definition: Object) -> dict[str, dict[str, Any]]:
    shared = dig(definition, "spec", "validation", "openAPIV3Schema")
    versions = entries(definition, "spec", "versions") or [{"name": dig(definition, "spec", "version")}]
    # The older form of definition keeps unknown fields.
    prunes = definition.get("apiVersion") != "apiextensions.k8s.io/v1beta1"
    return {
        str(version.get("name")): _converted(dig(version, "schema", "openAPIV3Schema") or shared, prunes, root=True)
        for version in versions
        if version.get("served") is not False
    }


def _nested(value: object) -> Iterator[Object]:
    if isinstance(value, Mapping) and value.get("kind") == DEFINITION:
        yield value
    elif isinstance(value, Mapping | list):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _nested(item)


def _converted(schema: object, prunes: bool, *, root: bool = False) -> dict[str, Any]:
    """A structural schema as JSON Schema. Alternatives and CEL rules are left out, and so is any reference."""
    if not isinstance(schema, Mapping):
        return {"properties": _ENVELOPE} if root else {}
    result = {key: plain(schema[key]) for key in _CONSTRAINTS if key in schema and is_known(str(plain(schema[key])))}
    if schema.get("x-kubernetes-int-or-string"):
        result["type"] = ["integer", "string"]
    elif schema.get("type") in _TYPES:
        result["type"] = [plain(schema["type"])]
    declared = schema["properties"] if isinstance(schema.get("properties"), Mapping) else {}
    fields = {str(name): _converted(field, prunes) for name, field in declared.items()}
    if root or schema.get("x-kubernetes-embedded-resource"):
        fields |= _ENVELOPE
    if fields:
        result["properties"] = fields
    if "additionalProperties" in schema:
        result["additionalProperties"] = _converted(schema["additionalProperties"], prunes)
    elif declared and prunes and not schema.get("x-kubernetes-preserve-unknown-fields"):
        result["additionalProperties"] = False
    if "items" in schema:
        result["items"] = _converted(schema["items"], prunes)
    required = schema["required"] if isinstance(schema.get("required"), list) else []
    if names := {plain(name) for name in required if isinstance(name, str) and dig(declared, name, "default") is None}:
        result["required"] = sorted(names)
    return result
