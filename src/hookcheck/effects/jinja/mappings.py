"""Filters on mappings. They move values without reading them, so an unknown one does not spoil the others."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from hookcheck.effects.jinja import operators, sequences
from hookcheck.effects.jinja.operators import known
from hookcheck.effects.jinja.values import (
    Deferred,
    Either,
    NotModelledError,
    Partial,
    Sample,
    Tuple,
    Undefined,
    Unknown,
    computed_from,
    holes_in,
    like,
    unknown,
)

if TYPE_CHECKING:
    from hookcheck.effects.jinja.evaluator import Evaluator

_Mapping = dict[Any, Any]
_LIST_MERGES = ("replace", "keep", "append", "prepend", "append_rp", "prepend_rp")


def pairs(evaluator: Evaluator, value: object, /) -> list[Any]:
    if not isinstance(value, dict):
        return Sample([Tuple([computed_from(value), computed_from(value)])])
    evaluator.spend(len(value))
    if not isinstance(value, Partial):
        return like(operators.items_of(value), map(Tuple, value.items()))
    # The last, unknown pair also stands for any that was replaced.
    found = [Tuple([key, item.value if isinstance(item, _Replaceable) else item]) for key, item in value.items()]
    return Sample([*found, Tuple([computed_from(value.rest), value.rest])])


def from_pairs(evaluator: Evaluator, entries: list[Any]) -> _Mapping:
    """Where the entries are only a sample, each may be absent, or be replaced by one whose key is not known."""
    mapping: _Mapping = {}
    is_sample = isinstance(entries, Sample)
    for position, (written, item) in enumerate(entries):
        key = evaluator.key(written)
        if holes_in(key):
            mapping = {name: _replaceable(name, old) for name, old in mapping.items()}
            evaluator.spend(len(mapping))
        if is_sample and key in mapping:
            item = Either(("entry", key, position), (mapping[key], item))
        mapping[key] = item
    if is_sample:
        return Partial({key: _replaceable(key, item) for key, item in mapping.items()}, unknown("mapping"))
    return mapping


def as_mapping(evaluator: Evaluator, value: object) -> _Mapping:
    """What `dict(value)` gives, for a mapping or a list of pairs."""
    if isinstance(value, dict):
        return value
    items = sequences.elements(evaluator, value)
    entries = [[item, item] if isinstance(item, Unknown) else item for item in map(evaluator.force, items)]
    if not all(isinstance(entry, list) and not isinstance(entry, Sample) for entry in entries):
        raise NotModelledError
    return from_pairs(evaluator, like(items, entries))


@dataclass(frozen=True, slots=True, eq=False)
class _Replaceable(Deferred):
    """A value that something unknown may have replaced. Like a default, it shows in messages and decides nothing."""

    key: object
    value: object

    def force(self, evaluator: Evaluator) -> object:
        evaluator.read_default = True
        return unknown(str(self.key)) if evaluator.testing else self.value


def _replaceable(key: object, value: object) -> object:
    return value if isinstance(value, _Replaceable) else _Replaceable(key, value)


def dict2items(
    evaluator: Evaluator, value: object, /, key_name: object = "key", value_name: object = "value"
) -> list[object]:
    names, entries = known(evaluator, [key_name, value_name]), pairs(evaluator, value)
    return like(entries, (dict(zip(names, pair, strict=True)) for pair in entries))


def _items2dict(
    evaluator: Evaluator, value: object, /, key_name: object = "key", value_name: object = "value"
) -> _Mapping:
    names, items = known(evaluator, [key_name, value_name]), sequences.elements(evaluator, value)
    entries = ([operators.member(evaluator, evaluator.force(item), name) for name in names] for item in items)
    return from_pairs(evaluator, like(items, entries))


def _dictsort(
    evaluator: Evaluator, value: object, /, case_sensitive: object = False, by: object = "key", reverse: object = False
) -> list[object]:
    column = ("key", "value").index(known(evaluator, by))
    return sequences.sort(evaluator, pairs(evaluator, value), reverse, case_sensitive, column)


def _combine(
    evaluator: Evaluator, /, *terms: object, recursive: object = False, list_merge: object = "replace"
) -> object:
    recursive, list_merge = known(evaluator, [recursive, list_merge])
    if list_merge not in _LIST_MERGES:
        raise NotModelledError
    layers: list[object] = []
    for term in map(evaluator.force, terms):
        if isinstance(term, Sample):
            layers += (_perhaps(evaluator, evaluator.force(layer)) for layer in term)
        else:
            layers += map(evaluator.force, term) if isinstance(term, list) else [term]
    layers = [layer for layer in layers if layer not in (None, "None", "null")]
    if len(layers) == 1 and not isinstance(layers[0], dict):
        raise NotModelledError
    merged = layers.pop() if layers else {}
    for layer in reversed(layers):  # As Ansible does, which matters for `keep` and for values of different types.
        merged = merge(evaluator, layer, merged, bool(recursive), str(list_merge))
    return merged


def _perhaps(evaluator: Evaluator, layer: object) -> object:
    return from_pairs(evaluator, Sample(layer.items())) if isinstance(layer, dict) else layer


def merge(evaluator: Evaluator, old: object, new: object, recursive: bool, list_merge: str) -> _Mapping:
    low, high = (side if isinstance(side, dict) else Partial({}, computed_from(side)) for side in (old, new))
    evaluator.spend(len(low) + len(high))
    is_plain = not recursive and list_merge == "replace"
    may_be_equal = list_merge in ("append", "prepend") and low.keys() == high.keys()
    if may_be_equal and known(evaluator, low) == known(evaluator, high):  # Ansible does not merge equal mappings.
        return high
    is_reordered = low.keys() == high.keys() and list(low) != list(high)
    if is_reordered and not holes_in(same := evaluator.settle(low)) and same == evaluator.settle(high):
        return high
    merged = dict(low)
    if isinstance(high, Partial) or holes_in(list(high)):
        merged = {key: _replaceable(key, item) for key, item in merged.items()}
    for key, item in high.items():
        below = low.get(key, computed_from(low.rest) if isinstance(low, Partial) else Undefined(""))
        if isinstance(item, Deferred) and key in low and isinstance(high, Partial):
            # A schema's optional property leaves the value below it in place.
            item = _Fallback(item, below)
        is_new = is_plain or isinstance(below, Undefined)
        merged[key] = item if is_new else _merged_value(evaluator, below, item, recursive, list_merge)
    rests = [side.rest for side in (high, low) if isinstance(side, Partial)]
    return Partial(merged, rests[0]) if rests else merged


@dataclass(frozen=True, slots=True, eq=False)
class _Fallback(Deferred):
    value: object
    otherwise: object

    def force(self, evaluator: Evaluator) -> object:
        value = evaluator.force(self.value)
        return self.otherwise if isinstance(value, Undefined) else value


def _merged_value(evaluator: Evaluator, old: object, new: object, recursive: bool, list_merge: str) -> object:
    old, new = evaluator.force(old), evaluator.force(new)
    if recursive and isinstance(old, dict | Unknown) and isinstance(new, dict):
        return merge(evaluator, old, new, recursive, list_merge)
    if list_merge == "replace" or not isinstance(old, list | Unknown) or not isinstance(new, list | Unknown):
        return new
    if isinstance(old, Unknown) and isinstance(new, Unknown):
        return computed_from(old, new)
    low, high = operators.items_of(old), operators.items_of(new)
    if any(isinstance(side, Sample | Tuple) for side in (low, high)):
        return Sample([*low, *high])
    if list_merge == "keep":
        return low
    if list_merge.endswith("_rp"):
        verdicts = [operators.contains(evaluator, high, evaluator.force(item)) for item in low]
        kept = [item for item, verdict in zip(low, verdicts, strict=True) if verdict is not True]
        low = Sample(kept) if holes_in(verdicts) else kept
    return operators.concatenated((low, high) if list_merge.startswith("append") else (high, low))


def _extract(evaluator: Evaluator, key: object, /, container: object, morekeys: object = None) -> object:
    more: Iterable[object] = morekeys if isinstance(morekeys, list) else [morekeys] * (morekeys is not None)
    if isinstance(morekeys, Sample | Tuple | Unknown):
        raise NotModelledError
    for step in (key, *more):
        container = operators.member(evaluator, evaluator.force(container), evaluator.key(step))
    return container


FILTERS: dict[str, Callable[..., object]] = {
    "combine": _combine,
    "dict2items": dict2items,
    "dictsort": _dictsort,
    "extract": _extract,
    "items": pairs,
    "items2dict": _items2dict,
}
