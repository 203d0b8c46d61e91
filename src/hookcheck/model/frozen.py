"""Frozen data classes that are quick to define."""

from dataclasses import dataclass, field, fields
from operator import attrgetter
from typing import Any, TypeVar, cast, dataclass_transform

T = TypeVar("T")


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def frozen(cls: type[T]) -> type[T]:
    """Behaves as `@dataclass(frozen=True, slots=True)`.

    That compiles each method anew for each class, which took a quarter of a small lint. Closures cost nothing.
    """
    cls.__doc__ = cls.__doc__ or cls.__name__  # Or `dataclass` works one out from the signature.
    made: Any = dataclass(frozen=True, slots=True, eq=False, repr=False)(cls)
    compared = attrgetter("__class__", *(each.name for each in fields(made) if each.compare))

    def equals(self: object, other: object) -> Any:
        return compared(self) == compared(other) if other.__class__ is self.__class__ else NotImplemented

    def hashed(self: object) -> int:
        return hash(compared(self))

    for name, method in (("__eq__", equals), ("__hash__", hashed), ("__repr__", _shown)):
        if vars(made).get(name) is None:
            setattr(made, name, method)
    return cast(type[T], made)


def _shown(self: Any) -> str:
    values = (f"{each.name}={getattr(self, each.name)!r}" for each in fields(self) if each.repr)
    return f"{type(self).__qualname__}({', '.join(values)})"
