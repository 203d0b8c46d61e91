"""The values that a case is run with: checked against the bundle's schema, or derived from it."""

import json
import os
import re
from collections.abc import Mapping
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import jsonschema_rs

from hookcheck.loading.schema_cost import errors_of
from hookcheck.model.bundle import Bundle, Schema
from hookcheck.model.errors import HookcheckError
from hookcheck.model.limits import LimitError
from hookcheck.model.settings import Case
from hookcheck.run.cases import switches
from hookcheck.run.cases.examples import Candidates, Suggestions
from hookcheck.syntax.references import refuse_to_fetch

_MAX_CANDIDATES = 500
_BARE_KEY = re.compile(r"[A-Za-z0-9_-]+")


def for_case(bundle: Bundle, case: Case, directory: Path) -> Mapping[str, object]:
    """The case's own values, or else the least that the schema accepts, with its secret values."""
    if case.values is not None or bundle.values_schema is None:
        return with_secrets(case.values or {}, case)
    derived = derive(bundle.values_schema, case.secret_values)
    if derived is None:
        outline = next(iter(Candidates(bundle.values_schema.document, placeholders=True)), {})
        path = Path(os.path.relpath(bundle.path, directory)).as_posix()
        raise HookcheckError(
            "no valid values can be derived from the schema's defaults, examples and enums",
            "Fill in this case and put it in hookcheck.toml:\n\n"
            f"[[case]]\npath = {as_toml(path)}\nname = {as_toml(case.name)}\nvalues = {as_toml(outline)}",
        )
    return derived


def describe_derived(bundle: Bundle, case: Case, chosen: Mapping[str, object]) -> str:
    """Names the values that came from the schema. Empty if the case gave its own, or there is no schema."""
    if case.values is not None or bundle.values_schema is None:
        return ""
    shown = {key: value for key, value in chosen.items() if key not in (case.secret_values or {})}
    empty = ", ".join(f"`{key}`" for key, value in shown.items() if value == [])
    caution = empty and f". The bundle may need more than an empty list in {empty}: `hookcheck init` writes a case"
    return f"the least valid ones: {as_toml(shown)}{caution}"


def with_secrets(values: Mapping[str, object], case: Case) -> Mapping[str, object]:
    """A Secret's keys appear at the top of `values`."""
    return {**values, **(case.secret_values or {})}


def derive(schema: Schema, given: Mapping[str, object] | None = None) -> Mapping[str, object] | None:
    validator = _validator(schema)
    candidates = [{}, *islice(Candidates(schema.document), _MAX_CANDIDATES)]
    completed = ({**values, **as_json(given or {})} for values in candidates if isinstance(values, dict))
    return min(filter(validator.is_valid, completed), key=lambda each: (switches.is_off(each), len(each)), default=None)


def enrich(schema: Schema, least: Mapping[str, object]) -> Mapping[str, object]:
    """`least` with what the schema suggests for its other keys, as far as it accepts them together."""
    validator = _validator(schema)
    for sparing in (False, True):
        added: dict[str, Any] = {}
        for addition in islice(Suggestions(schema.document, sparing=sparing).additions(), _MAX_CANDIDATES):
            tried = {**addition, **added}
            if validator.is_valid({**least, **tried}) and {**least, **tried} != least:
                added = tried
                if sparing:
                    break
        if added:
            return {**least, **added}
    return least


def fuller(bundle: Bundle, case: Case) -> Case | None:
    """The case with values to try if the least ones change nothing. None if it has its own, or there are no others."""
    schema = bundle.values_schema
    if case.values is not None or schema is None or (least := derive(schema, case.secret_values)) is None:
        return None
    secret = case.secret_values or {}
    before, after = ({k: v for k, v in each.items() if k not in secret} for each in (least, enrich(schema, least)))
    if after == before or refusal(schema, with_secrets(after, case), "values"):
        return None
    return replace(case, values=after)


def reset_refusal(bundle: Bundle, case: Case) -> str:
    return "" if case.reset is None else refusal(bundle.values_schema, with_secrets(case.reset, case), "reset")


def refusal(schema: Schema | None, values: Mapping[str, object], label: str) -> str:
    """Why the platform would not run `values`, which the case calls `label`. Empty if it would."""
    if schema is None:
        return ""
    try:
        errors = errors_of(_validator(schema), schema.document, as_json(values))
    except LimitError as error:
        return f"the case's `{label}` could not be checked against the schema, so they were not run: {error}"
    reasons = [f"  {'.'.join(map(str, [label, *error.instance_path]))}: {error.message}" for error in errors]
    return "\n".join([f"the schema refuses the case's `{label}`, so they were not run:", *reasons]) if reasons else ""


def as_json(values: Mapping[str, object]) -> dict[str, Any]:
    """`values` as the platform would get them: TOML's dates become strings."""
    return dict(json.loads(json.dumps(dict(values), default=str)))


def as_toml(value: object) -> str:
    if isinstance(value, Mapping):
        pairs = (f"{key if _BARE_KEY.fullmatch(key) else as_toml(key)} = {as_toml(v)}" for key, v in value.items())
        return f"{{ {', '.join(pairs)} }}" if value else "{}"
    if isinstance(value, list):
        return f"[{', '.join(map(as_toml, value))}]"
    return json.dumps(value, ensure_ascii=False)


def _validator(schema: Schema) -> "jsonschema_rs.Validator":
    document: Any = schema.document
    try:
        return jsonschema_rs.validator_for(document, retriever=refuse_to_fetch)
    except (ValueError, jsonschema_rs.ReferencingError) as error:
        cause = str(error).partition("\n")[0]
        raise HookcheckError(
            f"the bundle's schema cannot be used: {cause}", "Make it a valid JSON Schema that refers only to itself."
        ) from None
