"""The type of a template's result.

Before 2.19 Ansible renders text, and reads that back as data if it looks like a list, a mapping or a boolean. From 2.19
a lone expression keeps its type, and text stays text.
"""

from __future__ import annotations

import ast
import re
import warnings
from dataclasses import dataclass
from typing import TYPE_CHECKING

from jinja2 import nodes

from hookcheck.effects.jinja.parsing import builtin_name
from hookcheck.effects.jinja.values import (
    Deferred,
    Either,
    Partial,
    Sample,
    Sketch,
    Tuple,
    Undefined,
    View,
    by_version,
    unknown,
)
from hookcheck.model import limits

if TYPE_CHECKING:
    from hookcheck.effects.jinja.evaluator import Evaluator

_ONE_VARIABLE = re.compile(r"\{\{\s*(?![Nn]one\b)\w+\s*\}\}\n?")
_TEXT_FILTERS = ("string", "to_json", "to_nice_json", "to_yaml", "to_nice_yaml")
_KEEPS_TEXT = re.compile(rf".*?\|\s*+(?:{'|'.join(_TEXT_FILTERS)})(?:\([^|]*\))?\s*+\)?\s*+\}}\}}")
_JSON_NAMES = {"true": True, "false": False, "null": None}


@dataclass(frozen=True, slots=True, eq=False)
class Equivalent(Deferred):
    """A result that differs by version only for another expression. A module reads a number and its digits alike."""

    by_version: Either
    for_module: object

    def force(self, evaluator: Evaluator) -> object:
        return self.by_version


def of_nothing(text: str) -> object:
    """A template that prints nothing but `text`, its final newlines."""
    return Equivalent(by_version(text, None), text)


def of_scalar(value: float | None, source: str, text: str) -> object:
    """A number, a boolean or null that is all that `source` prints."""
    if _ONE_VARIABLE.fullmatch(source):
        return value
    if not isinstance(value, bool):
        return Equivalent(by_version(text, value), value)
    return of_data(value, text) if text.endswith("\n") or may_stay_text(source) else value


def may_stay_text(source: str) -> bool:
    """2.12 reads nothing back from a template in which a filter such as `to_json` seems to come last."""
    return "|" in source and any(name in source for name in _TEXT_FILTERS) and bool(_KEEPS_TEXT.match(source))


def of_data(value: object, text: str) -> object:
    """A boolean, a list or a mapping that only 2.12 leaves as `text`."""
    return Equivalent(by_version(_before_2_19(text, value), value), value)


def of_container(value: object, evaluator: Evaluator) -> object:
    """A list or a mapping that is all that a template prints. It stays text if a part does not print as a literal."""
    pending, seen = [value], set()
    while pending:
        part = pending.pop()
        if isinstance(part, View) or (isinstance(part, Undefined) and not part.optional):
            return Equivalent(by_version(unknown("value"), value), value)
        if isinstance(part, list | dict) and id(part) not in seen:
            seen.add(id(part))
            evaluator.spend(len(part) // 50)
            pending += part.values() if isinstance(part, dict) else part
    return value


def of_text(text: str, source: str = "", last: nodes.Node | None = None) -> object:
    """`last` is the expression that printed all of `text`, if one did."""
    if not text.startswith(("[", "{", "True", "False")) or (data := _as_data(text)) is None:
        return text
    is_text_in_2_12 = may_stay_text(source) or (isinstance(data, bool) and text.endswith("\n"))
    is_text_in_2_16 = isinstance(last, nodes.Filter) and builtin_name(last.name) in _TEXT_FILTERS
    if is_text_in_2_12 == is_text_in_2_16:
        return text if is_text_in_2_16 else by_version(data, text)
    return by_version(_before_2_19(text, data) if is_text_in_2_12 else _before_2_19(data, text), text)


def of_block(text: str) -> object:
    """What a `set` block holds. Only 2.16 reads that back."""
    data = _as_data(text) if text.startswith(("[", "{", "True", "False")) else None
    return text if data is None else by_version(_before_2_19(text, data), text)


def _before_2_19(in_2_12: object, in_2_16: object) -> Either:
    return Either("ansible-core before 2.19", (in_2_12, in_2_16))


def _as_data(text: str) -> object:
    if not text.startswith(("[", "{")):
        return None if isinstance(text, Sketch) else {"True": True, "False": False}.get(text.removesuffix("\n"))
    try:
        with warnings.catch_warnings(action="ignore"):
            return _literal(ast.parse(text, mode="eval").body, isinstance(text, Sketch), 0)
    except (SyntaxError, ValueError, TypeError, MemoryError, RecursionError):
        return None


def _literal(node: ast.expr | None, is_sketch: bool, depth: int) -> object:
    if node is None or depth > limits.NESTING:
        raise ValueError
    match node:
        case ast.Name() if node.id in _JSON_NAMES:
            return _JSON_NAMES[node.id]
        case ast.List() | ast.Tuple():
            items = [_literal(item, is_sketch, depth + 1) for item in node.elts]
            if is_sketch:
                return Sample(items)
            return Tuple(items) if isinstance(node, ast.Tuple) else items
        case ast.Dict():
            keys, values = (
                [_literal(part, is_sketch, depth + 1) for part in side] for side in (node.keys, node.values)
            )
            mapping = dict(zip(keys, values, strict=True))
            return Partial(mapping, unknown("mapping")) if is_sketch else mapping
    value = node.value if isinstance(node, ast.Constant) else ast.literal_eval(node)
    repr(value)  # Refuses a number that is too long to print.
    return value if isinstance(value, str | int | float | None) else unknown("value")
