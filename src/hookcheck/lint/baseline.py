"""The findings that a project had when it adopted the gate. Each entry waives one finding, and no other."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from hookcheck.lint import baseline_file
from hookcheck.lint.baseline_file import Entry
from hookcheck.lint.causes import Cause, Causes, Trail
from hookcheck.lint.fingerprints import Fingerprints, relative
from hookcheck.model.errors import UsageError
from hookcheck.model.finding import Finding, Severity
from hookcheck.model.report import BaselineUse, Report, Waived
from hookcheck.project import Project
from hookcheck.report.concealing import concealed
from hookcheck.syntax.files import leaves_repository, normal, repository_of
from hookcheck.syntax.saving import check_writable

_GRAVITY: list[str] = list(Severity)
_NEW_WAY = "The baseline records this, but not this way to it."
# Whether a lint would have reported a fault of this rule in this file.
Sight = Callable[[str, Path], bool]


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

    def apply(self, report: Report, causes: Causes, sees: Sight) -> Report:
        owners, unmatched = self._match(report, causes)
        stale = sum(self._is_seen(entry, sees) for entry in unmatched)
        findings, old = list(report.findings), set()
        for index, entry in owners.items():
            if trail := self._new_trail(causes.of(findings[index]), entry):
                findings[index] = replace(findings[index], via=trail, remedy=f"{_NEW_WAY} {findings[index].remedy}")
            else:
                old.add(index)
        return self._waive(replace(report, findings=tuple(findings)), old, BaselineUse(self._name, stale))

    def record(self, report: Report, causes: Causes, sees: Sight, *, is_whole: bool) -> Report:
        """Entries and triggers that this lint could not have found again stay as they are."""
        owners, unmatched = self._match(report, causes)
        fresh = [
            self._entry(finding, causes)._replace(message=self._fingerprints.steady(shown))
            for finding, shown in zip(report.findings, concealed(report, self._project).findings, strict=True)
        ]
        for index, entry in () if is_whole else owners.items():
            triggers = Counter(entry.triggers.split()) | Counter(fresh[index].triggers.split())
            fresh[index] = fresh[index]._replace(triggers=" ".join(sorted(triggers.elements())))
        kept = [entry for entry in unmatched if not self._is_seen(entry, sees)]
        baseline_file.write(self._file, [*fresh, *kept])
        use = BaselineUse(self._name, len(unmatched) - len(kept), len(fresh), len(kept))
        return self._waive(report, set(range(len(fresh))), use)

    def _new_trail(self, cause: Cause, entry: Entry) -> Trail:
        """The way to the finding through a trigger that its entry does not record, if there is one."""
        recorded = Counter(entry.triggers.split())
        for span in sorted(cause.triggers):
            digest = self._fingerprints.trigger(span)
            if not recorded[digest]:
                return cause.triggers[span]
            recorded[digest] -= 1
        return ()

    def _is_seen(self, entry: Entry, sees: Sight) -> bool:
        return sees(entry.rule, normal(self._root / entry.path))

    def _entry(self, finding: Finding, causes: Causes) -> Entry:
        """Without the message, which may hold a secret."""
        cause = causes.of(finding)
        identity = self._fingerprints.identity(finding, cause)
        return Entry(
            path=relative(finding.span.path, self._root),
            rule=finding.rule,
            message="",
            fault=identity.fault,
            code=identity.code,
            severity=finding.severity,
            neighbours=":".join(identity.neighbours),
            triggers=" ".join(sorted(map(self._fingerprints.trigger, cause.triggers))),
        )

    def _match(self, report: Report, causes: Causes) -> tuple[dict[int, Entry], list[Entry]]:
        """The entry of each recorded finding, by the finding's index; and the entries that have no finding."""
        # An old finding that has since got a comment must not leave its entry to a new copy.
        findings = (*report.findings, *(each.finding for each in report.waived))
        owners = _paired([self._entry(finding, causes) for finding in findings], self._entries)
        old = {index: self._entries[number] for index, number in owners.items() if index < len(report.findings)}
        used = {owners[index] for index in old}
        return old, [entry for number, entry in enumerate(self._entries) if number not in used]

    def _waive(self, report: Report, old: set[int], use: BaselineUse) -> Report:
        reason = f"recorded in {self._name}"
        waived = (Waived(finding, "baseline", reason) for index, finding in enumerate(report.findings) if index in old)
        findings = tuple(finding for index, finding in enumerate(report.findings) if index not in old)
        return replace(report, findings=findings, waived=(*report.waived, *waived), baseline=use)


def _paired(current: Sequence[Entry], recorded: Sequence[Entry]) -> dict[int, int]:
    """By their numbers, the likest first. Those that have not changed at all need no comparing with the rest."""
    unchanged: dict[Entry, deque[int]] = defaultdict(deque)
    for number, entry in enumerate(recorded):
        unchanged[entry._replace(message="")].append(number)
    owners = {index: unchanged[entry].popleft() for index, entry in enumerate(current) if unchanged.get(entry)}
    taken = set(owners.values())
    free = defaultdict(list)
    for number, entry in enumerate(recorded):
        if number not in taken:
            free[entry.key].append(number)
    pairs = sorted(
        (-_likeness(entry, recorded[number]), _distance(entry, recorded[number]), index, number)
        for index, entry in enumerate(current)
        if index not in owners
        for number in free.get(entry.key, ())
        if _GRAVITY.index(entry.severity) <= _GRAVITY.index(recorded[number].severity)
    )
    for *_, index, number in pairs:
        if index not in owners and number not in taken:
            owners[index] = number
            taken.add(number)
    return owners


def _likeness(one: Entry, other: Entry) -> int:
    """Of identical copies, the old one is that which still has its neighbours. Being first or last says less."""
    pairs = zip(one.neighbours.split(":"), other.neighbours.split(":"), strict=False)
    return sum(3 if mine else 1 for mine, theirs in pairs if mine == theirs)


def _distance(current: Entry, entry: Entry) -> tuple[int, int]:
    """One place may have several findings that do the same, each with triggers of its own."""
    mine, theirs = Counter(current.triggers.split()), Counter(entry.triggers.split())
    return (mine - theirs).total(), (theirs - mine).total()
