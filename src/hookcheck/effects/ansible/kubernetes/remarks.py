"""One fault gives one finding, however many loop items, worlds and includes lead to it."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

from hookcheck.effects.record import Record
from hookcheck.model.finding import Problem


class Remark(NamedTuple):
    problem: Problem
    subject: Hashable  # The same each time that the fault is met, though the message may name another object.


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
