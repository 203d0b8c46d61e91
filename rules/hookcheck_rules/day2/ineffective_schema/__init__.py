from collections.abc import Iterator

from hookcheck.api import Inspection, Map, Problem, listed, nearest, rename_key
from hookcheck_rules.day2.modules import module_of
from hookcheck_rules.day2.schemas import APPLICATORS, subschemas

_RULE = "ineffective-schema"
_APPLIES_TO = {
    keyword: kind
    for kind, keywords in {
        "string": "pattern minLength maxLength",
        "number": "minimum maximum exclusiveMinimum exclusiveMaximum multipleOf",
        "array": "items additionalItems minItems maxItems uniqueItems contains",
        "object": "properties patternProperties additionalProperties required dependencies propertyNames "
        "minProperties maxProperties",
    }.items()
    for keyword in keywords.split()
}
_CHECKING = (*_APPLIES_TO, *APPLICATORS, "type", "enum", "const")
_OTHERS = "title description default examples example definitions format readOnly writeOnly deprecated comment id"
_LATER = "prefixItems minContains maxContains dependentRequired dependentSchemas unevaluatedItems unevaluatedProperties"
_TYPES = {str: "string", bool: "boolean", int: "number", float: "number", list: "array", dict: "object"}


def inspect(inspection: Inspection) -> Iterator[Problem]:
    module = module_of(inspection)
    if not module or (root := module.schema) is None:
        return
    is_draft_7 = "draft-0" in str(root.get("$schema"))
    for schema in subschemas(root):
        yield from _problems(schema, is_draft_7=is_draft_7)


def _problems(schema: Map, *, is_draft_7: bool) -> Iterator[Problem]:
    types = {"number" if each == "integer" else str(each) for each in listed(schema.get("type"))}
    for key in map(str, schema):
        span = schema.key_span(key)
        if key in _APPLIES_TO and types and _APPLIES_TO[key] not in types:
            message = f"`{key}` applies only to the type {_APPLIES_TO[key]}, so here it checks nothing"
            yield Problem(_RULE, message, span)
        elif is_draft_7 and "$ref" in schema and key in _CHECKING and key != "type":
            yield Problem(_RULE, f"draft-07 ignores `{key}` beside `$ref`", span, remedy="Put both in an `allOf`.")
        elif key in _LATER.split():
            if is_draft_7:
                yield Problem(_RULE, f"`{key}` is newer than draft-07, so it checks nothing", span)
        elif key not in (*_CHECKING, *_OTHERS.split()) and not key.startswith(("$", "x-")):
            if isinstance(schema[key], Map) and "type" in schema[key]:
                remedy = "Move it into `properties`."
                yield Problem(_RULE, f"`{key}` is not a keyword, so it declares nothing", span, remedy=remedy)
            elif meant := nearest(key, _CHECKING):
                message = f"`{key}` is not a keyword, so it checks nothing"
                yield Problem(_RULE, message, span, remedy=f"Write `{meant}`.", fixes=rename_key(schema, key, meant))
    properties = schema.get("properties")
    if isinstance(properties, Map) and isinstance(properties.get("additionalProperties"), bool):
        message = "`additionalProperties` is inside `properties`, so it declares a key and refuses none"
        yield Problem(_RULE, message, properties.key_span("additionalProperties"), remedy="Move it one level up.")
    if "default" in schema and (default := schema["default"]) is not None:
        kind = next((name for python, name in _TYPES.items() if isinstance(default, python)), "")
        if (types and kind not in types) or default not in listed(schema.get("enum", [default])):
            remedy = "Make it one of the values that are allowed."
            yield Problem(_RULE, "the schema refuses its own `default`", schema.key_span("default"), remedy=remedy)
