"""Subscripts, iteration, comparison and arithmetic, over values that may be unknown."""

from __future__ import annotations

import operator
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

from hookcheck.effects.jinja.values import (
    NO_ELSE,
    Navigable,
    NotModelledError,
    Opaque,
    Partial,
    Sample,
    Sketch,
    Truth,
    Tuple,
    Undefined,
    Unknown,
    Unordered,
    View,
    computed_from,
    disjunction,
    free_variable,
    holes_in,
    is_open,
    negation,
    unknown,
)
from hookcheck.model import limits
from hookcheck.model.holes import Hole, derived, fill, is_known, sole_hole

if TYPE_CHECKING:
    from hookcheck.effects.jinja.evaluator import Evaluator

_Operator = Callable[[Any, Any], Any]
COMPARISONS: dict[str, _Operator] = {
    "eq": operator.eq,
    "ne": operator.ne,
    "lt": operator.lt,
    "lteq": operator.le,
    "gt": operator.gt,
    "gteq": operator.ge,
}
_ARITHMETIC: dict[str, _Operator] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
    "**": operator.pow,
}
# What an operation raises for arguments that it does not model, or that Ansible refuses too.
FAILURES = (NotModelledError, TypeError, ValueError, AttributeError, ArithmeticError, LookupError)
_MOST_CHOICES = 8


def bounded(length: int) -> None:
    if length > limits.TEXT_LENGTH:
        raise limits.LimitError(f"a value grows past the limit of {limits.TEXT_LENGTH:,} characters or items")


def known(evaluator: Evaluator, value: object) -> Any:
    """`value` as plain data, for an operation that needs all of it."""
    if type(value) is str and is_known(value):  # Most arguments are such constants.
        return value
    value = evaluator.settle(value)
    if holes_in(value) or has_tuple(value):
        raise NotModelledError
    return value


def has_tuple(value: object) -> bool:
    if isinstance(value, dict):
        return any(map(has_tuple, value.values()))
    return isinstance(value, list) and (isinstance(value, Tuple) or any(map(has_tuple, value)))


def joined(texts: Sequence[str], separator: str = "") -> str:
    bounded(sum(map(len, texts)) + len(separator) * len(texts))
    text = separator.join(texts)
    return Sketch(text) if any(isinstance(part, Sketch) for part in (separator, *texts)) else text


def member(evaluator: Evaluator, owner: object, key: object) -> object:
    """`owner[key]`."""
    if isinstance(owner, Navigable) and isinstance(key, str):
        return evaluator.variable(owner.members, key)
    if type(owner) is dict and key in owner and not holes_in(key):  # By far the commonest case.
        return owner[key]
    if isinstance(owner, Undefined):
        return computed_from() if owner is NO_ELSE else owner
    if isinstance(owner, str) and holes_in(owner):
        name = f"{sole_hole(owner) or 'value'}.{fill(str(key), 'any')}"
        return free_variable(name) if owner.startswith(Hole.UNKNOWN) else Unknown(derived(name, owner))
    if isinstance(owner, View | Opaque):
        return computed_from()
    if isinstance(key, str) and holes_in(key):
        if isinstance(owner, Partial) or not isinstance(owner, dict | list) or not 0 < len(owner) <= _MOST_CHOICES:
            return computed_from(key, getattr(owner, "rest", ""))
        if evaluator.testing and evaluator.allows_undefined:  # It may be missing, so no choice would decide this.
            return computed_from(key)
        return _any_of(evaluator, owner, key)
    if isinstance(owner, dict):
        if key in owner:
            return owner[key]
        if isinstance(owner, Partial):
            return member(evaluator, owner.rest, key) if isinstance(owner.rest, Unknown) else owner.rest
        if unsure := holes_in(list(owner)):  # One of those may be this key.
            return computed_from(unsure)
    elif isinstance(owner, list | str) and isinstance(key, int):
        if isinstance(owner, Sample) and owner and (is_open(owner) or -len(owner) <= key < len(owner)):
            return _any_of(evaluator, owner, key)
        if -len(owner) <= key < len(owner):
            return owner[key]
    if isinstance(key, str) and hasattr(owner, key):
        return computed_from()
    # Whoever overrides a default may well add the key.
    return unknown(str(key)) if evaluator.read_default else Undefined(str(key))


def _any_of(evaluator: Evaluator, owner: dict[Any, Any] | list[Any], key: object) -> object:
    choice: Hashable = ("member", key, *(item if isinstance(item, str | int) else None for item in owner))
    if evaluator.allows_undefined and evaluator.world.choose(("missing", choice), (False, True)):
        return Undefined(fill(str(key), "item"), optional=True)
    return evaluator.world.choose(choice, list(owner.values()) if isinstance(owner, dict) else owner)


def sliced(owner: object, bounds: Sequence[Any]) -> object:
    is_plain = all(isinstance(bound, int | None) for bound in bounds) and bounds[2] != 0
    if isinstance(owner, list) and not isinstance(owner, View if is_plain else Tuple):
        if isinstance(owner, Sample) or not is_plain:
            return Sample(owner)
        return (Tuple if isinstance(owner, Tuple) else list)(owner[slice(*bounds)])
    if isinstance(owner, str) and is_plain and not holes_in(owner):
        return owner[slice(*bounds)]
    return computed_from(owner, bounds)


