"""`resumable`: a run that is stopped after a step, and then made again, ends as an unbroken run does."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from hookcheck.checking import Check, CheckContext, Play, Request
from hookcheck.harness.state import Difference
from hookcheck.harness.trace import Purpose, Round, Status, Trace
from hookcheck.model.node import Capability
from hookcheck.model.source import Span
from hookcheck.model.verdict import CheckResult
from hookcheck.run.checks import apply
from hookcheck.run.checks.comparison import control_run
from hookcheck.run.checks.resumable.attempts import (
    Attempt,
    Scenario,
    after,
    attempts_in,
    first_attempts,
    recordings,
    replays,
    scenarios,
)
from hookcheck.run.checks.resumable.outcome import Outcome, outcome_of
from hookcheck.run.checks.wording import Wording, headline, names
from hookcheck.run.interruption.sampling import MOST_ATTEMPTS, SEED

_MEND_FAILURE = (
    "Let each step succeed when its work is already done, as `mkdir -p` and `ln -sfn` do, or give it a guard of its "
    "own. Take a lock with `flock`, which ends with the process."
)
_MEND_STATE = (
    "Guard each step by its own result, and write a marker only after the work. "
    "Build a file under another name, and rename it when it is whole."
)
_NEEDS_CLUSTER = "it needs a cluster, whose objects are not followed from step to step"


def _recordings(context: CheckContext, trace: Trace) -> Iterator[Request]:
    if not context.platform.needs_cluster() and not apply.failure_of(trace, Wording(context.project.cwd)):
        yield from recordings(context, trace)


def _control(context: CheckContext, trace: Trace) -> list[Request]:
    """It comes last, so that any clock that moved on before an attempt has moved on before it too."""
    differing = [
        attempt.scenario
        for attempt in attempts_in(context, trace)
        if attempt.resumed and attempt.resumed.succeeded and _differs(outcome_of(attempt, attempt.resumed, ()))
    ]
    if not differing:
        return []
    plays: Sequence[Play] = context.schedule[: len(differing[-1].unbroken)]
    return control_run(plays)


def _differs(outcome: Outcome) -> bool:
    return bool(outcome.comparison.faults or outcome.unnotified)


def judge(context: CheckContext, trace: Trace) -> CheckResult:
    wording = Wording(context.project.cwd)
    if obstacle := apply.obstacle(trace, wording):
        return CheckResult.skipped(obstacle)
    if context.platform.needs_cluster():
        return CheckResult.skipped(_NEEDS_CLUSTER)
    made = attempts_in(context, trace)
    report = _Report(wording, trace.of(Purpose.CONTROL))
    for attempt in made:
        report.add(attempt)
    gaps = [
        *(f"the run that finds the steps failed: {headline(wording.failure(each))}" for each in _unrecorded(trace)),
        *report.gaps,
    ]
    if len(trace.of(Purpose.APPLY)) < sum(play.purpose is Purpose.APPLY for play in context.schedule):
        gaps.append("a second run failed, so the later scenarios were not played")
    if gaps and not report.failures:
        return CheckResult.skipped(gaps[0])
    notes = (*_extent(scenarios(context, trace), made, wording), *gaps, *report.notes)
    log = wording.log(round_ for attempt in report.failed for round_ in (attempt.stopped, attempt.resumed) if round_)
    result = CheckResult.of(report.failure(), tuple(dict.fromkeys(report.warnings.values())), log)
    return replace(result, notes=tuple(dict.fromkeys(notes)))


def _unrecorded(trace: Trace) -> list[Round]:
    return [round_ for round_ in trace.of(Purpose.RECORD) if not round_.succeeded]


def _extent(recorded: Sequence[Scenario], made: Sequence[Attempt], wording: Wording) -> Iterator[str]:
    """How much was tried."""
    count = sum(len(scenario.candidates()) for scenario in recorded)
    restored = sum(attempt.was_restored for attempt in made)
    if count > MOST_ATTEMPTS:
        yield f"stopped after {len(made)} of the {count} steps that changed something, sampled with the seed {SEED}"
    elif count:
        yield f"stopped after each step that left work undone: {count} in all, {restored} from a saved state"
    else:
        yield "no step leaves work undone, so running again after a stop is what `idempotent` judges"
    for run in (run for scenario in recorded for run in scenario.unbroken[-1].steps if run.unfollowed):
        yield f"{wording.hook(run.step.hook)} counts as one step, because {run.unfollowed}"


@dataclass
class _Report:
    """Tells each fault once, with the first attempt that showed it."""

    wording: Wording
    control: Sequence[Round]
    failures: list[tuple[str, str, list[str]]] = field(default_factory=list)  # The fault, its remedy, further stops.
    failed: list[Attempt] = field(default_factory=list)
    warnings: dict[Hashable, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)
    _lost: set[Span] = field(default_factory=set)
    _told: dict[Hashable, list[str]] = field(default_factory=dict)

    def add(self, attempt: Attempt) -> None:
        if not attempt.resumed:
            reason = headline(self.wording.failure(attempt.stopped))
            self.gaps.append(f"a run could not be stopped {self._place(attempt)}: {reason}")
        elif attempt.resumed.succeeded:
            control = self.control[: len(attempt.scenario.unbroken)]
            self._add_outcome(attempt, outcome_of(attempt, attempt.resumed, control))
        else:
            failure = self.wording.failure(attempt.resumed)
            culprits = tuple(task.span for task in attempt.resumed.tasks if task.status is Status.FAILED)
            last_commands = tuple(each.number for run in attempt.resumed.steps for each in run.commands[-1:])
            key = (headline(failure), culprits, last_commands)
            if self._unheard(attempt, [key]):
                self._fail(attempt, [key], failure, _MEND_FAILURE)

    def failure(self) -> str:
        lines = []
        for fault, _, further in self.failures:
            lines += [fault, *(f"  The same when stopped {place}." for place in dict.fromkeys(further))]
        return "\n".join([*lines, *dict.fromkeys(remedy for _, remedy, _ in self.failures)])

    def _add_outcome(self, attempt: Attempt, outcome: Outcome) -> None:
        comparison, place = outcome.comparison, self._place(attempt)
        unheard = self._unheard(attempt, [_thing(fault) for fault in comparison.faults])
        if unheard:
            new = replace(comparison, faults=tuple(fault for fault in comparison.faults if _thing(fault) in unheard))
            told = new.told(self.wording, "in an unbroken run", "stopped and run again")
            lines = ["it ends in another state than an unbroken run:", told, *self._commands(attempt, new.faults)]
            self._fail(attempt, unheard, "\n".join(lines), _MEND_STATE)
        is_news = not self._lost.issuperset(stop.span for stop in outcome.lost)
        if is_news and (outcome.unnotified or not comparison.faults):
            self._lost.update(stop.span for stop in outcome.lost)
            lost = ", ".join(dict.fromkeys(f"{stop.name} ({self.wording.place(stop.span)})" for stop in outcome.lost))
            effect = f", which leaves a difference in {names(outcome.unnotified)}" if outcome.unnotified else ""
            warning = f"stopped {place} and run again, it loses the notification of {lost}{effect}"
            self.warnings.setdefault(lost, warning)
        if outcome.drafts:
            self.warnings.setdefault("drafts", f"stopped {place}, it leaves a temporary {names(outcome.drafts[:1])}")
        for excuse, difference in comparison.excused:
            self.warnings.setdefault(excuse, f"stopped {place} and run again, {excuse.value}: {names([difference])}")
        self.notes += comparison.notes

    def _commands(self, attempt: Attempt, faults: Sequence[Difference]) -> Iterator[str]:
        """A difference names its script as a whole. The recorded run knows the lines."""
        told = set()
        for stop in attempt.scenario.stops:
            touched = [fault for fault in faults if fault.subject in stop.changed]
            if touched and stop.position.is_command and stop.span not in told:
                told.add(stop.span)
                yield f"  {stop.name} ({self.wording.place(stop.span)}) changes {names(touched)}"

    def _unheard(self, attempt: Attempt, faults: Sequence[Hashable]) -> list[Hashable]:
        """Those that no earlier attempt showed. The others gain this attempt's stop."""
        for fault in faults:
            if fault in self._told:
                self._told[fault].append(self._place(attempt))
        return [fault for fault in faults if fault not in self._told]

    def _fail(self, attempt: Attempt, faults: Sequence[Hashable], text: str, remedy: str) -> None:
        further: list[str] = []
        self._told |= dict.fromkeys(faults, further)
        self.failures.append((f"stopped {self._place(attempt)} and run again, {text}", remedy, further))
        self.failed.append(attempt)

    def _place(self, attempt: Attempt) -> str:
        stop, scenario = attempt.stop, attempt.scenario.plan.scenario
        whereabouts = "" if stop.target == "node" else f", on {stop.target} in the scenario {scenario},"
        return (after(stop, self.wording) + whereabouts).rstrip(",")


def _thing(fault: Difference) -> Hashable:
    return fault.subject.kind, fault.subject.name


CHECK = Check(
    "resumable",
    judge,
    applies=lambda context: not context.platform.node.workstation,
    needs=(Capability.FRESH_NODES,),
    on_request=True,
    follow_ups=(_recordings, first_attempts, replays, _control),
    judges_failures=True,
)
