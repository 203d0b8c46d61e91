"""Tells which of several identical copies of a fault is the one that a baseline recorded."""

from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Hashable, Iterator, Sequence
from itertools import combinations, islice
from typing import NamedTuple

from hookcheck.model.finding import Severity

_GRAVITY: list[str] = list(Severity)
_NEIGHBOURS = 6  # How many of them are compared: those of a command, of a here-document around it, and of its task.
_CANDIDATES = 16  # Of equally like copies, how many have their triggers compared.


class Occurrence(NamedTuple):
    key: Hashable  # Only those with equal keys are paired.
    severity: str
    neighbours: str
    triggers: str = ""


def paired(current: Sequence[Occurrence], recorded: Sequence[Occurrence]) -> dict[int, int]:
    """By their numbers, the likest first. Each is looked up by what it shares, not compared with all the rest."""
    unchanged: dict[Occurrence, deque[int]] = defaultdict(deque)
    for number, each in enumerate(recorded):
        unchanged[each].append(number)
    owners = {index: unchanged[each].popleft() for index, each in enumerate(current) if unchanged.get(each)}
    left = [index for index in range(len(current)) if index not in owners]
    wanted = {current[index].key for index in left}
    free: dict[Hashable, OrderedDict[int, None]] = defaultdict(OrderedDict)
    for number in sorted(number for each, numbers in unchanged.items() if each.key in wanted for number in numbers):
        for _, view in _views(recorded[number]):
            free[view, recorded[number].severity][number] = None
    by_likeness = defaultdict(list)
    for index in left:
        for likeness, view in _views(current[index]):
            by_likeness[likeness].append((index, view))
    for likeness in sorted(by_likeness, reverse=True):
        pairs = by_likeness[likeness]
        for must_be_alike, (index, view) in [(must, pair) for must in (True, False) for pair in pairs]:
            if index in owners:
                continue
            mine = current[index]
            groups = (free.get((view, severity), ()) for severity in _GRAVITY[_GRAVITY.index(mine.severity) :])
            candidates = [
                (_distance(mine, recorded[each]), each) for group in groups for each in islice(group, _CANDIDATES)
            ]
            if candidates and not (must_be_alike and any(min(candidates)[0])):
                number = owners[index] = min(candidates)[1]
                for _, other in _views(recorded[number]):
                    del free[other, recorded[number].severity][number]
    return owners


def _views(occurrence: Occurrence) -> Iterator[tuple[int, Hashable]]:
    """Each choice of its neighbours, with what it says to share those. Being first or last says less."""
    neighbours = list(enumerate(occurrence.neighbours.split(":")[:_NEIGHBOURS]))
    for count in range(len(neighbours) + 1):
        for chosen in combinations(neighbours, count):
            yield sum(3 if code else 1 for _, code in chosen), (occurrence.key, chosen)


def _distance(current: Occurrence, recorded: Occurrence) -> tuple[int, int]:
    """One place may have several findings that do the same, each with triggers of its own."""
    if current.triggers == recorded.triggers:
        return 0, 0
    mine, theirs = Counter(current.triggers.split()), Counter(recorded.triggers.split())
    return (mine - theirs).total(), (theirs - mine).total()
