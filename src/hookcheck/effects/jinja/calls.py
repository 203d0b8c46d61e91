"""Global functions, and the methods that change nothing."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from hookcheck.effects.jinja import filters, mappings, operators, sequences, strings
from hookcheck.effects.jinja.frames import Namespace
from hookcheck.effects.jinja.operators import known
from hookcheck.effects.jinja.values import (
    Partial,
    Sample,
    Undefined,
    Unknown,
    View,
    computed_from,
    holes_in,
    like,
)
from hookcheck.model import limits
from hookcheck.model.holes import Hole

if TYPE_CHECKING:
    from hookcheck.effects.jinja.evaluator import Evaluator, Variables


def function(
    evaluator: Evaluator, variables: Variables, name: str, given: list[object], named: dict[str, object]
) -> object:
    try:
        match name, given:
            case "lookup" | "query" | "q", _ if "seed" in named:  # Random, but the same on each run.
                return computed_from(Hole.UNKNOWN.named("seeded"), named)
            case "lookup" | "query" | "q", [str(plugin), *terms]:
                options = {key: value for key, value in named.items() if key not in ("wantlist", "errors")}
                found = evaluator.lookup(evaluator, variables, plugin.rpartition(".")[2], terms, options)
                as_list = name != "lookup" or known(evaluator, named.get("wantlist"))
                return found if as_list else _looked_up(evaluator, plugin, found)
            case "now", _:
                return Unknown(Hole.VOLATILE.named("now"))
            case "dict" | "namespace", [] | [_]:
                base = mappings.as_mapping(evaluator, given[0]) if given else {}
                mapping = mappings.merge(evaluator, base, named, False, "replace")
                return mapping if name == "dict" else Namespace(mapping)
            case "range", _ if not named and len(numbers := range(*known(evaluator, given))) <= limits.LOOP_ITEMS:
                return View(numbers)
    except operators.FAILURES:
        pass
    return computed_from(Hole.UNKNOWN.named(name), given)


def _looked_up(evaluator: Evaluator, plugin: str, found: object) -> object:
    """`lookup` joins strings with commas, and gives any other lone result as it is."""
    if not isinstance(found, list):
        return found
    if not found or (isinstance(found, Sample) and evaluator.testing):
        return computed_from(found) if found or evaluator.testing else found  # No result is null or a list, by version.
    if len(found) == 1 or plugin.endswith("first_found"):
        return evaluator.world.choose(("found", *map(holes_in, found), len(found)), found)
    items = like(found, map(evaluator.force, found))
    if any(isinstance(item, Unknown) for item in items):
        return computed_from(items)
    return sequences.join(evaluator, items, ",") if all(isinstance(item, str) for item in items) else items


def method(evaluator: Evaluator, owner: object, name: str, given: list[object], named: dict[str, object]) -> object:
    if isinstance(owner, Unknown) and name == "get" and given and not named:
        found = operators.member(evaluator, owner, evaluator.key(given[0]))
        return filters.default(evaluator, found, given[1] if len(given) > 1 else None)
    if isinstance(owner, Undefined):
        return owner
    table = next((table for kind, table in METHODS.items() if isinstance(owner, kind)), {})
    return filters.attempt(evaluator, table.get(name), owner, given, named)


def _get(evaluator: Evaluator, owner: dict[Any, Any], key: object, fallback: object = None, /) -> object:
    key = evaluator.key(key)
    if key not in owner and isinstance(key, str) and hasattr(dict, key) and not isinstance(owner, Partial):
        known(evaluator, list(owner))
        return fallback
    with evaluator.allowing_undefined():
        return filters.default(evaluator, evaluator.force(operators.member(evaluator, owner, key)), fallback)


def _view(column: int | None, evaluator: Evaluator, owner: dict[Any, Any], /) -> list[object]:
    pairs = mappings.pairs(evaluator, owner)
    entries = [pair if column is None else pair[column] for pair in pairs]
    return Sample(entries) if isinstance(pairs, Sample) else View(entries)


def _copy(evaluator: Evaluator, owner: list[Any] | dict[Any, Any], /) -> object:
    evaluator.spend(len(owner))
    if isinstance(owner, list):
        return like(owner, owner)
    return Partial(owner, owner.rest) if isinstance(owner, Partial) else dict(owner)


def _index(evaluator: Evaluator, owner: list[Any], item: object, /) -> object:
    return list.index(known(evaluator, owner), known(evaluator, item))


METHODS: dict[type, dict[str, Callable[..., object]]] = {
    str: {
        **strings.METHODS,
        "join": lambda evaluator, separator, items, /: sequences.join(evaluator, items, separator),
    },
    list: {"copy": _copy, "index": _index},
    dict: {
        "copy": _copy,
        "get": _get,
        "items": partial(_view, None),
        "keys": partial(_view, 0),
        "values": partial(_view, 1),
    },
}
