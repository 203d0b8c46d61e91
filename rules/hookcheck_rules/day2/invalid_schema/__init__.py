from collections.abc import Iterator

from hookcheck.api import Inspection, Map, Problem, Severity, listed
from hookcheck_rules.day2.modules import module_of
from hookcheck_rules.day2.schemas import subschemas


def inspect(inspection: Inspection) -> Iterator[Problem]:
    """Schemas that refuse all values. The loader reports one that is no JSON Schema at all."""
    module = module_of(inspection)
    if not module or (root := module.schema) is None:
        return
    if "type" in root and "object" not in listed(root["type"]):
        message = "`values` is always a mapping, which this `type` refuses"
        yield Problem("invalid-schema", message, root.key_span("type"), remedy='Write `"type": "object"`.')
    for schema in subschemas(root):
        yield from _undeclared_requirements(schema)


def _undeclared_requirements(schema: Map) -> Iterator[Problem]:
    if schema.get("additionalProperties") is False and "patternProperties" not in schema:
        for name in listed(schema.get("required")):
            if name not in (schema.get("properties") or ()):
                message = f"`{name}` is required but not among the `properties`, so no values can be valid"
                span, remedy = schema.key_span("required"), f"Declare `{name}`, or correct its spelling."
                yield Problem("invalid-schema", message, span, remedy=remedy, severity=Severity.ERROR)
