"""Subscripts, iteration, comparison and arithmetic, over values that may be unknown."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from hookcheck.effects.jinja.values import (
    Partial,
    Sample,
    Truth,
    Undefined,
    Unknown,
    computed_from,
    disjunction,
    free_variable,
    holes_in,
    negation,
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


def bounded(length: int) -> None:
    if length > limits.TEXT_LENGTH:
        raise limits.LimitError(f"a value grows past the limit of {limits.TEXT_LENGTH:,} characters or items")


def member(evaluator: Evaluator, owner: object, key: object) -> object:
    if isinstance(key, str) and not is_known(key) and isinstance(owner, dict | list):
        options = list(owner.values() if isinstance(owner, dict) else owner)
        if isinstance(owner, Partial) or not 0 < len(options) <= 8:
            return computed_from(key, getattr(owner, "rest", ""))
        return evaluator.world.choose(("member", key, len(options)), options)
    if isinstance(owner, dict) and key in owner:
        return owner[key]
    if isinstance(owner, Partial):
        return member(evaluator, owner.rest, key) if isinstance(owner.rest, Unknown) else owner.rest
    if isinstance(owner, dict) and (unsure := holes_in(list(owner))):  # One of those may be this key.
        return computed_from(unsure)
    if isinstance(owner, str) and not is_known(owner):
        name = f"{sole_hole(owner) or 'value'}.{fill(str(key), 'any')}"
        return free_variable(name) if owner.startswith(Hole.UNKNOWN) else Unknown(derived(name, owner))
    if isinstance(owner, Sample) and owner:
        return evaluator.world.choose(("member", key, len(owner)), owner)
    if isinstance(owner, list | str) and isinstance(key, int) and -len(owner) <= key < len(owner):
        return owner[key]
    if isinstance(owner, Undefined):
        return owner
    # Whoever overrides a default may well add the key.
    return Unknown(Hole.UNKNOWN.named(str(key))) if evaluator.read_default else Undefined(str(key))


def sliced(owner: object, bounds: Sequence[Any]) -> object:
    if isinstance(owner, list | str) and not (isinstance(owner, str) and holes_in(owner)):
        if isinstance(owner, Sample) or not all(isinstance(bound, int | None) for bound in bounds) or bounds[2] == 0:
            return Sample(owner) if isinstance(owner, list) else computed_from(bounds)
        return owner[slice(*bounds)]
    return computed_from(owner)


def iterate(evaluator: Evaluator, read: Callable[[], object]) -> list[object]:
    """The items to try. A list that is only empty by default gets one that is unknown."""
    outer, evaluator.read_default = evaluator.read_default, False
    items = items_of(read())
    if not items and (evaluator.read_default or isinstance(items, Sample)):
        items = Sample([Unknown(Hole.UNKNOWN.named("item"))])
    evaluator.read_default |= outer
    return items


def items_of(value: object) -> list[object]:
    if isinstance(value, list):
        return value
    if isinstance(value, Partial):
        return Sample([*value, computed_from(value.rest)])
    if isinstance(value, dict):
        return list(value)
    if isinstance(value, Undefined) and value.optional:
        return []
    return Sample([computed_from(value)])


def compare(evaluator: Evaluator, name: str, left: object, right: object) -> Truth:
    if name in ("in", "notin"):
        found = contains(evaluator, right, left)
        return found if name == "in" else negation(found)
    if isinstance(right, Unknown) and name in ("eq", "ne"):
        left, right = right, left
    if isinstance(left, Unknown) and isinstance(right, int) and name in ("eq", "ne", "gt"):
        # As in `result.rc != 0`, which says what the status itself says.
        return left if (name == "eq") == bool(right) else negation(left)
    if any(isinstance(side, Undefined) for side in (left, right)):
        return name == "ne"
    left, right = evaluator.settle(left), evaluator.settle(right)
    if holes_in([left, right]):
        return computed_from(left, right)
    if isinstance(left, str) != isinstance(right, str) and str(left) == str(right):
        return computed_from()  # Whether a rendered `1` or `True` is text depends on Ansible's version.
    try:
        return bool(COMPARISONS[name](left, right))
    except TypeError:
        return computed_from()


def contains(evaluator: Evaluator, owner: object, item: object) -> Truth:
    if isinstance(owner, Partial):
        return is_defined(evaluator.force(member(evaluator, owner, evaluator.key(item))))
    if isinstance(owner, str) and isinstance(item, str) and is_known(item):
        return item in fill(owner, "\0") or (not is_known(owner) and computed_from(owner))
    if isinstance(owner, list | dict) and not isinstance(owner, Sample):
        found: Truth = False
        for other in owner:
            found = disjunction(found, compare(evaluator, "eq", item, evaluator.force(other)))
        return found
    return not isinstance(owner, Undefined) and computed_from(owner, item)


def is_defined(value: object) -> Truth:
    if isinstance(value, Unknown):
        return value if value.if_true != value.if_false else computed_from(value)
    return not isinstance(value, Undefined)


def arithmetic(evaluator: Evaluator, symbol: str, left: object, right: object) -> object:
    if symbol == "+" and (isinstance(left, list) or isinstance(right, list)):
        first, second = items_of(left), items_of(right)
        bounded(len(first) + len(second))
        evaluator.spend(len(first) + len(second))
        return (Sample if Sample in (type(first), type(second)) else list)([*first, *second])
    if isinstance(left, str) and symbol == "%" and not isinstance(left, Unknown):
        return formatted(evaluator, left, right if isinstance(right, list) else [right])
    if symbol == "+" and isinstance(left, str) and isinstance(right, str):
        bounded(len(left) + len(right))
        return computed_from(left, right) if isinstance(left, Unknown) and isinstance(right, Unknown) else left + right
    if holes_in([left, right]):
        return computed_from(left, right)
    _refuse_huge(evaluator, symbol, left, right)
    try:
        return _ARITHMETIC[symbol](left, right)
    except (TypeError, ArithmeticError):
        return computed_from()


def formatted(evaluator: Evaluator, pattern: str, values: Sequence[object], slot: str = "%s") -> object:
    """Only plain slots are filled, as a width can ask for any amount of memory."""
    parts = pattern.replace("%d", "%s").split(slot)
    texts = [evaluator.text(value) for value in values]
    if len(parts) != len(texts) + 1:
        return computed_from(pattern, texts)
    bounded(len(pattern) + sum(map(len, texts)))
    return "".join(part + text for part, text in zip(parts, [*texts, ""], strict=True))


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
