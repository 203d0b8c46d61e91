"""Puts what examinations found into words, and leaves out what the fresh nodes had already."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from hookcheck.harness.state import Difference, Kind, Subject
from hookcheck.harness.trace import Round
from hookcheck.model.verdict import CheckResult, CheckStatus
from hookcheck.run.checks.health.symptoms import Examined, Symptom, Weight
from hookcheck.run.checks.wording import Wording, differences, on_targets

_MOST_LINES = 15
_MOST_FAULTS = 25
_SEALED = "(what was said of it is not shown, as a no_log task handles its file)"


@dataclass(slots=True)
class _Found:
    symptom: Symptom
    rounds: Sequence[Round]  # Up to the one after which it was first seen.
    targets: list[str] = field(default_factory=list)

    @property
    def changes(self) -> list[Difference]:
        wanted = {(self.targets[0], Kind.FILE, path) for path in self.symptom.files}
        return [change for change in self.rounds[-1].drift if change.subject in wanted]

    @property
    def headline(self) -> str:
        return f"{self.symptom.subject} {self.symptom.summary}{on_targets(self.targets)}"

    @property
    def evidence(self) -> Sequence[str]:
        is_sealed = any(change.after and change.after.sealed for change in self.changes)
        return [_SEALED] if is_sealed and self.symptom.evidence else self.symptom.evidence[:_MOST_LINES]


def verdict(examined: Iterable[object], rounds: Sequence[Round], wording: Wording) -> CheckResult:
    """`examined` are the results of `BASELINE` and of examinations on one set of nodes. `rounds` are theirs, masked."""
    results = [each for each in examined if isinstance(each, Examined)]
    found = _distinct(results, rounds)
    faults, warnings, notes = ([each for each in found if each.symptom.weight is weight] for weight in Weight)
    obstacle = next((each.obstacle for each in results if each.obstacle), "")
    if obstacle and not faults:
        return CheckResult.skipped(obstacle)
    lines = [line for each in faults[:_MOST_FAULTS] for line in _in_full(each, wording)]
    lines += [each.headline for each in faults[_MOST_FAULTS:]]
    return CheckResult(
        CheckStatus.FAILED if faults else CheckStatus.PASSED,
        "\n".join(lines),
        tuple(": ".join([each.headline, *_gist(each)]) for each in warnings),
        (*(each.headline for each in notes), *filter(None, [obstacle])),
    )


def excused(examined: Iterable[object]) -> set[Subject]:
    """The units that fail for what a test node lacks."""
    nodes = (pair for each in examined if isinstance(each, Examined) for pair in each.symptoms.items())
    return {Subject(target, Kind.UNIT, each.unit) for target, symptoms in nodes for each in symptoms if each.is_excused}


def _distinct(results: Sequence[Examined], rounds: Sequence[Round]) -> list[_Found]:
    """Each once, however many nodes have it and however often it was seen."""
    fresh = [each.symptoms for each in results if not each.rounds]
    unsound = {(target, each.unit) for nodes in fresh for target, symptoms in nodes.items() for each in symptoms}
    found: dict[object, _Found] = {}
    for result in (each for each in results if each.rounds):
        for target, symptoms in result.symptoms.items():
            for seen in symptoms:
                was_failing = (target, seen.unit) in unsound
                symptom = replace(seen, summary="was failing before apply", weight=Weight.NOTE) if was_failing else seen
                key = (symptom.subject, symptom.summary, symptom.weight is Weight.WARNING and symptom.evidence[:1])
                targets = found.setdefault(key, _Found(symptom, rounds[: result.rounds])).targets
                targets += [target] if target not in targets else []
    return list(found.values())


def _gist(found: _Found) -> Sequence[str]:
    """A journal is too long for a warning."""
    return () if found.symptom.unit else found.evidence[:1]


def _in_full(found: _Found, wording: Wording) -> Iterator[str]:
    yield found.headline
    yield from (f"  | {line}" for line in found.evidence)
    if step := _starter(found, wording):
        yield f"  {step}"
    if changes := found.changes:
        yield differences(changes, "before apply", "after apply", wording.writers(found.rounds))
    yield f"  {found.symptom.remedy}"


def _starter(found: _Found, wording: Wording) -> str:
    runs = [run for run in found.rounds[-1].steps if run.step.target == found.targets[0]]
    if step := wording.step_at(found.symptom.began, runs):
        return f"its journal begins during {step}"
    return f"after {wording.hooks(found.rounds[-1])}" if runs and not found.changes else ""