def iterate(evaluator: Evaluator, read: Callable[[], object]) -> list[object]:
    """The items to try. A list that is only empty by default gets one that is unknown."""
    outer, evaluator.read_default = evaluator.read_default, False
    items = items_of(read())
    if not items and (evaluator.read_default or isinstance(items, Sample)):
        items = Sample([unknown("item")])
    evaluator.read_default |= outer
    return items


def items_of(value: object) -> list[object]:
    if isinstance(value, list):
        return value
    if isinstance(value, Partial):
        return Sample([*value, computed_from(value.rest)])
    if isinstance(value, dict):
        return Sample(value) if holes_in(list(value)) and len(value) > 1 else list(value)
    if isinstance(value, Undefined) and value.optional:
        return []
    return Sample([computed_from(value)])


def concatenated(parts: Iterable[list[object]]) -> list[object]:
    items: list[object] = []
    kinds = set()
    for part in parts:
        items += part
        kinds.add(type(part))
        bounded(len(items))
    if Sample in kinds:
        return Sample(items)
    return Unordered(items) if Unordered in kinds else items


def compare(evaluator: Evaluator, name: str, left: object, right: object) -> Truth:
    if name in ("in", "notin"):
        found = contains(evaluator, right, left)
        return found if name == "in" else negation(found)
    if isinstance(right, Unknown) and name in ("eq", "ne"):
        left, right = right, left
    if isinstance(left, Unknown) and isinstance(right, int) and name in ("eq", "ne", "gt"):
        # As in `result.rc != 0`, which says what the status itself says.
        return left if (name == "eq") == bool(right) else negation(left)
    if isinstance(left, Undefined) or isinstance(right, Undefined):
        goes_on = left is NO_ELSE or right is NO_ELSE or evaluator.allows_undefined  # Or else the task fails.
        return computed_from() if goes_on else name == "ne"
    left, right = evaluator.settle(left), evaluator.settle(right)
    if name in ("eq", "ne") and _differ_in_size(left, right):
        return name == "ne"
    if holes_in(left) or holes_in(right) or isinstance(left, View) or isinstance(right, View):
        return computed_from(left, right)
    if isinstance(left, str) != isinstance(right, str) and str(left) == str(right):
        return computed_from()  # An inventory or `key=value` arguments may give either type.
    if left == right and (has_tuple(left) or has_tuple(right)):
        return computed_from()
    try:
        return bool(COMPARISONS[name](left, right))
    except TypeError:
        return computed_from()


def _differ_in_size(left: object, right: object) -> bool:
    if not isinstance(left, list) or not isinstance(right, list) or is_open(left) or is_open(right):
        return False
    return len(left) != len(right)


def contains(evaluator: Evaluator, owner: object, item: object) -> Truth:
    if isinstance(owner, Partial) and not holes_in(key := evaluator.key(item)):
        return is_defined(evaluator.force(member(evaluator, owner, key)))
    if isinstance(owner, str) and isinstance(item, str) and not holes_in(item) and not isinstance(owner, Sketch):
        if is_known(owner):
            return item in owner
        may_be_data = owner.startswith(("[", "{")) or sole_hole(owner)
        return (not may_be_data and item in fill(owner, "\0")) or computed_from(owner)
    if isinstance(owner, list | dict) and not is_open(owner):
        found: Truth = False
        evaluator.spend(len(owner) // 20)
        for other in owner:
            found = disjunction(found, compare(evaluator, "eq", item, evaluator.force(other)))
            if found is True:
                break
        return found
    return (not isinstance(owner, Undefined) or owner is NO_ELSE) and computed_from(owner, item)


def is_defined(value: object) -> Truth:
    if isinstance(value, Unknown):
        return value if value.if_true != value.if_false else computed_from(value)
    return not isinstance(value, Undefined)


def arithmetic(evaluator: Evaluator, symbol: str, left: object, right: object) -> object:
    if symbol == "+" and (isinstance(left, list) or isinstance(right, list)):
        items = concatenated((items_of(left), items_of(right)))
        evaluator.spend(len(items))
        has_tuples = isinstance(left, Tuple) or isinstance(right, Tuple)
        return Tuple(items) if has_tuples and not isinstance(items, Sample) else items
    if symbol == "+" and isinstance(left, str) and isinstance(right, str):
        both_unknown = isinstance(left, Unknown) and isinstance(right, Unknown)
        return computed_from(left, right) if both_unknown else joined((left, right))
    if holes_in([left, right]) or any(isinstance(side, Tuple | dict) for side in (left, right)):
        return computed_from(left, right)
    _refuse_huge(evaluator, symbol, left, right)
    try:
        result = _ARITHMETIC[symbol](left, right)
    except (TypeError, ArithmeticError):
        return computed_from()
    return computed_from() if isinstance(result, complex) else result


def _refuse_huge(evaluator: Evaluator, symbol: str, left: object, right: object) -> None:
    if isinstance(left, int) and isinstance(right, int):
        bits = left.bit_length() * abs(right) if symbol == "**" else left.bit_length() + right.bit_length()
        if bits > limits.NUMBER_BITS:
            raise limits.LimitError(f"a number grows past the limit of {limits.NUMBER_BITS} bits")
    elif symbol == "*":
        for repeated, count in ((left, right), (right, left)):
            if isinstance(repeated, str | list) and isinstance(count, int):
                bounded(max(len(repeated), 1) * abs(count))
                evaluator.spend(len(repeated) * abs(count) // 100)
