"""Finds one's way in objects whose values may have any type, and may or may not know their positions."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from hookcheck.model.holes import is_known, show
from hookcheck.model.source import Span
from hookcheck.syntax.data import Map, Seq, span_of

Object = Mapping[Any, Any]
Trail = tuple[Any, ...]  # The keys and indexes that lead from an object to one of its values.

_UNNAMESPACED = re.compile(r"Cluster\w+|Namespace|PersistentVolume|CustomResourceDefinition|APIService|\w+Class")
_POD_TEMPLATE = ("spec", "template", "spec")
_POD_SPECS: dict[str, Trail] = {
    "Pod": ("spec",),
    "CronJob": ("spec", "jobTemplate", *_POD_TEMPLATE),
    **dict.fromkeys(
        ("Job", "Deployment", "DaemonSet", "StatefulSet", "ReplicaSet", "ReplicationController"), _POD_TEMPLATE
    ),
}


class Stray(Enum):
    """What an unknown field most likely is."""

    MISSPELT = auto()
    MISPLACED = auto()
    REPEATED = auto()  # It is also in its right place, with the same value.
    SURPLUS = auto()  # No slip for a real field.


@dataclass(frozen=True, slots=True)
class Fault:
    """What is wrong at one place of an object."""

    trail: Trail
    message: str
    remedy: str = ""
    at_key: bool = False
    rule: str = "invalid-object"
    absent: str | None = None  # The field that the place lacks.
    stray: Stray | None = None
    meant: str | None = None  # The field that a misspelt one stands for.
    right_value: str | None = None  # The string that the value most likely stands for.
    is_misquoted: bool = False  # The value needs quotes, or has some that it must not.
    has_gap: bool = False  # The value is what an empty variable would leave of a valid one, as in `-db`.


def required(trail: Trail, field: str) -> Fault:
    return Fault(trail, f"`{spelt((*trail, field))}` is required", f"Add `{field}`.", absent=field)


def objects_in(documents: object) -> Iterator[Object]:
    """The objects among some documents, with those inside a `List`."""
    if isinstance(documents, list | tuple):
        for document in documents:
            yield from objects_in(document)
    elif isinstance(documents, Mapping):
        if str(documents.get("kind")).endswith("List") and isinstance(documents.get("items"), list):
            yield from objects_in([_typed(item, documents) for item in documents["items"]])
        else:
            yield documents


def written_objects(documents: Iterable[object]) -> Iterator[Map]:
    """The objects of a parsed file. A document without a `kind` is none."""
    found = objects_in([each for each in documents if isinstance(each, Map) and "kind" in each])
    return (each for each in found if isinstance(each, Map))


def _typed(item: object, holder: Object) -> object:
    """The items of a typed list, such as a `ConfigMapList`, leave their kind and version to the list."""
    kind = str(holder["kind"]).removesuffix("List")
    if not kind or not isinstance(item, Mapping) or item.get("kind") or item.get("apiVersion"):
        return item
    inherited = {"kind": kind, **({"apiVersion": holder["apiVersion"]} if "apiVersion" in holder else {})}
    if not isinstance(item, Map) or not isinstance(holder, Map):
        return {**item, **inherited}
    typed = Map(item.source, item.start)
    typed.update({**item, **inherited})
    typed.places = item.places | {key: holder.places[key] for key in inherited}
    typed.duplicates = item.duplicates
    return typed


def dig(value: object, *trail: object) -> Any:
    """The value at the end of `trail`, or None."""
    for step in trail:
        if isinstance(value, Mapping):
            value = value.get(step)
        elif isinstance(value, list | tuple) and isinstance(step, int) and step < len(value):
            value = value[step]
        else:
            return None
    return value


def entries(value: object, *trail: object) -> list[Object]:
    """The mappings in the list at the end of `trail`."""
    found = dig(value, *trail)
    return [item for item in found if isinstance(item, Mapping)] if isinstance(found, list | tuple) else []


def known_text(value: object) -> str | None:
    return value if isinstance(value, str) and is_known(value) else None


def is_namespaced(document: Object) -> bool:
    """Judged by the name of its kind."""
    return not _UNNAMESPACED.fullmatch(str(document.get("kind")))


def pod_trail(document: Object) -> Trail | None:
    """Where the spec of its Pods is, if the object has Pods."""
    return _POD_SPECS.get(str(document.get("kind")))


def spelt(trail: Trail) -> str:
    return show("".join(f"[{step}]" if type(step) is int else f".{step}" for step in trail).removeprefix("."))


def position(document: Object, trail: Trail, fallback: Span, *, at_key: bool = False) -> Span:
    """The innermost place along `trail` that is known. A mapping or a list is blamed at its key."""
    value: object = document
    span = span_of(document, fallback)
    for depth, step in enumerate(trail, 1):
        inner = dig(value, step)
        if isinstance(value, Map) and step in value.places:
            is_scalar = depth == len(trail) and not isinstance(inner, Mapping | list)
            span = value.value_span(step) if is_scalar and not at_key else value.key_span(step)
        elif isinstance(value, Seq) and isinstance(step, int) and step < len(value.offsets):
            span = value.item_span(step)
        else:
            span = span_of(inner, span)
        value = inner
    return span
