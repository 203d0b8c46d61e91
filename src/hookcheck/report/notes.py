"""Groups notes by their rule and their cause, so that a few lines can stand for hundreds."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from hookcheck.model.finding import Finding
from hookcheck.model.gaps import topics_of


@dataclass(frozen=True, slots=True)
class Fold:
    rule: str
    notes: tuple[Finding, ...]
    by_topic: tuple[tuple[str, tuple[Finding, ...]], ...]  # The commonest first. A note may have several topics.


def folded(notes: Iterable[Finding]) -> list[Fold]:
    """The rule with the most notes first."""
    by_rule = defaultdict(list)
    for note in notes:
        by_rule[note.rule].append(note)
    return sorted((_fold(rule, own) for rule, own in by_rule.items()), key=lambda fold: (-len(fold.notes), fold.rule))


def _fold(rule: str, notes: list[Finding]) -> Fold:
    by_topic = defaultdict(list)
    for note in notes:
        for topic in topics_of(note) or (note.message,):
            by_topic[topic].append(note)
    commonest = sorted(by_topic.items(), key=lambda entry: -len(entry[1]))
    return Fold(rule, tuple(notes), tuple((topic, tuple(own)) for topic, own in commonest))
