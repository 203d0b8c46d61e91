"""A case's run as a report shows it: in words, without secrets, and as plain data that can go between processes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NotRequired, TypedDict

from hookcheck.harness.state import Difference, Kind
from hookcheck.harness.trace import Purpose, Round, StepRun, TaskRun, Trace, with_reboots
from hookcheck.run.checks.wording import Wording, describe, is_ansible, subject
from hookcheck.run.report.masking import Mask

_MAX_CHANGES = 100
_MAX_OUTPUT = 8000
_SHOULD_CHANGE_NOTHING = (Purpose.REPEAT, Purpose.RESET_AGAIN, Purpose.REVERSE)
_TITLES = {
    Purpose.APPLY: "Apply",
    Purpose.REPEAT: "Second run",
    Purpose.REMOVE: "Uninstall",
    Purpose.RESET: "Reset",
    Purpose.RESET_AGAIN: "Second reset",
    Purpose.REVERSE: "Ties reversed",
    Purpose.REBOOT: "Reboot",
    Purpose.CONTROL: "Control run",
    Purpose.EARLIER: "Apply",
    Purpose.TRANSITION: "Transition",
    Purpose.UPGRADE: "Upgrade",
    Purpose.RECORD: "Apply, step by step",
    Purpose.INTERRUPT: "Stopped",
    Purpose.RESUME: "Run again",
    Purpose.EXTRA: "Asked for by a check",
}


class TaskRecord(TypedDict):
    name: str
    place: str
    status: str
    seconds: float | None
    no_log: bool
    detail: str


class StepRecord(TypedDict):
    hook: str
    stage: str
    place: str
    node: str
    start: float | None  # Seconds since the first step on its set of nodes. None if it was never started.
    seconds: float
    failure: str
    reboots: int
    tasks: list[TaskRecord]
    output: str


class ChangeRecord(TypedDict):
    subject: str
    node: str
    summary: str
    writer: str
    diff: list[str]


class RoundRecord(TypedDict):
    title: str
    purpose: str
    lane: int
    asker: str
    scenario: str
    fault: str
    steps: list[StepRecord]
    changes: list[ChangeRecord]
    more_changes: int
    should_change_nothing: bool
    journal: NotRequired[str]


def record(trace: Trace, wording: Wording) -> tuple[RoundRecord, ...]:
    mask = Mask(trace.secrets)

    def origin(lane: int) -> float:
        runs = (run for round_ in trace.rounds if round_.lane == lane for run in round_.steps)
        return min((run.started for run in runs if run.started), default=0)

    return tuple(_Recorder(wording, mask, origin(round_.lane)).round(round_) for round_ in trace.rounds)


@dataclass(frozen=True, slots=True)
class _Recorder:
    wording: Wording
    mask: Mask
    origin: float

    def round(self, round_: Round) -> RoundRecord:
        changes = sorted(round_.changes, key=_interest)
        return RoundRecord(
            title=self.mask.text(f"{_TITLES[round_.purpose]} {round_.label}".strip()),
            purpose=round_.purpose.value,
            lane=round_.lane,
            asker=round_.asker,
            scenario=round_.scenario,
            fault=round_.fault,
            steps=list(map(self._step, round_.steps)),
            changes=[self._change(change, [round_]) for change in changes[:_MAX_CHANGES]],
            more_changes=len(changes[_MAX_CHANGES:]),
            should_change_nothing=round_.succeeded and round_.purpose in _SHOULD_CHANGE_NOTHING,
            journal=_end_of(round_.journal),
        )

    def _step(self, run: StepRun) -> StepRecord:
        hook, has_tasks = run.step.hook, is_ansible(run)
        said = [run.stdout, *(task.detail for task in run.tasks if not has_tasks), run.stderr]
        said += (f"{wait.hook.name} {wait.fault}\n{wait.evidence}" for wait in run.waits if wait.fault)
        output = self.mask.text("\n".join(text.strip("\n") for text in said if text.strip()))
        return StepRecord(
            hook=self.mask.text(hook.name),
            stage=str(hook.stage),
            place=self.wording.place(hook.span),
            node=str(run.step.target),
            start=run.started - self.origin if run.started else None,
            seconds=run.seconds,
            failure=self.mask.text(run.failure),
            reboots=len(run.reboots),
            tasks=list(map(self._task, with_reboots(run) if has_tasks else run.reboots)),
            output=_end_of(output),
        )

    def _task(self, task: TaskRun) -> TaskRecord:
        return TaskRecord(
            name=task.name,
            place=self.wording.place(task.span),
            status=task.status.value,
            seconds=task.seconds,
            no_log=task.no_log,
            detail=task.detail,
        )

    def _change(self, change: Difference, rounds: Sequence[Round]) -> ChangeRecord:
        summary, *diff = describe(change, "before", "after")
        return ChangeRecord(
            subject=self.mask.text(subject(change)),
            node=str(change.subject.target),
            summary=self.mask.text(summary),
            writer=self.mask.text(self.wording.writers(rounds)(change)),
            diff=diff[2:],  # Without the two lines that name its sides.
        )


def _end_of(text: str) -> str:
    return text if len(text) <= _MAX_OUTPUT else f"(the start is left out)\n{text[-_MAX_OUTPUT:]}"


def _interest(change: Difference) -> tuple[bool, bool]:
    """Files can be many, and those of a package say least."""
    return change.subject.kind is Kind.FILE, bool(change.after and change.after.packaged)
