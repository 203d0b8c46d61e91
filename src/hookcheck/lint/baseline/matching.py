"""Decides what the entries of a baseline say about each finding."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from hookcheck.lint.baseline.file import BaselineEntry, OperationMark
from hookcheck.lint.baseline.operations import Description
from hookcheck.lint.baseline.pairing import Occurrence, paired
from hookcheck.lint.identity.causes import Trail

NEW_WAY = "The baseline records this, but not this way to it."
CHANGED = "The baseline records this, but with other values, conditions or hosts."
_NO_WAYS = (OperationMark("", ""),)


@dataclass(slots=True)
class Match:
    """Of a finding that the baseline knows, at least in part."""

    entries: set[int] = field(default_factory=set)  # By their numbers.
    objection: str = ""  # Why it is not waived.
    trail: Trail = ()  # The way to it that is not recorded.
    is_exact: bool = True  # False if findings of other bundles could have a better claim to its entries.


def match(
    current: Sequence[Description], recorded: Mapping[int, BaselineEntry]
) -> tuple[dict[int, Match], dict[int, list[OperationMark]]]:
    """By the finding's index; and of each entry, the ways that no finding has.

    Each way is paired on its own. It names its playbook, so it pairs alike whichever other bundles are linted.
    """
    mine = [(index, *each) for index, (entry, _) in enumerate(current) for each in _occurrences(entry)]
    theirs = [(number, *each) for number, entry in recorded.items() for each in _occurrences(entry)]
    owners = paired([each for *_, each in mine], [each for *_, each in theirs])
    taken = set(owners.values())
    left = defaultdict(list)
    for at, (number, mark, _) in enumerate(theirs):
        if at not in taken:
            left[number].append(mark)
    matches: dict[int, Match] = defaultdict(Match)
    for at, owner in owners.items():
        (index, mark, ours), (number, _, old) = mine[at], theirs[owner]
        matches[index].entries.add(number)
        matches[index].is_exact &= bool(mark.origin) or ours.neighbours == old.neighbours
    for index, found in matches.items():
        exits = Counter(current[index].entry.exits.split())
        if any(each not in exits for number in found.entries for each in recorded[number].exits.split()):
            found.objection = CHANGED
    outdated = {recorded[number].key for number in left}
    for at, (index, mark, _) in enumerate(mine):
        entry, trails = current[index]
        if at not in owners and entry.ways and (index in matches or entry.key in outdated):
            matches[index].trail = trails[mark]
            matches[index].objection = NEW_WAY if trails[mark] else CHANGED
    return dict(matches), dict(left)


def _occurrences(entry: BaselineEntry) -> Iterator[tuple[OperationMark, Occurrence]]:
    for mark in entry.ways or _NO_WAYS:
        yield mark, Occurrence((entry.key, mark), entry.severity, entry.neighbours, entry.exits)
