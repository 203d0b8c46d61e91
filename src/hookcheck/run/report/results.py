"""What a report is made from: the result of each item, grouped by bundle and case."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import NotRequired, TypedDict

from hookcheck.model.stand_in import conditions
from hookcheck.model.verdict import CheckResult
from hookcheck.report.summary import counted
from hookcheck.run.report.record import RoundRecord


class ItemResult(StrEnum):
    """The gravest comes first."""

    ERROR = "error"
    FAILED = "failed"
    NOT_RUN = "not run"
    SKIPPED = "skipped"
    PASSED = "passed"

    @property
    def is_bad(self) -> bool:
        return self in (ItemResult.ERROR, ItemResult.FAILED)


class RunDetails(TypedDict):
    case: str
    unreached: Sequence[str]
    kept: Sequence[str]
    rounds: Sequence[RoundRecord]
    stopped: NotRequired[bool]


class CaseDetails(TypedDict, total=False):
    """What a verdict has to tell beyond its outcome, as plain data."""

    warnings: Sequence[str]
    notes: Sequence[str]
    stand_ins: Sequence[str]  # The general conditions.
    touched: Sequence[str]
    changed_nothing: bool
    run: RunDetails


def details_of(verdict: CheckResult) -> CaseDetails:
    details = CaseDetails(
        warnings=verdict.warnings,
        notes=verdict.notes,
        stand_ins=conditions(verdict.stand_ins),
        touched=verdict.touched,
        changed_nothing=verdict.changed_nothing,
    )
    if run := verdict.run:
        details["run"] = RunDetails(
            case=run.case, unreached=run.unreached, kept=run.kept, rounds=run.rounds, stopped=run.stopped
        )
    return details


@dataclass(frozen=True, slots=True)
class Item:
    bundle: str  # Or the file of one of the project's own tests.
    name: str
    result: ItemResult = ItemResult.NOT_RUN
    message: str = ""
    details: CaseDetails = field(default_factory=CaseDetails)

    @property
    def warnings(self) -> Sequence[str]:
        return self.details.get("warnings", ())

    @property
    def notes(self) -> Sequence[str]:
        return self.details.get("notes", ())

    @property
    def touched(self) -> Sequence[str]:
        return self.details.get("touched", ())

    @property
    def changed_nothing(self) -> bool:
        return self.details.get("changed_nothing", False)


@dataclass(frozen=True, slots=True)
class BundleResults:
    name: str
    items: Sequence[Item]

    @property
    def result(self) -> ItemResult:
        """A skipped check does not outweigh those that passed."""
        results = {item.result for item in self.items}
        return min(results - {ItemResult.SKIPPED} or results, key=list(ItemResult).index)

    @property
    def runs(self) -> list[RunDetails]:
        return [item.details["run"] for item in self.items if "run" in item.details]

    @property
    def unreached(self) -> list[str]:
        """The steps that no case reached."""
        missed = [run["unreached"] for run in self.runs]
        places = [place for place in missed[0] if all(place in other for other in missed)] if missed else []
        return briefly(places) if any(run.get("stopped") for run in self.runs) else places

    def has_failed(self, case: str) -> bool:
        return any(item.result.is_bad and item.name.endswith(f"[{case}]") for item in self.items)

    @property
    def touched(self) -> list[str]:
        """Each stand-in that was touched, with the items whose steps did so."""
        items: dict[str, list[str]] = {}
        for item in self.items:
            for phrase in item.touched:
                items.setdefault(phrase, []).append(item.name)
        return [f"{', '.join(names)}: {phrase}" for phrase, names in items.items()]

    @property
    def stand_ins(self) -> list[str]:
        return list(dict.fromkeys(phrase for item in self.items for phrase in item.details.get("stand_ins", ())))


@dataclass(frozen=True, slots=True)
class Results:
    items: Sequence[Item]
    succeeded: bool  # Whether pytest exits with 0.
    started: datetime
    seconds: float
    driver: str
    interrupted: bool = False
    caveats: Sequence[str] = ()  # Why the items are not the whole story.

    @property
    def bundles(self) -> list[BundleResults]:
        """The gravest first, and otherwise as they were collected."""
        grouped: dict[str, list[Item]] = {}
        for item in self.items:
            grouped.setdefault(item.bundle, []).append(item)
        bundles = (BundleResults(name, items) for name, items in grouped.items())
        return sorted(bundles, key=lambda bundle: list(ItemResult).index(bundle.result))

    @property
    def counts(self) -> dict[ItemResult, int]:
        counted = Counter(item.result for item in self.items)
        return {result: counted[result] for result in ItemResult if counted[result]}

    @property
    def warnings(self) -> int:
        return sum(len(item.warnings) for item in self.items)

    @property
    def result(self) -> ItemResult:
        if any(result.is_bad for result in self.counts):
            return ItemResult.FAILED
        return ItemResult.PASSED if self.succeeded and ItemResult.PASSED in self.counts else ItemResult.NOT_RUN

    @property
    def headline(self) -> str:
        if self.interrupted:
            return "The run was interrupted"
        if bad := _count(self.items, ItemResult.FAILED, ItemResult.ERROR):
            return f"{bad} of {counted(len(self.items), 'check')} did not pass"
        if self.result is not ItemResult.PASSED:
            return "The run did not succeed" if ItemResult.PASSED in self.counts else "Nothing was checked"
        passed = _count(self.items, ItemResult.PASSED)
        return f"{counted(passed, 'check')} passed" + ("" if passed == len(self.items) else f", of {len(self.items)}")


def briefly(unreached: Sequence[str]) -> list[str]:
    """After a failure, the steps that it cut off are only counted."""
    return [f"{counted(len(unreached), 'step')}, as apply stopped at a failure"] if unreached else []


def duration(seconds: float) -> str:
    if seconds < 1:
        return f"{seconds * 1000:.0f} ms"
    return f"{seconds:.1f} s" if seconds < 60 else "{} min {} s".format(*divmod(round(seconds), 60))


def _count(items: Iterable[Item], *results: ItemResult) -> int:
    return sum(item.result in results for item in items)
