"""Filters on lists. Each reads only what it needs of an item, so an unknown field does not spoil the others."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from hookcheck.effects.jinja import operators
from hookcheck.effects.jinja.operators import concatenated, known
from hookcheck.effects.jinja.values import (
    NotModelledError,
    Partial,
    Sample,
    Sketch,
    Tuple,
    Undefined,
    Unknown,
    Unordered,
    computed_from,
    holes_in,
    is_open,
    like,
    unordered,
)
from hookcheck.model import limits
from hookcheck.model.holes import fill

if TYPE_CHECKING:
    from hookcheck.effects.jinja.evaluator import Evaluator


def elements(evaluator: Evaluator, value: object) -> list[object]:
    """What Python iterates over: a list's items, a mapping's keys or a string's characters."""
    value = evaluator.force(value)
    items: list[object] = list(value) if isinstance(value, str) and not holes_in(value) else operators.items_of(value)
    evaluator.spend(len(items))
    return items


def field(evaluator: Evaluator, item: object, path: object) -> object:
    """What a filter's `attribute` names, such as `spec.ports.0`."""
    path = known(evaluator, path)
    if not isinstance(path, str | int | None):
        raise NotModelledError
    keys = path.split(".") if isinstance(path, str) else [path] * (path is not None)
    for key in keys:
        is_index = isinstance(key, str) and key.isdecimal()
        item = operators.member(evaluator, evaluator.force(item), int(str(key)) if is_index else key)
    return evaluator.force(item)


def flatten(evaluator: Evaluator, value: object, /, levels: object = None, skip_nulls: object = True) -> list[object]:
    depth = limits.NESTING if levels is None else min(known(evaluator, levels), limits.NESTING)
    skips = known(evaluator, skip_nulls)
    items = elements(evaluator, value)
    parts = [like(items, ()) if is_open(items) else Unordered() if isinstance(items, Unordered) else []]
    for item in map(evaluator.force, items):
        if isinstance(item, list) and depth >= 1:
            parts.append(flatten(evaluator, item, depth - 1, skips))
        elif isinstance(item, str) and _may_be_null_or_list(item):
            parts.append(Sample([item]))
        elif not (skips and item in (None, "None", "null")):
            parts.append([item])
    return concatenated(parts)


def _may_be_null_or_list(text: str) -> bool:
    return bool(holes_in(text)) and (isinstance(text, Unknown | Sketch) or len(fill(text, "")) <= len("None"))


def _length(evaluator: Evaluator, value: object, /) -> object:
    if isinstance(value, dict):
        value = operators.items_of(value)
    if is_open(value) or not isinstance(value, str | list) or (isinstance(value, str) and holes_in(value)):
        return computed_from(value)
    return len(value)


def _end(index: int, evaluator: Evaluator, value: object, /) -> object:
    if isinstance(value, str):
        return operators.member(evaluator, value, index)
    items = operators.items_of(value)
    return operators.member(evaluator, list(items) if isinstance(items, Tuple) else items, index)


def _list(evaluator: Evaluator, value: object, /) -> object:
    if isinstance(value, Unknown):
        return value
    items = elements(evaluator, value)
    return like(items, items)


def _reverse(evaluator: Evaluator, value: object, /) -> object:
    if isinstance(value, str):
        return known(evaluator, value)[::-1]
    items = elements(evaluator, value)
    return like(items, reversed(items))


def join(evaluator: Evaluator, value: object, /, d: object = "", attribute: object = None) -> str:
    if isinstance(value, Unknown):
        return computed_from(value)
    items = elements(evaluator, value)
    texts = [evaluator.string(field(evaluator, item, attribute)) for item in items]
    text = operators.joined(texts, evaluator.string(d))
    return Sketch(text) if isinstance(items, Sample) else text


def _keys(evaluator: Evaluator, items: list[object], case_sensitive: object, attribute: object) -> list[Any] | None:
    """What the items are ordered or told apart by. None if that is not known."""
    keys = [evaluator.settle(field(evaluator, item, attribute)) for item in items]
    if holes_in([keys, case_sensitive]) or operators.has_tuple(keys):
        return None
    return keys if case_sensitive else [key.lower() if isinstance(key, str) else key for key in keys]


def _ties_matter(items: list[object], keys: list[Any]) -> bool:
    """Whether the order of the items, which is not known, decides between two with equal keys."""
    if not isinstance(items, Sample):
        return False
    return is_open(items) or not all(isinstance(key, str | int) for key in keys) or len(set(keys)) < len(keys)


def sort(
    evaluator: Evaluator,
    value: object,
    /,
    reverse: object = False,
    case_sensitive: object = False,
    attribute: object = None,
) -> list[object]:
    items = elements(evaluator, value)
    has_several_keys = isinstance(attribute, str) and "," in attribute
    keys = None if has_several_keys else _keys(evaluator, items, case_sensitive, attribute)
    if keys is None or holes_in(reverse) or _ties_matter(items, keys):
        return Sample(items) if is_open(items) else unordered(items)
    order = sorted(range(len(items)), key=lambda index: [keys[index]], reverse=bool(reverse))
    return [items[index] for index in order]


def _extreme(
    pick: Callable[..., int],
    evaluator: Evaluator,
    value: object,
    /,
    case_sensitive: object = False,
    attribute: object = None,
) -> object:
    items = elements(evaluator, value)
    keys = _keys(evaluator, items, case_sensitive, attribute)
    if keys is None or _ties_matter(items, keys):
        raise NotModelledError
    return items[pick(range(len(items)), key=keys.__getitem__)] if items else Undefined("item")


