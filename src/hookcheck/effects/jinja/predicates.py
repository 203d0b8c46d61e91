"""Jinja's and Ansible's tests: what follows `is`."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from hookcheck.effects.jinja import operators
from hookcheck.effects.jinja.values import Truth, Undefined, Unknown, computed_from, holes_in, negation, truth

if TYPE_CHECKING:
    from hookcheck.effects.jinja.evaluator import Evaluator

_SPELLINGS = {
    "eq": "== = eq equalto sameas",
    "ne": "!= <> ne",
    "lt": "< lt lessthan",
    "lteq": "<= le",
    "gt": "> gt greaterthan",
    "gteq": ">= ge",
    "in": "in",
}
_COMPARISONS = {spelling: name for name, spellings in _SPELLINGS.items() for spelling in spellings.split()}
_TYPES: dict[str, type | tuple[type, ...]] = {
    "none": type(None),
    "string": str,
    "mapping": dict,
    "boolean": bool,
    "integer": int,
    "number": (int, float),
    "sequence": (list, str, dict),
    "iterable": (list, str, dict),
}
# The key of a task's result that each one reads, and whether it asks for the opposite.
RESULTS = {
    **dict.fromkeys(("changed", "change"), ("changed", False)),
    **dict.fromkeys(("failed", "failure"), ("failed", False)),
    **dict.fromkeys(("skipped", "skip"), ("skipped", False)),
    **dict.fromkeys(("success", "succeeded", "successful"), ("failed", True)),
}
_VERSION = re.compile(r"v?\d{1,9}(\.\d{1,9})*")


def check(evaluator: Evaluator, name: str, value: object, arguments: Sequence[object]) -> Truth:
    name = name.rpartition(".")[2]
    match name, arguments:
        case "defined", _:
            return operators.is_defined(value)
        case "undefined", _:
            return negation(operators.is_defined(value))
        case _, [other] if name in _COMPARISONS:
            return operators.compare(evaluator, _COMPARISONS[name], value, other)
        case "contains", [item]:
            return operators.contains(evaluator, value, item)
        case "true" | "false", [] if not isinstance(value, str):
            return value is (name == "true")
        case "truthy" | "true", []:
            return truth(value)
        case "falsy" | "false", []:
            return negation(truth(value))
        case _ if name in RESULTS:
            key, inverted = RESULTS[name]
            verdict = truth(evaluator.force(operators.member(evaluator, value, key)))
            return negation(verdict) if inverted else verdict
        case _ if name in _TYPES and not isinstance(value, Unknown):
            return isinstance(value, _TYPES[name])
        case "version" | "version_compare", [other, str(symbol), *_] if symbol in _COMPARISONS:
            versions = [evaluator.text(side) for side in (value, other)]
            if all(map(_VERSION.fullmatch, versions)) and versions[0].startswith("v") == versions[1].startswith("v"):
                left, right = ([int(part) for part in version.lstrip("v").split(".")] for version in versions)
                return operators.compare(evaluator, _COMPARISONS[symbol], left, right)
        case "match" | "search", [str(plain)] if isinstance(value, str) and re.fullmatch(r"[\w-]*", plain):
            if not holes_in(value):
                return value.startswith(plain) if name == "match" else plain in value
    return not isinstance(value, Undefined) and computed_from(value, arguments)
