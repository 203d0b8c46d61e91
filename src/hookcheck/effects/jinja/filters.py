"""Filters. One that is not here gives a hole of the same kind as its input."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from hookcheck.effects.jinja import operators, predicates, strings
from hookcheck.effects.jinja.values import Partial, Sample, Undefined, Unknown, computed_from, holes_in, truth
from hookcheck.model import limits
from hookcheck.model.holes import Hole

if TYPE_CHECKING:
    from hookcheck.effects.jinja.evaluator import Evaluator

_RANDOM = {"random", "shuffle", "random_mac"}
_TRUE = {"true", "yes", "on", "1"}


class Arguments(NamedTuple):
    positional: list[object]
    named: dict[str, object]

    def get(self, index: int, name: str, default: object = None) -> object:
        return self.positional[index] if index < len(self.positional) else self.named.get(name, default)


def apply(evaluator: Evaluator, name: str, value: object, arguments: Arguments) -> object:
    if name in ("default", "d"):
        return _default(evaluator, value, arguments)
    if isinstance(value, Undefined) or name == "mandatory":
        return value
    if _differs_each_time(name, arguments):
        return Unknown(Hole.VOLATILE.named(name))
    if name in predicates.RESULTS:  # The spelling from before Ansible 2.5.
        return predicates.check(evaluator, name, value, ())
    if name in _STRUCTURAL:
        return _STRUCTURAL[name](evaluator, name, value, arguments)
    value, positional = evaluator.settle(value), [evaluator.settle(item) for item in arguments.positional]
    if name == "format" and isinstance(value, str):
        return operators.formatted(evaluator, value, positional)
    if arguments.named and name not in strings.LAYOUTS:
        return Sample(value) if isinstance(value, list) and name in ("sort", "unique") else computed_from(value)
    result = strings.transform(evaluator, name, value, positional)
    return computed_from(value, positional, arguments.named) if result is None else result


def pairs(value: object) -> list[list[object]]:
    if not isinstance(value, dict):
        return [[computed_from(value), computed_from(value)]]
    rest: list[list[object]] = [[computed_from(value), value.rest]] if isinstance(value, Partial) else []
    return [[key, item] for key, item in value.items()] + rest


def flatten(evaluator: Evaluator, value: object, levels: int) -> list[object]:
    items = operators.items_of(value)
    is_sample = isinstance(items, Sample)
    flat: list[object] = []
    for item in map(evaluator.force, items) if levels else items:
        nested = flatten(evaluator, item, levels - 1) if isinstance(item, list) and levels else [item]
        is_sample |= isinstance(nested, Sample)
        flat += nested
        evaluator.spend()
    return Sample(flat) if is_sample else flat


def _differs_each_time(name: str, arguments: Arguments) -> bool:
    if name in _RANDOM:
        return "seed" not in arguments.named
    if name == "password_hash":
        return arguments.get(1, "salt") is None
    return name == "strftime" and arguments.get(0, "second") is None


def _default(evaluator: Evaluator, value: object, arguments: Arguments) -> object:
    fallback = arguments.get(0, "default_value", "")
    if isinstance(value, Unknown):
        # A condition stays open either way, and an empty fallback shows nothing new.
        if evaluator.testing or not value.startswith(Hole.UNKNOWN) or truth(fallback) is False:
            return value
        return evaluator.world.choose(("default", str(value)), (fallback, value))
    is_missing = isinstance(value, Undefined) or (arguments.get(1, "boolean") and truth(value) is False)
    return fallback if is_missing else value


def _bool(evaluator: Evaluator, name: str, value: object, arguments: Arguments) -> object:
    if isinstance(value, str) and holes_in(value):
        return value if isinstance(value, Unknown) else computed_from(value)
    return str(value).strip().lower() in _TRUE


def _length(evaluator: Evaluator, name: str, value: object, arguments: Arguments) -> object:
    if isinstance(value, Sample | Partial) or (isinstance(value, str) and holes_in(value)):
        return computed_from(value)
    return len(value) if isinstance(value, str | list | dict) else computed_from()


def _end(evaluator: Evaluator, name: str, value: object, arguments: Arguments) -> object:
    return operators.member(evaluator, value, 0 if name == "first" else -1)


def _list(evaluator: Evaluator, name: str, value: object, arguments: Arguments) -> object:
    return value if isinstance(value, Unknown) else operators.items_of(value)


def _flatten(evaluator: Evaluator, name: str, value: object, arguments: Arguments) -> object:
    levels = arguments.get(0, "levels")
    return flatten(evaluator, value, min(levels, limits.NESTING) if isinstance(levels, int) else limits.NESTING)


def _entries(evaluator: Evaluator, name: str, value: object, arguments: Arguments) -> object:
    keys = [evaluator.key(arguments.named.get(f"{part}_name", part)) for part in ("key", "value")]
    entries = [dict(zip(keys, pair, strict=True)) if name == "dict2items" else pair for pair in pairs(value)]
    return entries if type(value) is dict else Sample(entries)


def _combine(evaluator: Evaluator, name: str, value: object, arguments: Arguments) -> object:
    merged: dict[object, object] = {}
    rest: object = None
    for part in map(evaluator.force, [*(value if isinstance(value, list) else [value]), *arguments.positional]):
        for key, item in part.items() if isinstance(part, dict) else ():
            merged[key] = _merged(evaluator, merged[key], item, arguments) if key in merged else item
        rest = part.rest if isinstance(part, Partial) else rest if isinstance(part, dict) else computed_from(part)
    evaluator.spend(len(merged))
    return merged if rest is None else Partial(merged, rest)


def _merged(evaluator: Evaluator, old: object, new: object, arguments: Arguments) -> object:
    if not arguments.named:
        return new
    old, new = evaluator.force(old), evaluator.force(new)
    if arguments.named.get("recursive") and isinstance(new, dict) and isinstance(old, dict | Unknown):
        return _combine(evaluator, "combine", old, Arguments([new], arguments.named))
    keeps_items = arguments.named.get("list_merge", "replace") != "replace"
    return Sample([*old, *new]) if keeps_items and isinstance(old, list) and isinstance(new, list) else new


def _attribute(evaluator: Evaluator, item: object, path: object) -> object:
    for key in str(path).split("."):
        item = operators.member(evaluator, evaluator.force(item), int(key[:9]) if key.isdecimal() else key)
    return evaluator.force(item)


def _map(evaluator: Evaluator, name: str, value: object, arguments: Arguments) -> object:
    items = operators.items_of(value)
    if "attribute" in arguments.named:
        found = [_attribute(evaluator, item, arguments.named["attribute"]) for item in items]
        return type(items)(arguments.named.get("default", it) if isinstance(it, Undefined) else it for it in found)
    inner, *rest = arguments.positional or [""]
    given = Arguments(rest, arguments.named)
    evaluator.spend(len(items))
    return type(items)(apply(evaluator, str(inner).rpartition(".")[2], evaluator.force(item), given) for item in items)


def _select(evaluator: Evaluator, name: str, value: object, arguments: Arguments) -> object:
    items, test = operators.items_of(value), list(arguments.positional)
    path = test.pop(0) if name.endswith("attr") and test else None
    is_sample = isinstance(items, Sample)
    kept: list[object] = []
    for item in items:
        evaluator.spend()
        subject = evaluator.force(item) if path is None else _attribute(evaluator, item, path)
        verdict = predicates.check(evaluator, str(test[0]), subject, test[1:]) if test else truth(subject)
        is_sample |= isinstance(verdict, Unknown)
        if verdict is not name.startswith("reject"):
            kept.append(item)
    return Sample(kept) if is_sample else kept


def _set(evaluator: Evaluator, name: str, value: object, arguments: Arguments) -> object:
    other = arguments.get(0, "b", [])
    if name == "union":
        return operators.arithmetic(evaluator, "+", operators.items_of(value), other)
    return _select(evaluator, "select" if name == "intersect" else "reject", value, Arguments(["in", other], {}))


def _combinations(evaluator: Evaluator, name: str, value: object, arguments: Arguments) -> object:
    columns = [operators.items_of(column) for column in (value, *arguments.positional)]

    def rows(depth: int) -> Iterator[list[object]]:
        evaluator.spend()
        if depth == len(columns):
            yield []
        else:
            yield from ([item, *row] for item in columns[depth] for row in rows(depth + 1))

    is_sample = any(isinstance(column, Sample) for column in columns)
    if name == "zip" and not is_sample:
        return [list(row) for row in zip(*columns, strict=False)]
    return (Sample if is_sample else list)(rows(0))


def _subelements(evaluator: Evaluator, name: str, value: object, arguments: Arguments) -> object:
    path = arguments.get(0, "subelements")
    return Sample(
        [item, child]
        for item in operators.items_of(value)
        for child in operators.items_of(_attribute(evaluator, item, path))
    )


_STRUCTURAL: dict[str, Callable[[Evaluator, str, object, Arguments], object]] = {
    **dict.fromkeys(("length", "count"), _length),
    **dict.fromkeys(("first", "last"), _end),
    **dict.fromkeys(("dict2items", "dictsort", "items"), _entries),
    **dict.fromkeys(("select", "reject", "selectattr", "rejectattr"), _select),
    **dict.fromkeys(("union", "intersect", "difference"), _set),
    **dict.fromkeys(("product", "zip"), _combinations),
    "bool": _bool,
    "combine": _combine,
    "flatten": _flatten,
    "list": _list,
    "map": _map,
    "subelements": _subelements,
}
