"""The lookups that only rearrange their terms, such as those behind `with_items` and `with_together`."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from hookcheck.effects.jinja import mappings, operators, sequences
from hookcheck.effects.jinja.values import Partial, Sample, Tuple, Unknown, by_version, holes_in, like, truth, unknown

if TYPE_CHECKING:
    from hookcheck.effects.jinja.evaluator import Evaluator


def _items(evaluator: Evaluator, terms: object) -> list[object]:
    return sequences.flatten(evaluator, terms, 1, skip_nulls=False)


def _indexed_items(evaluator: Evaluator, terms: list[object]) -> list[object]:
    items = _items(evaluator, terms)
    is_sample = isinstance(items, Sample)
    return like(items, (Tuple([unknown("index") if is_sample else index, item]) for index, item in enumerate(items)))


def _rows(combine: Callable[..., list[object]], depth: int) -> Callable[..., list[object]]:
    """Ansible spreads a list that is an item of a column over the row."""

    def lookup(evaluator: Evaluator, terms: list[object]) -> list[object]:
        if isinstance(terms, Sample):
            return Sample([unknown("item")])
        # A column that is a string is one item before 2.19, and its characters from then on.
        columns = [
            evaluator.force(by_version([term], term)) if isinstance(term, str) and not holes_in(term) else term
            for term in map(evaluator.force, terms)
        ]
        rows = combine(evaluator, *columns)
        return like(rows, (_spread(evaluator, row, depth) for row in rows))

    return lookup


def _spread(evaluator: Evaluator, row: object, depth: int) -> list[object]:
    """Outside a condition an unknown item is taken to fill one place, or the other places would be lost."""
    cells = [evaluator.force(cell) for cell in operators.items_of(row)]
    parts = (evaluator.force(part) for cell in cells if isinstance(cell, list) for part in cell)
    is_deeper = depth > 1 and any(isinstance(part, list | Unknown) for part in parts)
    if is_deeper or (evaluator.testing and any(isinstance(cell, Unknown) for cell in cells)):
        return Sample([*sequences.flatten(evaluator, cells, skip_nulls=False), unknown("item")])
    return operators.concatenated(cell if isinstance(cell, list) else [cell] for cell in cells)


def _dict(evaluator: Evaluator, terms: list[object]) -> list[object]:
    entries = [mappings.dict2items(evaluator, evaluator.force(term)) for term in terms]
    return operators.concatenated([*entries, Sample() if isinstance(terms, Sample) else []])


def _subelements(evaluator: Evaluator, terms: list[object]) -> list[object]:
    owners, path = map(evaluator.force, terms[:2])
    pairs = sequences.subelements(evaluator, owners, path)
    kept: list[object] = []
    is_sample = False
    for pair in pairs:
        owner, child = operators.items_of(pair)
        owner = evaluator.force(owner)
        is_skipped = truth(evaluator.force(operators.member(evaluator, owner, "skipped")))
        is_sample |= not isinstance(is_skipped, bool)
        if is_skipped is not True:
            kept.append(Tuple([_without(evaluator, owner, str(path).split(".")), child]))
    return Sample(kept) if is_sample else like(pairs, kept)


def _without(evaluator: Evaluator, owner: object, path: list[str]) -> object:
    """This lookup takes the list out of its owner, which the filter of the same name does not."""
    if not isinstance(owner, dict) or path[0] not in owner:
        return owner
    rest = dict(owner)
    inner = evaluator.force(rest.pop(path[0]))
    if path[1:]:
        rest = {**owner, path[0]: _without(evaluator, inner, path[1:])}
    return Partial(rest, owner.rest) if isinstance(owner, Partial) else rest


LIST_LOOKUPS: dict[str, Callable[..., object]] = {
    "cartesian": _rows(sequences.product, 1),
    "dict": _dict,
    "flattened": lambda evaluator, terms: sequences.flatten(evaluator, terms),
    "indexed_items": _indexed_items,
    "items": _items,
    "list": lambda evaluator, terms: terms,
    "nested": _rows(sequences.product, 2),
    "subelements": _subelements,
    "together": _rows(sequences.zip_longest, 1),
}
