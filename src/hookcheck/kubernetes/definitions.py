"""What the API server demands of a CustomResourceDefinition, beyond its shape."""

import re
from collections.abc import Iterator, Mapping

from hookcheck.kubernetes.names import Spelling
from hookcheck.kubernetes.objects import Fault, Object, Trail, dig, entries, known_text, required, spelt
from hookcheck.model.holes import is_known

_NAME = Spelling(
    "name",
    r"[a-z](?:[-a-z0-9]*[a-z0-9])?",
    63,
    "Use at most 63 lowercase letters, digits and `-`, starting with a letter.",
)
_KIND = Spelling("kind", f"(?i){_NAME.pattern}", 63, "Use at most 63 letters and digits, starting with a letter.")
_PROTECTED_GROUP = re.compile(r"(?:.*\.)?(?:k8s|kubernetes)\.io")
_APPROVAL = "api-approved.kubernetes.io"
_TYPES = ("array", "boolean", "integer", "number", "object", "string")
_UNTYPED = ("x-kubernetes-int-or-string", "x-kubernetes-preserve-unknown-fields")
_UNSUPPORTED = ("$ref", "id", "definitions", "dependencies", "patternProperties", "additionalItems", "uniqueItems")


def definition_faults(document: Object, *, partial: bool) -> Iterator[Fault]:
    if document.get("kind") != "CustomResourceDefinition":
        return
    yield from _name_faults(document)
    if document.get("apiVersion") != "apiextensions.k8s.io/v1":
        return
    yield from _version_faults(document, partial)
    group, annotations = known_text(dig(document, "spec", "group")), dig(document, "metadata", "annotations") or {}
    if group and _PROTECTED_GROUP.fullmatch(group) and not partial and _lacks(annotations, _APPROVAL):
        message = f"the group `{group}` is Kubernetes' own, so it needs the annotation `{_APPROVAL}`"
        yield Fault(("spec", "group"), message, "Use a domain of your own.")


def _lacks(value: object, key: str) -> bool:
    """Not if a part that lint does not know may hold the key."""
    return isinstance(value, Mapping) and value.get(key) in (None, "") and all(is_known(str(each)) for each in value)


def _name_faults(document: Object) -> Iterator[Fault]:
    trail = ("spec", "names")
    name, group = known_text(dig(document, "metadata", "name")), known_text(dig(document, "spec", "group"))
    plural, kind = (known_text(dig(document, *trail, key)) for key in ("plural", "kind"))
    if name and group and plural and name != f"{plural}.{group}":
        message = "`metadata.name` must be the plural and the group, joined by a dot"
        yield Fault(("metadata", "name"), message, f"Write `{plural}.{group}`.")
    if group and "." not in group:
        yield Fault(("spec", "group"), "`spec.group` must be a domain with at least one dot", "Add a domain.")
    for key, spelling in (("plural", _NAME), ("singular", _NAME), ("kind", _KIND), ("listKind", _KIND)):
        yield from spelling.faults((*trail, key), dig(document, *trail, key))
    for key in ("shortNames", "categories"):
        items = dig(document, *trail, key)
        for index, item in enumerate(items if isinstance(items, list) else ()):
            yield from _NAME.faults((*trail, key, index), item)
    if kind and kind == dig(document, *trail, "listKind"):
        yield Fault((*trail, "listKind"), "`listKind` must differ from `kind`", f"Write `{kind}List`.")


def _version_faults(document: Object, partial: bool) -> Iterator[Fault]:
    versions = entries(document, "spec", "versions")
    if versions != dig(document, "spec", "versions"):
        return  # Some are not known.
    stored = [version.get("storage") for version in versions]
    if all(isinstance(each, bool) for each in stored) and sum(map(bool, stored)) != 1:
        yield Fault(("spec", "versions"), "exactly one version must have `storage: true`", "Set it on one version.")
    seen = set()
    for index, version in enumerate(versions):
        trail, name = ("spec", "versions", index), known_text(version.get("name"))
        yield from _NAME.faults((*trail, "name"), name)
        if name and name in seen:
            yield Fault((*trail, "name"), f"the version `{name[:80]}` is listed twice", "Remove or rename one.")
        seen.add(name)
        if not partial and _lacks(version, "schema"):
            yield required(trail, "schema")
        elif not partial and _lacks(version.get("schema"), "openAPIV3Schema"):
            yield required((*trail, "schema"), "openAPIV3Schema")
        root, schema = (*trail, "schema", "openAPIV3Schema"), dig(version, "schema", "openAPIV3Schema")
        if (kind := known_text(dig(schema, "type"))) and kind != "object":
            yield Fault((*root, "type"), "the root of a schema must have `type: object`", "Write `object`.")
        yield from _schema_faults(root, schema, partial)


def _schema_faults(trail: Trail, schema: object, partial: bool) -> Iterator[Fault]:
    """The rules for a structural schema, outside `allOf` and its like."""
    if not isinstance(schema, Mapping):
        return
    kind = known_text(schema.get("type"))
    if kind and kind not in _TYPES:
        message = f"`{spelt((*trail, 'type'))}` is `{kind[:60]}`, not one of {', '.join(_TYPES)}"
        yield Fault((*trail, "type"), message, "Use one of those types.")
    unsupported = [key for key in _UNSUPPORTED if schema.get(key)]
    for key in unsupported:
        yield Fault((*trail, key), f"a CustomResourceDefinition cannot use `{key}`", "Remove it.", at_key=True)
    if not partial and not unsupported and _lacks(schema, "type") and not any(map(schema.get, _UNTYPED)):
        yield required(trail, "type")
    if not partial and kind == "array" and _lacks(schema, "items"):
        yield required(trail, "items")
    declared, others = schema.get("properties"), schema.get("additionalProperties")
    if declared and (others is False or isinstance(others, Mapping)):
        message = "a schema cannot have both `properties` and `additionalProperties`"
        yield Fault((*trail, "additionalProperties"), message, "Remove one.", at_key=True)
    for name, each in declared.items() if isinstance(declared, Mapping) else ():
        # The server has a schema of its own for an object's metadata.
        yield from _schema_faults((*trail, "properties", name), each, partial or name == "metadata")
    for key in ("items", "additionalProperties"):
        yield from _schema_faults((*trail, key), schema.get(key), partial)