def _unique(
    evaluator: Evaluator, value: object, /, case_sensitive: object = None, attribute: object = None
) -> list[object]:
    items = elements(evaluator, value)
    keys = _keys(evaluator, items, case_sensitive, attribute)
    if keys is None or _ties_matter(items, keys):
        return Sample(items)
    if any(isinstance(key, list | dict) for key in keys):  # Jinja's filter fails, and Ansible's own takes over.
        if attribute is not None:
            raise NotModelledError
        return _distinct(evaluator, known(evaluator, items))
    first: dict[object, object] = {}
    for key, item in zip(keys, items, strict=True):
        first.setdefault(key, item)
    return like(items, first.values())


def _distinct(evaluator: Evaluator, items: list[object]) -> list[object]:
    evaluator.spend(len(items) ** 2 // 200)
    return [item for index, item in enumerate(items) if item not in items[:index]]


def _set_operation(name: str, evaluator: Evaluator, value: object, /, b: object) -> list[object]:
    """From ansible-core 2.16 these go through Python's sets, which have no order."""
    if not all(isinstance(side, list | dict | Unknown) for side in (value, b)):
        raise NotModelledError
    first, second = ([evaluator.settle(item) for item in elements(evaluator, side)] for side in (value, b))
    evaluator.spend(len(first) * len(second) // 200)
    is_first_sure, is_second_sure = (not is_open(operators.items_of(side)) for side in (value, b))
    both = [*first, *second]
    if not (is_first_sure and is_second_sure) or holes_in(both) or operators.has_tuple(both):
        if name == "difference" and is_second_sure:
            return Sample(item for item in first if holes_in(item) or operators.has_tuple(item) or item not in second)
        if name == "intersect" and is_second_sure and not holes_in(second):
            return Sample(item for item in first if holes_in(item) or item in second)
        return Sample(first if name in ("difference", "intersect") else both)
    kept = {
        "union": lambda item: True,
        "intersect": lambda item: item in first and item in second,
        "difference": lambda item: item not in second,
        "symmetric_difference": lambda item: (item in first) != (item in second),
    }[name]
    found = list(filter(kept, both))
    distinct = _distinct(evaluator, found)
    # 1, 1.0 and true are one member, and which of them stays depends on the version.
    spellings = list({repr(item): item for item in found}.values())
    return unordered(distinct) if len(spellings) == len(distinct) else Sample(spellings)


def _sum(evaluator: Evaluator, value: object, /, attribute: object = None, start: object = 0) -> object:
    items = elements(evaluator, value)
    terms = [field(evaluator, item, attribute) for item in items]
    if isinstance(start, list):
        return concatenated([start, *map(operators.items_of, terms), Sample() if isinstance(items, Sample) else []])
    numbers = known(evaluator, like(items, terms))
    if not all(isinstance(number, int) for number in numbers):  # Python 3.12 changed how floats are added.
        raise NotModelledError
    return sum(numbers, known(evaluator, start))


def product(evaluator: Evaluator, /, *values: object) -> list[object]:
    columns = [elements(evaluator, value) for value in values]
    evaluator.spend(math.prod(map(len, columns)))
    rows: list[object] = list(map(Tuple, itertools.product(*columns)))
    if any(map(is_open, columns)):
        return Sample(rows)
    return unordered(rows) if any(isinstance(column, Sample) for column in columns) else rows


def _zip(evaluator: Evaluator, /, *values: object) -> list[object]:
    columns = [elements(evaluator, value) for value in values]
    if any(isinstance(column, Sample) for column in columns):
        return Sample(product(evaluator, *columns))
    return list(map(Tuple, zip(*columns, strict=False)))


def zip_longest(evaluator: Evaluator, /, *values: object, fillvalue: object = None) -> list[object]:
    columns = [elements(evaluator, value) for value in values]
    if any(isinstance(column, Sample) for column in columns):
        return Sample(product(evaluator, *([*column, fillvalue] for column in columns)))
    evaluator.spend(len(columns) * max(map(len, columns), default=0))
    return list(map(Tuple, itertools.zip_longest(*columns, fillvalue=fillvalue)))


def subelements(
    evaluator: Evaluator, value: object, /, subelements: object, skip_missing: object = False
) -> list[object]:
    if isinstance(value, dict):
        value = Sample([*value.values(), value.rest]) if isinstance(value, Partial) else list(value.values())
    items, path = elements(evaluator, value), known(evaluator, subelements)
    parts: list[list[object]] = [Sample() if isinstance(items, Sample) else []]
    for item in items:
        children = field(evaluator, item, ".".join(path) if isinstance(path, list) else path)
        if not isinstance(children, Undefined):  # It is skipped, or else the task fails.
            found = elements(evaluator, children)
            parts.append(like(found, (Tuple([item, child]) for child in found)))
    return concatenated(parts)


FILTERS: dict[str, Callable[..., object]] = {
    **{name: partial(_set_operation, name) for name in ("union", "intersect", "difference", "symmetric_difference")},
    "count": _length,
    "first": partial(_end, 0),
    "flatten": flatten,
    "join": join,
    "last": partial(_end, -1),
    "length": _length,
    "list": _list,
    "max": partial(_extreme, max),
    "min": partial(_extreme, min),
    "product": product,
    "reverse": _reverse,
    "sort": sort,
    "subelements": subelements,
    "sum": _sum,
    "unique": _unique,
    "zip": _zip,
    "zip_longest": zip_longest,
}
