"""Keeps a process small that lints for days."""

import gc
import sys

_MOST_NEW_BLOCKS = 250_000  # Some 25 MB.
_MOST_LINTS = 200  # A memo's key may hold on to a whole earlier text, which is only one block.


class Housekeeper:
    """Lint's memos are bounded by their number of entries. Typing fills them with versions that never come back."""

    def __init__(self) -> None:
        self._lints = 0
        self._blocks: int | None = None  # After the memos were last emptied.

    def after_lint(self) -> None:
        gc.collect(1)  # A lint leaves cycles of young objects.
        self._lints += 1
        self._blocks = self._blocks or sys.getallocatedblocks()
        if self._lints >= _MOST_LINTS or sys.getallocatedblocks() > self._blocks + _MOST_NEW_BLOCKS:
            _empty_memos()
            self._lints, self._blocks = 0, sys.getallocatedblocks()


def _empty_memos() -> None:
    """Those without a bound hold tables, which do not grow."""
    ours = [module for name, module in list(sys.modules.items()) if name.lstrip("_").startswith("hookcheck")]
    for value in (value for module in ours for value in list(vars(module).values())):
        if hasattr(type(value), "cache_clear") and value.cache_info().maxsize is not None:
            value.cache_clear()
