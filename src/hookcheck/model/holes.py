"""Holes: the parts of a string that cannot be known before a run.

A hole is a name between two private-use characters. It survives templating and shell parsing like any other word, so
the code that knows a command's grammar works on plain strings.
"""

import re
from collections.abc import Callable
from enum import StrEnum
from functools import lru_cache


class Hole(StrEnum):
    """Why a part is not known. The value is the character that opens the hole."""

    UNKNOWN = "\ue000"
    VOLATILE = "\ue001"  # Differs on each run: a timestamp, a random number.
    SCRATCH = "\ue002"  # A fresh temporary path.
    PROBED = "\ue003"  # Read from the machine, so a run can change it.

    def named(self, name: str) -> str:
        return _named(self, name)

    def within(self, text: str) -> bool:
        return self in text


_CLOSE = "\ue00f"
_UNSAFE = re.compile(r"[^A-Za-z0-9_.]+")
_HOLE = re.compile(f"[{''.join(Hole)}]([A-Za-z0-9_.]*){_CLOSE}")


@lru_cache(maxsize=4096)
def _named(kind: Hole, name: str) -> str:
    return f"{kind}{_UNSAFE.sub('_', name).strip('_')[:60]}{_CLOSE}"


def is_known(text: str) -> bool:
    return _CLOSE not in text


def hole_names(text: str) -> list[str]:
    return _HOLE.findall(text)


def hole_extents(text: str) -> list[tuple[int, int]]:
    return [hole.span() for hole in _HOLE.finditer(text)]


def sole_hole(text: str) -> str | None:
    """The hole's name, if `text` is one hole and nothing else."""
    match = _HOLE.fullmatch(text)
    return match[1] if match else None


def fill(text: str, filler: str) -> str:
    return _HOLE.sub(lambda _: filler, text) if _CLOSE in text else text


def renamed(text: str, rename: Callable[[str], str]) -> str:
    return _HOLE.sub(lambda hole: f"{hole[0][0]}{rename(hole[1])}{_CLOSE}", text)


def replaced(text: str, stand_in: Callable[[str], str]) -> str:
    return _HOLE.sub(lambda hole: stand_in(hole[0]), text)


def show(text: str) -> str:
    """`text` for a message, with each hole as `<name>`."""
    return _HOLE.sub(r"<\1>", text)


def kind_of(*texts: str) -> Hole:
    """The kind of hole that something computed from `texts` is."""
    kinds = (Hole.VOLATILE, Hole.SCRATCH, Hole.PROBED)
    return next((kind for kind in kinds if any(kind.within(text) for text in texts)), Hole.UNKNOWN)


def derived(name: str, *texts: str) -> str:
    """A hole for something computed from `texts`."""
    return kind_of(*texts).named(name)
