"""The findings that a project had when it adopted the gate. Each entry waives one finding as it was, and no other."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from hookcheck.lint.baseline import file as baseline_file
from hookcheck.lint.baseline.file import BaselineEntry, OperationMark
from hookcheck.lint.baseline.matching import Match, match
from hookcheck.lint.baseline.operations import Operations
from hookcheck.lint.baseline.version_1 import Version1
from hookcheck.lint.identity.causes import Causes
from hookcheck.lint.identity.fingerprints import Fingerprints
from hookcheck.model.errors import UsageError
from hookcheck.model.finding import Finding
from hookcheck.model.report import BaselineUse, Report, Waived
from hookcheck.project import Project
from hookcheck.secrets.concealing import concealed
from hookcheck.syntax.files import leaves_repository, normal, repository_of
from hookcheck.syntax.saving import check_writable

# Whether a lint would have reported a fault of this rule in this file.
Sight = Callable[[str, Path], bool]


class _Comparison(NamedTuple):
    matches: dict[int, Match]  # By the index of the finding.
    unfound: dict[int, list[OperationMark]]  # By the number of the entry: its ways that no finding has.


class Baseline:
    """Raises `UsageError` if the file is not a baseline, also if it is to be written: it may be something else."""

    def __init__(self, file: Path, project: Project, fingerprints: Fingerprints, *, is_to_write: bool) -> None:
        self._file, self._fingerprints = normal(project.cwd / file), fingerprints
        self._project = project
        self._name = project.display(self._file)
        configured = project.config.directory if project.config.file else None
        self._root = repository_of(self._file.parent) or repository_of(project.cwd) or configured or self._file.parent
        if leaves_repository(self._file):
            cause = f"The baseline {self._name} is a link that leads out of the repository."
            raise UsageError(cause, "Name the file that it leads to.")
        if is_to_write and self._file.is_fifo() and not self._file.is_relative_to("/dev"):
            raise UsageError(f"The baseline {self._name} is not a regular file.", "Remove it, or name another.")
        if is_to_write:
            check_writable(self._file)
        is_new = is_to_write and not (self._file.is_file() and self._file.stat().st_size)
        self._entries = [] if is_new else baseline_file.read(self._file)
        self.operations = Operations(project.files, fingerprints, self._root, self._file)
        self._version_1 = Version1(fingerprints, self._root)

    def in_doubt(self, report: Report, causes: Causes) -> set[Path]:
        """The files in which a waiver may depend on what bundles that were not linted do there."""
        matches = self._compare(report, causes).matches
        return {report.findings[index].span.path for index, found in matches.items() if not found.is_exact}

    def apply(self, report: Report, causes: Causes, sees: Sight, rivals: Sequence[Finding] = ()) -> Report:
        """`rivals` are findings of other bundles, which have a claim to the same entries."""
        matches, unfound = self._compare(report, causes, rivals)
        used = {number for found in matches.values() for number in found.entries}
        stale = sum(number not in used and self._unjudged(number, unfound, sees) is None for number in unfound)
        findings = list(report.findings)
        for index, found in matches.items():
            if found.objection:
                old = findings[index]
                findings[index] = replace(old, via=found.trail or old.via, remedy=f"{found.objection} {old.remedy}")
        waived = {index for index, found in matches.items() if not found.objection}
        return self._waive(replace(report, findings=tuple(findings)), waived, BaselineUse(self._name, stale))

    def record(self, report: Report, causes: Causes, sees: Sight, *, is_whole: bool) -> Report:
        """Entries and ways that this lint could not have found again stay as they are."""
        matches, unfound = self._compare(report, causes)
        used = {number for found in matches.values() for number in found.entries}
        outdated: dict[tuple[str, ...], deque[int]] = defaultdict(deque)
        for number in (number for number in unfound if number not in used):
            outdated[_operation(self._entries[number])].append(number)
        unjudged = {number: rest for number in unfound if (rest := self._unjudged(number, unfound, sees))}
        fresh, shown = [], concealed(report, self._project).findings
        for index, finding in enumerate(report.findings):
            entry = self.operations.describe(finding, causes.of(finding)).entry
            entry = entry._replace(message=self._fingerprints.steady(shown[index]))
            numbers = sorted(matches[index].entries) if index in matches else []
            if not numbers and entry.ways and outdated[_operation(entry)]:
                numbers = [outdated[_operation(entry)].popleft()]
                used.update(numbers)
            for number in numbers:
                entry = _joined(entry, self._entries[number], unjudged.pop(number, None))
            if len(numbers) == 1 and not is_whole and not matches.get(index, Match()).objection:
                entry = self._unless_unjudged(entry, self._entries[numbers[0]], finding, causes, sees)
            fresh.append(entry)
        baseline_file.write(self._file, [*fresh, *unjudged.values()])
        use = BaselineUse(self._name, len(unfound.keys() - used - unjudged.keys()), len(fresh), len(unjudged))
        return self._waive(report, set(range(len(fresh))), use)

    def _unless_unjudged(
        self, new: BaselineEntry, old: BaselineEntry, finding: Finding, causes: Causes, sees: Sight
    ) -> BaselineEntry:
        """An entry of version 1 does not say which bundles it is for, so it stays until all of them are linted."""
        cause = causes.of(finding)
        if old.triggers is None or not cause.ways:
            return new
        has_other_triggers = Counter(old.triggers.split()) - Counter(self._version_1.triggers(cause).split())
        return old if has_other_triggers or not sees(finding.rule, finding.span.path) else new

    def _unjudged(self, number: int, unfound: dict[int, list[OperationMark]], sees: Sight) -> BaselineEntry | None:
        """What this lint could not have found of an entry."""
        entry = self._entries[number]
        is_seen = sees(entry.rule, normal(self._root / entry.path))
        if not entry.ways:
            return None if is_seen else entry
        origins = {mark.origin for mark in unfound[number]}
        seen = {each for each in origins if is_seen and sees(entry.rule, normal(self._root / (each or entry.path)))}
        ways = tuple(mark for mark in unfound[number] if mark.origin not in seen)
        return entry._replace(ways=ways) if ways else None

    def _compare(self, report: Report, causes: Causes, rivals: Sequence[Finding] = ()) -> _Comparison:
        # An old finding that has since got a comment must not leave its entry to a new copy.
        findings = (*report.findings, *(each.finding for each in report.waived), *rivals)
        # Where nothing tells copies apart, the first in the file counts as the old one, as in a lint of everything.
        order = sorted(range(len(findings)), key=lambda index: findings[index].span) if rivals else range(len(findings))
        old = {number: entry for number, entry in enumerate(self._entries) if entry.triggers is not None}
        new = {number: entry for number, entry in enumerate(self._entries) if number not in old}
        described = [self.operations.describe(findings[each], causes.of(findings[each])) for each in order if new]
        by_order, unfound = match(described, new)
        matches = {order[at]: found for at, found in by_order.items()}
        if old:
            rest = {index: findings[index] for index in order if not matches.get(index, Match()).entries}
            matches |= self._version_1.match(rest, causes, old)
        own = {index: found for index, found in matches.items() if index < len(report.findings)}
        commented = range(len(report.findings), len(findings) - len(rivals))
        claimed = {number for index, found in matches.items() if index not in commented for number in found.entries}
        unfound |= {number: list(entry.ways) for number, entry in enumerate(self._entries) if number not in claimed}
        return _Comparison(own, unfound)

    def _waive(self, report: Report, old: set[int], use: BaselineUse) -> Report:
        reason = f"recorded in {self._name}"
        waived = (Waived(finding, "baseline", reason) for index, finding in enumerate(report.findings) if index in old)
        findings = tuple(finding for index, finding in enumerate(report.findings) if index not in old)
        return replace(report, findings=findings, waived=(*report.waived, *waived), baseline=use)


def _operation(entry: BaselineEntry) -> tuple[str, ...]:
    """What stays the same when only values, conditions or hosts change."""
    return *entry.key, *sorted({mark.origin for mark in entry.ways})


def _joined(new: BaselineEntry, old: BaselineEntry, unjudged: BaselineEntry | None) -> BaselineEntry:
    """With what people wrote into the old entry, and the ways of bundles that were not linted."""
    new = new._replace(remarks={**old.remarks, **new.remarks})
    if unjudged is None:
        return new
    exits = sorted(set(new.exits.split()) & set(unjudged.exits.split()))
    return new._replace(ways=tuple(sorted((*new.ways, *unjudged.ways))), exits=" ".join(exits))
