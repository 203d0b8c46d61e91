"""Puts sets of variables together, before any of them is templated."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from hookcheck.effects.ansible.deferred import UNSET
from hookcheck.effects.jinja.values import Guards, OneOf
from hookcheck.effects.worlds import Choice

Layer = Mapping[Any, Any]
Option = tuple[object, Guards]
_TREE_LEAVES = 12
_SERIES = Choice()  # One run has one Ansible.


def combined(layers: Sequence[Layer], *, merges: bool) -> Layer:
    """One layer for several, of which the last wins. `merges` is Ansible's `hash_behaviour = merge`."""
    if len(filled := [layer for layer in layers if layer]) == 1:
        return filled[0]
    result: dict[Any, Any] = {}
    for layer in filled:
        if merges or any(isinstance(value, OneOf) for value in layer.values()):
            layer = {name: laid_over(value, result.get(name, UNSET), merges=merges) for name, value in layer.items()}
        result.update(layer)
    return result


def laid_over(upper: object, lower: object, *, merges: bool) -> object:
    if upper is UNSET or lower is UNSET:
        return lower if upper is UNSET else upper
    if isinstance(upper, OneOf):
        options = [(laid_over(option, lower, merges=merges), guards) for option, guards in upper.options]
        return one_of(options, upper.choice)
    if merges and isinstance(upper, dict) and isinstance(lower, OneOf):
        options = [(laid_over(upper, option, merges=True), guards) for option, guards in lower.options]
        return one_of(options, lower.choice)
    if merges and isinstance(upper, dict) and isinstance(lower, dict):
        return combined([lower, upper], merges=True)
    return upper


def either(layers: Sequence[Layer]) -> Layer:
    """One layer for several, of which just one applies."""
    if len(layers) == 1:
        return layers[0]
    choice = Choice()
    names = dict.fromkeys(name for layer in layers for name in layer)
    return {name: one_of([(layer.get(name, UNSET), ()) for layer in layers], choice) for name in names}


def before_2_15(older: Layer, newer: Layer) -> Layer:
    """To lay over `newer`: where ansible-core before 2.15 gives another value, either one."""
    differing = {name: value for name, value in older.items() if not _is_same(value, newer.get(name, UNSET))}
    return {name: one_of([(UNSET, ()), (value, ())], _SERIES) for name, value in differing.items()}


def one_of(options: Sequence[Option], choice: Choice) -> object:
    """Values with the same `choice` go together. Past a size, that link is given up to keep the cost down."""
    first = options[0][0]
    if all(_is_same(option, first) for option, _ in options):
        return first
    tree = OneOf(tuple(options), choice)
    leaves = list(_leaves(tree, ()))
    if len(leaves) <= _TREE_LEAVES:
        return tree
    distinct: dict[object, Option] = {}
    for leaf, guards in leaves:
        key = _identity(leaf)
        is_guarded = key not in distinct or (distinct[key][1] and guards)
        distinct[key] = (leaf, guards if is_guarded else ())
    return OneOf(tuple(distinct.values()))


def untied(value: object) -> object:
    """The same alternatives, chosen apart from any others."""
    return OneOf(tuple(_leaves(value, ()))) if isinstance(value, OneOf) else value


def _leaves(value: object, guards: Guards) -> Iterator[Option]:
    if isinstance(value, OneOf):
        for option, own in value.options:
            yield from _leaves(option, own or guards)
    else:
        yield value, guards


def _identity(value: object) -> object:
    return (isinstance(value, str), repr(value)) if isinstance(value, str | int | float | None) else id(value)


def _is_same(first: object, second: object) -> bool:
    return first is second or _identity(first) == _identity(second)
