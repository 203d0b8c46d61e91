"""The arguments of a Kubernetes task in one world, as data."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from hookcheck.effects.ansible.scope import OMIT
from hookcheck.effects.jinja.evaluator import Evaluator, Templated
from hookcheck.effects.jinja.values import Partial, Sample
from hookcheck.model import limits
from hookcheck.model.holes import Hole, is_known
from hookcheck.syntax.data import Map, Seq

Object = Mapping[Any, Any]
DEFINITION = ("definition", "resource_definition", "inline", "inline_data")
_UNKNOWN = Hole.UNKNOWN.named("value")
_LOOKS_TYPED = re.compile(r"-?[\d.]+|True|False|None|[\[{].*|", re.DOTALL)
_ONE_VARIABLE = re.compile(r"\{\{\s*\w+\s*\}\}")


def settled(value: object, evaluator: Evaluator, depth: int = 0) -> Any:
    """`value` as data and holes, in which mappings and lists keep the positions of what was written."""
    raw = value.raw if isinstance(value, Templated) else value
    value = evaluator.force(value)
    if isinstance(value, Partial | Sample) or depth > limits.NESTING:
        return evaluator.data(value) if isinstance(value, Partial) else _UNKNOWN
    if isinstance(value, dict):
        evaluator.spend(len(value))
        return copied(raw if isinstance(raw, Map) else value, dict(_entries(value, evaluator, depth)))
    if isinstance(value, list | tuple):
        evaluator.spend(len(value))
        items: list[Any] = []
        if isinstance(raw, Seq) and len(raw) == len(value):
            items = Seq(raw.source, raw.start)
            items.offsets = raw.offsets
        items += [_leaf(item, evaluator, depth) for item in value]
        return items
    return evaluator.data(value)


def copied(origin: object, content: Object) -> dict[Any, Any]:
    """`content`, with the positions of `origin` if it has any."""
    if not isinstance(origin, Map):
        return dict(content)
    mapping = Map(origin.source, origin.start)
    mapping.update(content)
    mapping.places = {key: place for key, place in origin.places.items() if key in content}
    return mapping


def _entries(mapping: Object, evaluator: Evaluator, depth: int) -> Iterator[tuple[object, object]]:
    for key, item in mapping.items():
        if (value := _leaf(item, evaluator, depth)) != OMIT:
            yield key, value
        elif key == "namespace":  # It is left out for the kinds that have none.
            yield key, _UNKNOWN


def _leaf(item: object, evaluator: Evaluator, depth: int) -> object:
    """Whether a template gives a number or its digits depends on the version of Ansible, so that is left open."""
    value = settled(item, evaluator, depth + 1)
    if not isinstance(item, Templated) or not isinstance(item.raw, str) or isinstance(value, dict | list):
        return value
    if isinstance(value, str):
        return _UNKNOWN if is_known(value) and _LOOKS_TYPED.fullmatch(value) else value
    return value if value is not None and _ONE_VARIABLE.fullmatch(item.raw) else _UNKNOWN
