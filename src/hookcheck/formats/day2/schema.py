"""The JSON Schema of a module's values."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hookcheck.loading.schema_cost import errors_of, most_checks
from hookcheck.model import limits
from hookcheck.model.bundle import Schema
from hookcheck.model.finding import Problem
from hookcheck.model.source import Span
from hookcheck.syntax.data import Map, ParseError, Seq, plain, too_deep
from hookcheck.syntax.files import Files
from hookcheck.syntax.references import refuse_to_fetch


def read_schema(path: Path, files: Files) -> Schema | Problem:
    import jsonschema_rs  # Slow to load, and many trees have no schema.

    try:
        written = files.json(path)
    except ParseError as error:
        return error.as_problem()
    if not isinstance(written, dict | bool):
        return Problem("invalid-schema", "not a valid JSON Schema: it is not an object", Span(path))
    document = plain(written)
    try:
        if most_checks(document) > limits.SCHEMA_CHECKS:
            message = f"its references expand past the limit of {limits.SCHEMA_CHECKS:,} checks of one value"
            return Problem("limit-exceeded", message, Span(path))
    except RecursionError:
        return too_deep(Span(path)).as_problem()
    try:
        jsonschema_rs.validator_for(document, retriever=refuse_to_fetch)
    except (ValueError, jsonschema_rs.ReferencingError) as error:
        cause = str(error).partition("\n")[0]
        place = _place(written, getattr(error, "instance_path", []), Span(path))
        return Problem("invalid-schema", f"not a valid JSON Schema: {cause}", place)
    return Schema(document)


def _place(value: object, keys: list[str | int], span: Span) -> Span:
    for key in keys:
        if isinstance(value, Map) and str(key) in value:
            value, span = value[str(key)], value.key_span(str(key))
        elif isinstance(value, Seq) and isinstance(key, int) and key < len(value):
            value, span = value[key], value.item_span(key)
        else:
            break
    return span


def refusals(schema: Schema, values: object, span: Span, *, partial: bool) -> Iterator[tuple[str, Span]]:
    """Why and where `schema` refuses `values`. If they are `partial`, a Secret may supply further top-level keys.

    Raises `LimitError` if that is too much work to find out.
    """
    import jsonschema_rs

    document: Any = schema.document
    validator, instance = jsonschema_rs.validator_for(document, retriever=refuse_to_fetch), plain(values)
    for error in errors_of(validator, document, instance):
        keys, keyword = list(error.instance_path), error.schema_path[-1] if error.schema_path else ""
        if partial and not keys and keyword in ("required", "dependencies", "anyOf", "oneOf", "minProperties"):
            continue
        unexpected = getattr(error.kind, "unexpected", [])[:1] if keyword == "additionalProperties" else []
        yield f"`{'.'.join(map(str, ['values', *keys]))}`: {error.message}", _place(values, keys + unexpected, span)
