"""Checks that both kinds of object need."""

from collections.abc import Iterator, Sequence

from hookcheck.model.errors import nearest
from hookcheck.model.finding import Problem, Severity
from hookcheck.syntax.data import Map
from hookcheck.syntax.editing import rename_key


def part(holder: Map, key: str) -> Map:
    """The mapping under `key`, or an empty one at the place that should hold it."""
    value = holder.get(key)
    if isinstance(value, Map):
        return value
    return Map(holder.source, holder.places[key][1] if key in holder else holder.start)


def field_problems(rule: str, holder: Map, required: Sequence[str], optional: Sequence[str] = ()) -> Iterator[Problem]:
    """A misspelt field is one fault, not also a missing one."""
    missing = [key for key in required if holder.get(key) in (None, "")]
    unused = [key for key in (*required, *optional) if key not in holder]
    for key in (str(key) for key in holder if key not in (*required, *optional)):
        meant = nearest(key, unused) or next((each for each in unused if key.lower() in each.lower()), None)
        remedy = f"Rename it to `{meant}`." if meant else f"The fields are {', '.join((*required, *optional))}."
        severity = Severity.ERROR if meant else Severity.WARNING
        message, fixes = f"`{key}` is not a field here", rename_key(holder, key, meant)
        yield Problem(rule, message, holder.key_span(key), remedy=remedy, severity=severity, fixes=fixes)
        missing = [each for each in missing if each != meant]
    for key in missing:
        yield Problem(rule, f"the required field `{key}` is missing", holder.key_span(key), remedy=f"Set `{key}`.")


def list_problems(rule: str, spec: Map, key: str) -> Iterator[Problem]:
    items = spec.get(key)
    if items is not None and not (isinstance(items, list) and all(isinstance(item, Map) for item in items)):
        remedy = "Start each entry with `- ` and give it its fields."
        yield Problem(rule, f"`{key}` is not a list of mappings", spec.key_span(key), remedy=remedy)
