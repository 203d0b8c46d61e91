"""Entries of version 1, which know a finding by its fingerprint and by the text of what triggers it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import combinations
from pathlib import Path

from hookcheck.lint.baseline.file import BaselineEntry
from hookcheck.lint.baseline.matching import CHANGED, NEW_WAY, Match
from hookcheck.lint.baseline.pairing import Occurrence, paired
from hookcheck.lint.identity.causes import Cause, Causes, Trail
from hookcheck.lint.identity.fingerprints import Fingerprints, relative
from hookcheck.model.finding import Finding, Severity

_GRAVITY: list[str] = list(Severity)
_CHOICES = 1_024  # How many choices of a place's deeds are tried for one that an entry records.


class Version1:
    def __init__(self, fingerprints: Fingerprints, root: Path) -> None:
        self._fingerprints, self._root = fingerprints, root

    def match(
        self, findings: Mapping[int, Finding], causes: Causes, recorded: Mapping[int, BaselineEntry]
    ) -> dict[int, Match]:
        current = {index: self.entry(finding, causes.of(finding)) for index, finding in findings.items()}
        indexes, numbers = list(current), list(recorded)
        owners = paired(list(map(_occurrence, current.values())), list(map(_occurrence, recorded.values())))
        matches = {indexes[mine]: Match({numbers[theirs]}) for mine, theirs in owners.items()}
        taken = {numbers[theirs] for theirs in owners.values()}
        rest = {index: finding for index, finding in findings.items() if index not in matches}
        free = {number: entry for number, entry in recorded.items() if number not in taken}
        matches |= self._regrouped(rest, current, causes, free)
        for index, found in matches.items():
            entries = [recorded[number] for number in found.entries]
            found.is_exact = all(not each.triggers and each.neighbours == current[index].neighbours for each in entries)
            if trail := self._new_trail(causes.of(findings[index]), entries):
                found.objection, found.trail = NEW_WAY, trail
        return matches

    def triggers(self, cause: Cause) -> str:
        return " ".join(sorted(map(self._fingerprints.trigger, cause.triggers)))

    def _regrouped(
        self,
        findings: Mapping[int, Finding],
        current: Mapping[int, BaselineEntry],
        causes: Causes,
        free: Mapping[int, BaselineEntry],
    ) -> Iterator[tuple[int, Match]]:
        """An entry has one digest of all its deeds. Analysis may since tell of more of them, or in other findings."""
        by_code: dict[tuple[str, ...], dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
        for number, entry in reversed(list(free.items())):
            by_code[entry.path, entry.rule, entry.code][entry.fault].append(number)
        places = defaultdict(list)
        for index, finding in findings.items():
            places[finding.span, finding.rule].append(index)
        for indexes in places.values():
            first = current[indexes[0]]
            if not (faults := by_code.get((first.path, first.rule, first.code))):
                continue
            deeds = {index: causes.of(findings[index]).deeds for index in indexes}
            gravity = max(_GRAVITY.index(current[index].severity) for index in indexes)
            known = {}
            for choice in _choices(set().union(*deeds.values())):
                numbers = faults.get(self._fingerprints.fault_of(choice))
                if numbers and _GRAVITY.index(free[numbers[-1]].severity) >= gravity:
                    known[numbers.pop()] = choice
            for index in indexes:
                if entries := {number for number, choice in known.items() if choice & deeds[index]}:
                    is_covered = deeds[index] <= set().union(*(known[number] for number in entries))
                    yield index, Match(entries, "" if is_covered else CHANGED)

    def _new_trail(self, cause: Cause, entries: Iterable[BaselineEntry]) -> Trail:
        """The way to the finding through a trigger that its entries do not record, if there is one."""
        recorded = Counter(trigger for entry in entries for trigger in (entry.triggers or "").split())
        for span in sorted(cause.triggers):
            digest = self._fingerprints.trigger(span)
            if not recorded[digest]:
                return cause.triggers[span]
            recorded[digest] -= 1
        return ()

    def entry(self, finding: Finding, cause: Cause) -> BaselineEntry:
        identity = self._fingerprints.identity(finding, cause)
        return BaselineEntry(
            path=relative(finding.span.path, self._root),
            rule=finding.rule,
            message="",
            fault=identity.fault,
            code=identity.code,
            severity=finding.severity,
            neighbours=":".join(identity.neighbours),
            triggers=self.triggers(cause),
        )


def _occurrence(entry: BaselineEntry) -> Occurrence:
    return Occurrence(entry.key, entry.severity, entry.neighbours, entry.triggers or "")


def _choices(deeds: set[str]) -> Iterator[set[str]]:
    """The largest first."""
    choices = (set(each) for count in range(len(deeds), 0, -1) for each in combinations(sorted(deeds), count))
    return (choice for _, choice in zip(range(_CHOICES), choices, strict=False))
