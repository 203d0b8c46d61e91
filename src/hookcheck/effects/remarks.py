"""One fault of a Kubernetes task or object gives one finding, however many loop items and worlds lead to it."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from hookcheck.effects.record import Record
from hookcheck.kubernetes.objects import Fault, Object, Stray, dig
from hookcheck.model.finding import Problem, Severity
from hookcheck.model.source import Span
from hookcheck.syntax.data import ParseError
from hookcheck.syntax.files import Files


class Remark(NamedTuple):
    problem: Problem
    subject: Hashable  # The same each time that the fault is met, though the message may name another object.


def of_object(fault: Fault, problem: Problem) -> Remark:
    return Remark(problem, (problem.span, fault.message))


def of_placeholder(fault: Fault, problem: Problem) -> Remark:
    """For a fault that only shows because a variable is left for its user to fill in."""
    remedy = "It is built from a placeholder. Give the variable a value where this is used."
    return Remark(replace(problem, severity=Severity.NOTE, remedy=remedy), (problem.span, fault.trail))


def when_pruned(found: Object, fault: Fault, problem: Problem) -> Problem:
    """`problem`, where the server drops an unknown field. It stays an error if a real field is lost by it."""
    if fault.stray is Stray.REPEATED:
        return replace(problem, severity=Severity.NOTE)
    is_only_name = fault.trail == ("name",) and not dig(found, "metadata", "name")
    is_top_level = fault.stray is Stray.MISPLACED and len(fault.trail) == 1 and not is_only_name
    return replace(problem, severity=Severity.WARNING) if is_top_level or fault.stray is Stray.SURPLUS else problem


def source_at(span: Span, files: Files) -> tuple[str, str]:
    """What is written above the line of `span`, and that line."""
    try:
        *before, line = files.text(span.path).split("\n")[: span.line]
    except ParseError:
        return "", ""
    return "\n".join(before), line


def of_task(problems: Iterable[Problem]) -> list[Remark]:
    """The faults of a task's arguments are told apart by their remedy, and those that share one by their order."""
    counts: Counter[Hashable] = Counter()
    remarks = []
    for problem in problems:
        kind = (problem.rule, problem.span, problem.remedy)
        counts[kind] += 1
        remarks.append(Remark(problem, (kind, counts[kind])))
    return remarks


class Said:
    """What has been reported of the hook at hand."""

    def __init__(self) -> None:
        self._record: Record | None = None
        self._said: set[Hashable] = set()

    def news(self, remarks: Sequence[Remark], record: Record) -> list[Problem]:
        """The problems that have not been reported yet. From now on they have."""
        if record is not self._record:
            self._record, self._said = record, set()
        news = []
        for problem, subject in remarks:
            if (key := (problem.rule, problem.severity, subject)) not in self._said:
                self._said.add(key)
                news.append(problem)
        return news
