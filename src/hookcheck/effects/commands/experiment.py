"""Decides whether an edit ever settles, by applying it again and again to text that is built to provoke it."""

import re
from collections.abc import Callable, Iterable, Iterator
from string import ascii_lowercase

from hookcheck.model.effect import Hazard
from hookcheck.model.holes import Hole, hole_names, is_known

# An artificial line may hold two or three matches, and an edit that takes one at a time is sound: give it room to end.
_RUNS = 4
MAX_LINE = 1000
_FRESH = "\ue010"  # Stands for a volatile value until the run that wrote it is over.

Edit = Callable[[str], str]
Trial = tuple[Edit, Iterable[str]]


class UndecidedError(Exception):
    """The edit cannot be simulated."""


def repeat_hazard(prepare: Callable[..., Trial], *texts: str) -> Hazard | None:
    """`prepare` turns the texts that spell an edit, with their holes filled in, into the edit and files to try."""
    for filled in _stand_ins(texts):
        edit, files = prepare(*filled)
        if all(_settles(edit, file) for file in files):
            return None
    if any(Hole.VOLATILE.within(text) for text in texts):
        return Hazard("edits the file again, with another value")
    return Hazard("makes the edit again, as it still applies to its own result", certain=all(map(is_known, texts)))


def steady(text: str) -> str:
    """`text` as something that is written only once, so that it does not matter if it is volatile."""
    return text.replace(Hole.VOLATILE, Hole.UNKNOWN) if Hole.VOLATILE.within(text) else text


def _stand_ins(texts: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    """Holes as numbers, then as words: `[0-9]*` and `[a-z]*` are both there to match the value written last time."""
    names = list(dict.fromkeys(name for text in texts for name in hole_names(text)))
    if not names:
        yield texts
        return
    for fillers in ([f"9{n}9" for n in range(9)], [f"z{letter}z" for letter in ascii_lowercase]):
        table = {
            kind.named(name): _FRESH if kind is Hole.VOLATILE else fillers[index % len(fillers)]
            for index, name in enumerate(names)
            for kind in Hole
        }
        holes = re.compile("|".join(map(re.escape, table)))
        yield tuple(_replace_all(holes, table, text) for text in texts)


def _replace_all(holes: re.Pattern[str], table: dict[str, str], text: str) -> str:
    return holes.sub(lambda hole: table[hole[0]], text)


def _settles(edit: Edit, file: str) -> bool:
    for run in range(_RUNS):
        edited = edit(file).replace(_FRESH, f"8{run}8")
        if edited == file:
            return True
        if run and len(edited) > len(file) + MAX_LINE:
            return False
        file = edited
    return False
