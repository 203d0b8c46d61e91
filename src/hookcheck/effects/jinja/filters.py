"""Applies a filter. A name, an argument or a type that no function here takes gives an unknown value."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

from hookcheck.effects.jinja import formatting, mappings, predicates, sequences, strings
from hookcheck.effects.jinja.operators import FAILURES, bounded, known
from hookcheck.effects.jinja.parsing import builtin_name
from hookcheck.effects.jinja.values import (
    NO_ELSE,
    NotModelledError,
    Sample,
    Undefined,
    Unknown,
    computed_from,
    like,
    truth,
)
from hookcheck.model.holes import Hole

if TYPE_CHECKING:
    from hookcheck.effects.jinja.evaluator import Evaluator

DEFAULT = ("default", "d")
_RANDOM = {"random", "shuffle", "random_mac"}


def apply(
    evaluator: Evaluator, name: str, value: object, positional: Sequence[object], named: Mapping[str, object]
) -> object:
    name = builtin_name(name)
    if isinstance(value, Undefined) and name not in DEFAULT:
        return computed_from() if value is NO_ELSE else value
    if _differs_each_time(name.rpartition(".")[2], positional, named):
        return Unknown(Hole.VOLATILE.named(name.rpartition(".")[2]))
    return attempt(evaluator, FILTERS.get(name), value, positional, named)


def attempt(
    evaluator: Evaluator,
    operation: Callable[..., object] | None,
    value: object,
    positional: Sequence[object],
    named: Mapping[str, object],
) -> object:
    """Python binds the arguments to the operation's signature, so one that it does not list cannot be overlooked."""
    try:
        if operation:
            result = operation(evaluator, value, *positional, **named)
            bounded(len(result) if isinstance(result, str | list) else 0)
            return result
    except FAILURES:
        pass
    return computed_from(*map(evaluator.settle, (value, *positional, *named.values())))


def _differs_each_time(name: str, positional: Sequence[object], named: Mapping[str, object]) -> bool:
    if name in _RANDOM:
        return "seed" not in named
    if name == "password_hash":
        return named.get("salt", positional[1] if len(positional) > 1 else None) is None
    return name == "strftime" and named.get("second", positional[0] if positional else None) is None


def default(evaluator: Evaluator, value: object, /, default_value: object = "", boolean: object = False) -> object:
    if isinstance(value, Unknown):
        # A condition stays open either way, and an empty fallback shows nothing new.
        if evaluator.testing or not value.startswith(Hole.UNKNOWN) or truth(default_value) is False:
            return value
        return evaluator.world.choose(("default", str(value)), (default_value, value))
    if isinstance(value, Undefined):
        return default_value
    is_kept = truth(value) if known(evaluator, boolean) else True
    if isinstance(is_kept, Unknown):
        return evaluator.world.choose(("empty", str(is_kept)), (value, default_value))
    return value if is_kept else default_value


def _ternary(
    evaluator: Evaluator, value: object, /, true_val: object, false_val: object, none_val: object = None
) -> object:
    if value is None and none_val is not None:
        return none_val
    if isinstance(verdict := truth(value), bool):
        return true_val if verdict else false_val
    options = (true_val, false_val) if none_val is None else (true_val, false_val, none_val)
    return evaluator.world.choose(("ternary", str(verdict), len(options)), options)


def _map(evaluator: Evaluator, value: object, /, *positional: object, **named: object) -> list[object]:
    items = _unless_empty(evaluator, value)
    if positional:
        name = known(evaluator, positional[0])
        return like(items, [apply(evaluator, name, evaluator.force(item), positional[1:], named) for item in items])
    if named.keys() - {"default"} != {"attribute"}:
        raise NotModelledError
    found = [sequences.field(evaluator, item, named["attribute"]) for item in items]
    if (fallback := named.get("default")) is None:
        return like(items, found)
    if "." in str(named["attribute"]) and isinstance(fallback, dict | list):
        raise NotModelledError  # Jinja looks the rest of the path up in the default.
    return like(items, [default(evaluator, item, fallback) for item in found])


def _unless_empty(evaluator: Evaluator, value: object) -> list[object]:
    """`map` and `select` take any false value for an empty list."""
    return [] if truth(value) is False else sequences.elements(evaluator, value)


def _select(
    keeps: bool, by_field: bool, evaluator: Evaluator, value: object, /, *positional: object, **named: object
) -> list[object]:
    items = _unless_empty(evaluator, value)
    path, *test = positional if by_field else (None, *positional)
    kept: list[object] = []
    is_sample = False
    for item in items:
        subject = sequences.field(evaluator, item, path)
        if test:
            verdict = predicates.check(evaluator, evaluator.text(test[0]), subject, test[1:], named)
        elif isinstance(subject, Undefined) and evaluator.allows_undefined:
            verdict = computed_from()  # In 2.19 the whole result is then undefined.
        else:
            verdict = truth(subject)
        is_sample |= isinstance(verdict, Unknown)
        if verdict is not (not keeps):
            kept.append(item)
    return Sample(kept) if is_sample else like(items, kept)


FILTERS: dict[str, Callable[..., object]] = {
    **formatting.FILTERS,
    **mappings.FILTERS,
    **sequences.FILTERS,
    **strings.FILTERS,
    **dict.fromkeys(DEFAULT, default),
    **{name: predicates.TESTS[name] for name in predicates.RESULTS},  # The spelling from before Ansible 2.5.
    "mandatory": lambda evaluator, value, /, msg=None: value,
    "map": _map,
    "reject": partial(_select, False, False),
    "rejectattr": partial(_select, False, True),
    "select": partial(_select, True, False),
    "selectattr": partial(_select, True, True),
    "ternary": _ternary,
}
