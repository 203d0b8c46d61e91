"""Jinja's and Ansible's tests: what follows `is`. An argument that no function here takes leaves the test open."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial, reduce
from typing import TYPE_CHECKING, Any

from hookcheck.effects.jinja import operators, patterns, sequences
from hookcheck.effects.jinja.operators import known
from hookcheck.effects.jinja.parsing import builtin_name
from hookcheck.effects.jinja.values import (
    NO_ELSE,
    NotModelledError,
    Opaque,
    Sketch,
    Truth,
    Undefined,
    Unknown,
    View,
    computed_from,
    conjunction,
    disjunction,
    holes_in,
    is_open,
    negation,
    truth,
)
from hookcheck.model.holes import fill

if TYPE_CHECKING:
    from hookcheck.effects.jinja.evaluator import Evaluator

DEFINEDNESS = ("defined", "undefined")
_SPELLINGS = {
    "eq": "== eq equalto",
    "ne": "!= ne",
    "lt": "< lt lessthan",
    "lteq": "<= le",
    "gt": "> gt greaterthan",
    "gteq": ">= ge",
}
_COMPARISONS = {spelling: name for name, spellings in _SPELLINGS.items() for spelling in spellings.split()}
_TYPES: dict[str, Callable[[object], bool]] = {
    "boolean": lambda value: isinstance(value, bool),
    "false": lambda value: value is False,
    "float": lambda value: isinstance(value, float),
    "integer": lambda value: isinstance(value, int) and not isinstance(value, bool),
    "iterable": lambda value: isinstance(value, list | str | dict),
    "mapping": lambda value: isinstance(value, dict),
    "none": lambda value: value is None,
    "number": lambda value: isinstance(value, int | float),
    "sequence": lambda value: isinstance(value, list | str | dict),
    "string": lambda value: isinstance(value, str),
    "true": lambda value: value is True,
}
# The key of a task's result that each one reads, and whether it asks for the opposite.
RESULTS = {
    **dict.fromkeys(("changed", "change"), ("changed", False)),
    **dict.fromkeys(("failed", "failure"), ("failed", False)),
    **dict.fromkeys(("skipped", "skip"), ("skipped", False)),
    **dict.fromkeys(("success", "succeeded", "successful"), ("failed", True)),
}
_LOOSE_PART = re.compile(r"(\d+|[a-z]+|\.)")
_RELEASES = {
    "strict": re.compile(r"\d+\.\d+(\.\d+)?"),
    "semver": re.compile(r"\d+\.\d+\.\d+"),
    "semantic": re.compile(r"\d+\.\d+\.\d+"),
    "pep440": re.compile(r"v?\d+(\.\d+)*"),
}


def check(
    evaluator: Evaluator, name: str, value: object, positional: Sequence[object], named: Mapping[str, object]
) -> Truth:
    name = builtin_name(name)
    if isinstance(value, Undefined) and name not in DEFINEDNESS:
        is_type_known = (name in _TYPES and name not in ("iterable", "sequence")) or value.optional
        return (value is NO_ELSE or not is_type_known) and computed_from()
    try:
        if name in TESTS:
            return TESTS[name](evaluator, value, *positional, **named)
    except operators.FAILURES:
        pass
    return computed_from(*map(evaluator.settle, (value, *positional)))


def _has_type(name: str, evaluator: Evaluator, value: object, /) -> Truth:
    if isinstance(value, Unknown):
        # `result.changed is true` says about the machine what `result.changed` says.
        return {"true": value, "false": negation(value)}.get(name) or computed_from(value)
    # Rendered text can turn into a list, a mapping or a boolean.
    may_be_data = isinstance(value, str) and holes_in(value) and fill(value, "[").startswith(("[", "{"))
    may_be_view = name == "sequence" and is_open(value)
    if may_be_data or may_be_view or isinstance(value, Sketch | View | Opaque):
        raise NotModelledError
    return _TYPES[name](value)


def _compare(name: str, evaluator: Evaluator, value: object, other: object, /) -> Truth:
    return operators.compare(evaluator, name, value, other)


def _sameas(evaluator: Evaluator, value: object, /, other: object) -> Truth:
    """Only null and the booleans have an identity that can be relied on."""
    if not isinstance(other, bool | None):
        raise NotModelledError
    return _has_type(str(other).lower(), evaluator, value)


def _result(name: str, evaluator: Evaluator, value: object, /) -> Truth:
    key, inverted = RESULTS[name]
    found = evaluator.force(operators.member(evaluator, value, key))
    if isinstance(found, Undefined) and key == "changed" and isinstance(value, dict) and "results" in value:
        raise NotModelledError
    return negation(truth(found)) if inverted else truth(found)


def _truthy(evaluator: Evaluator, value: object, /, convert_bool: object = False) -> Truth:
    if known(evaluator, convert_bool) and isinstance(value, str) and not isinstance(value, Unknown):
        return known(evaluator, value).lower().strip() not in ("n", "no", "off", "0", "false", "f") and bool(value)
    return truth(value)


def _regex(
    evaluator: Evaluator,
    value: object,
    /,
    pattern: object = "",
    ignorecase: object = False,
    multiline: object = False,
    match_type: object = "search",
) -> Truth:
    text, wanted, method = known(evaluator, [evaluator.string(value), pattern, match_type])
    if method not in ("search", "match", "fullmatch"):
        raise NotModelledError
    expression = patterns.compiled(evaluator, wanted, text, *known(evaluator, [ignorecase, multiline]))
    return bool(getattr(expression, method)(text))


def _version(
    evaluator: Evaluator,
    value: object,
    /,
    version: object,
    operator: object = "eq",
    strict: object = None,
    version_type: object = None,
) -> Truth:
    *texts, symbol, scheme = known(evaluator, [*map(evaluator.string, (value, version)), operator, version_type])
    scheme = "strict" if known(evaluator, strict) else scheme or "loose"
    left, right = (_version_parts(text, scheme) for text in texts)
    name = {"=": "eq", "<>": "ne"}.get(symbol) or _COMPARISONS[symbol]
    return bool(operators.COMPARISONS[name](left, right))


def _version_parts(text: str, scheme: str) -> list[Any]:
    if not text.isascii() or "_" in text or " " in text:  # `int` reads more than digits.
        raise NotModelledError
    if scheme == "loose":
        return [int(part) if part.isdigit() else part for part in _LOOSE_PART.split(text) if part not in ("", ".")]
    if not _RELEASES[scheme].fullmatch(text):  # Each scheme orders pre-releases in its own way.
        raise NotModelledError
    parts = [int(part) for part in text.lstrip("v").split(".")]
    while parts and not parts[-1]:
        parts.pop()
    return parts


def _quantified(join: Callable[[Truth, Truth], Truth], start: Truth, evaluator: Evaluator, value: object, /) -> Truth:
    items = sequences.elements(evaluator, value)
    if is_open(items):
        raise NotModelledError
    return reduce(join, (truth(evaluator.force(item)) for item in items), start)


def _subset(evaluator: Evaluator, value: object, other: object, /) -> Truth:
    return set(known(evaluator, value)) <= set(known(evaluator, other))


def _remainder(value: object, divisor: object) -> object:
    if not isinstance(value, int | float) or not isinstance(divisor, int | float):
        raise NotModelledError
    return value % divisor


def _matches(match_type: str) -> Callable[..., Truth]:
    return lambda evaluator, value, /, pattern="", ignorecase=False, multiline=False: _regex(
        evaluator, value, pattern, ignorecase, multiline, match_type
    )


TESTS: dict[str, Callable[..., Truth]] = {
    **{spelling: partial(_compare, name) for spelling, name in _COMPARISONS.items()},
    **{name: partial(_has_type, name) for name in _TYPES},
    **{name: partial(_result, name) for name in RESULTS},
    **dict.fromkeys(("version", "version_compare"), _version),
    **dict.fromkeys(("subset", "issubset"), _subset),
    **dict.fromkeys(("superset", "issuperset"), lambda evaluator, value, other, /: _subset(evaluator, other, value)),
    "all": partial(_quantified, conjunction, True),
    "any": partial(_quantified, disjunction, False),
    "contains": lambda evaluator, owner, /, value: operators.contains(evaluator, owner, value),
    "defined": lambda evaluator, value, /: operators.is_defined(value),
    "divisibleby": lambda evaluator, value, /, num: _remainder(value, num) == 0,
    "even": lambda evaluator, value, /: _remainder(value, 2) == 0,
    "falsy": lambda evaluator, value, /, convert_bool=False: negation(_truthy(evaluator, value, convert_bool)),
    "in": lambda evaluator, value, /, seq: operators.contains(evaluator, seq, value),
    "lower": lambda evaluator, value, /: known(evaluator, evaluator.string(value)).islower(),
    "match": _matches("match"),
    "odd": lambda evaluator, value, /: _remainder(value, 2) == 1,
    "regex": _regex,
    "sameas": _sameas,
    "search": _matches("search"),
    "truthy": _truthy,
    "undefined": lambda evaluator, value, /: negation(operators.is_defined(value)),
    "upper": lambda evaluator, value, /: known(evaluator, evaluator.string(value)).isupper(),
}
