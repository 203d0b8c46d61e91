"""Makes `dataclasses` compile each method that it generates only when that method is first used.

It compiles six for a frozen class, most of which are never called. That is a fifth of a small lint.
"""

import dataclasses
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any


def defer_dataclass_methods() -> None:
    """Does nothing from Python 3.13 on, which compiles a class's methods in one go."""
    if create := getattr(dataclasses, "_create_fn", None):
        vars(dataclasses)["_create_fn"] = partial(_DeferredMethod, create)


class _DeferredMethod:
    def __init__(self, create: Callable[..., Any], name: str, *arguments: object, **options: object) -> None:
        self.__name__, self._create = name, partial(create, name, *arguments, **options)

    @cached_property
    def _function(self) -> Any:
        return self._create()

    def __get__(self, instance: object, owner: type) -> Any:
        """Puts the real method in its place, so that later calls cost nothing extra."""
        for holder in owner.__mro__:
            if vars(holder).get(self.__name__) is self:
                self._function.__qualname__ = f"{holder.__qualname__}.{self.__name__}"
                setattr(holder, self.__name__, self._function)
        return self._function.__get__(instance, owner)

    def __call__(self, *arguments: object) -> Any:
        """For `__repr__`, which `dataclasses` wraps."""
        return self._function(*arguments)
