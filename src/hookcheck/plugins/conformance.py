"""Checks what a plugin hands over against our annotations, before it can crash code that knows no plugin's name."""

import reprlib
from collections.abc import Iterable, Mapping
from dataclasses import is_dataclass
from functools import cache
from types import UnionType
from typing import Any, TypeVar, Union, get_args, get_origin, get_type_hints

T = TypeVar("T")


def conforming(value: T, annotation: Any, name: str = "the answer") -> T:
    """`value`, or a `TypeError` that names the first part of it with another type."""
    choices = get_args(annotation) if get_origin(annotation) in (UnionType, Union) else (annotation,)
    fitting = next((choice for choice in choices if _is_a(value, get_origin(choice) or choice)), None)
    if fitting is None:
        wanted = " or ".join((get_origin(choice) or choice).__name__ for choice in choices)
        raise TypeError(f"{name} is {reprlib.repr(value)}, not {wanted}")
    if is_dataclass(fitting) and isinstance(fitting, type):
        for field, kind in _fields(fitting).items():
            conforming(getattr(value, field), kind, f"{fitting.__name__}.{field}")
    elif get_origin(fitting) is tuple and isinstance(value, Iterable):
        for item in value:
            conforming(item, get_args(fitting)[0], f"an item of {name}")
    elif get_origin(fitting) is Mapping and isinstance(value, Mapping):
        for key, item in value.items():
            conforming(key, get_args(fitting)[0], f"a key of {name}")
            conforming(item, get_args(fitting)[1], f"the value for {key}")
    return value


def each_conforming(values: Iterable[T], annotation: Any) -> list[T]:
    """Runs a generator to its end, so that it fails here if at all."""
    return [conforming(value, annotation, "an item of the answer") for value in conforming(values, Iterable)]


@cache
def _fields(kind: type) -> dict[str, Any]:
    # The classes cannot import these names. Each is in the signature of a callable, which is not looked into.
    names = ("Inspection", "NewBundle", "PackedBundle", "PackRequest", "Platform", "Scan")
    return get_type_hints(kind, localns=dict.fromkeys(names, object))


def _is_a(value: object, kind: type) -> bool:
    return isinstance(value, tuple | list) if kind is tuple else isinstance(value, kind)
