"""A `$ref` can fan out as a YAML alias can, and the validator then never returns."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from hookcheck.model import limits
from hookcheck.syntax.data import listed
from hookcheck.syntax.references import pointed_at

if TYPE_CHECKING:
    import jsonschema_rs

_CHECKS_OF_EACH = 10  # Large values may take this many for each pair of a value and a subschema.
_ON_THE_SAME_VALUE = ("allOf", "anyOf", "oneOf", "not", "if", "then", "else")
_REFERENCES = ("$ref", "$dynamicRef", "$recursiveRef")
_ON_ANY_ITEM = ("additionalItems", "contains", "unevaluatedItems")
_UNEVALUATED = ("unevaluatedItems", "unevaluatedProperties")


class Work(NamedTuple):
    checks: int  # Of a value against a subschema, if the validator stops early nowhere.
    distinct: int  # How many of them differ.


class _References:
    def __init__(self, document: object) -> None:
        self._document = document
        self.schemas = schemas = list(_objects(document))
        self._names = {each[key]: each for each in schemas for key in ("$id", "id") if isinstance(each.get(key), str)}
        self._names |= {
            f"#{each[key]}": each for each in schemas for key in ("$anchor", "$dynamicAnchor") if key in each
        }

    def on_the_same_value(self, schema: dict[str, Any]) -> list[object]:
        parts = [part for keyword in _ON_THE_SAME_VALUE for part in listed(schema.get(keyword))]
        for reference in (schema[key] for key in _REFERENCES if isinstance(schema.get(key), str)):
            base, mark, fragment = reference.partition("#")
            named = self._names.get(reference) or self._names.get(mark + fragment)
            parts.append(named or pointed_at(reference, self._names.get(base, self._document)))
        return parts


def most_checks(document: object) -> int:
    """The most subschemas that one value may be checked against. Raises `RecursionError` for a very long chain."""
    references = _References(document)
    counts: dict[int, int] = {}

    def checks(schema: object) -> int:
        if isinstance(schema, dict) and id(schema) not in counts:
            counts[id(schema)] = 1  # Ends a cycle.
            counts[id(schema)] += sum(map(checks, references.on_the_same_value(schema)))
        return counts.get(id(schema), 1)

    return max(map(checks, references.schemas), default=1)


def work_for(document: object, values: object) -> Work:
    """Each branch of a recursive schema checks all that is below it again. Raises `RecursionError` as above."""
    references = _References(document)
    counts: dict[tuple[int, int], int] = {}

    def checks(schema: object, value: object) -> int:
        key = (id(schema), id(value))
        if isinstance(schema, dict) and key not in counts:
            counts[key] = 1  # Ends a cycle.
            pairs = [(part, value) for part in references.on_the_same_value(schema)] + list(_inner(schema, value))
            # To see what was evaluated, the validator goes through the other keywords once more.
            rounds = 2 if any(keyword in schema for keyword in _UNEVALUATED) else 1
            counts[key] += rounds * sum(checks(*pair) for pair in pairs)
        return counts.get(key, 0)

    return Work(checks(document, values), len(counts))


def _inner(schema: dict[str, Any], value: object) -> Iterator[tuple[object, object]]:
    """The subschemas that may apply to the keys or items of `value`, each with what it applies to."""
    if isinstance(value, dict):
        declared, patterns = _mapping(schema, "properties"), _mapping(schema, "patternProperties").values()
        others = [schema.get("additionalProperties"), schema.get("unevaluatedProperties")]
        dependent = _mapping(schema, "dependencies") | _mapping(schema, "dependentSchemas")
        for name, item in value.items():
            yield from ((part, item) for part in (*([declared[name]] if name in declared else others), *patterns))
            yield dependent.get(name), value
    elif isinstance(value, list):
        items = schema.get("items")
        yield from zip(items if isinstance(items, list) else listed(schema.get("prefixItems")), value, strict=False)
        yield from ((part, item) for item in value for part in (items, *map(schema.get, _ON_ANY_ITEM)))


def _mapping(schema: dict[str, Any], key: str) -> dict[str, Any]:
    value = schema.get(key)
    return value if isinstance(value, dict) else {}


def _objects(value: object) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict):
        yield value
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _objects(item)


def errors_of(
    validator: "jsonschema_rs.Validator", document: object, instance: Any
) -> Iterator["jsonschema_rs.ValidationError"]:
    """Raises `LimitError` instead of running out of time or memory: the validator keeps the errors of every branch."""
    try:
        work = work_for(document, instance)
    except RecursionError:
        raise limits.LimitError(f"they nest deeper than the limit of {limits.NESTING} levels") from None
    allowed = limits.SCHEMA_CHECKS + _CHECKS_OF_EACH * work.distinct
    if work.checks <= allowed:
        return validator.iter_errors(instance)
    if work.checks <= limits.SCHEMA_QUICK_CHECKS and validator.is_valid(instance):
        return iter(())
    raise limits.LimitError(
        f"its recursive branches take more than the limit of {limits.SCHEMA_CHECKS:,} repeated checks"
    )
