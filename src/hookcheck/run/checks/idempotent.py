"""`idempotent`: a second run succeeds, and leaves the state that the first one left."""

from collections.abc import Iterator

from hookcheck.checking import Check, CheckContext, Examine, Request
from hookcheck.harness.trace import Purpose, Round, Status, TaskRun, Trace
from hookcheck.model.verdict import CheckResult
from hookcheck.run.checks import apply, restarts
from hookcheck.run.checks.wording import Wording, differences, is_ansible


def _rounds(context: CheckContext) -> Iterator[Request]:
    for play in context.schedule:
        yield play
        if play.purpose is Purpose.REPEAT:
            yield Examine(restarts.look)


def judge(context: CheckContext, trace: Trace) -> CheckResult:
    wording = Wording(context.project.cwd)
    if obstacle := apply.obstacle(trace, wording):
        return CheckResult.skipped(obstacle)
    rounds = trace.of(Purpose.REPEAT)
    failure = "\n".join(filter(None, (_failure(round_, wording) for round_ in rounds)))
    warnings = dict.fromkeys(
        f"{task} reports a change on the second run, though the state is the same"
        for round_ in rounds
        if round_.succeeded and not round_.changes
        for task in _reporting_change(round_, wording)
    )
    return CheckResult.of(failure, (*warnings, *restarts.warnings(context, trace)), wording.log(rounds))


def _failure(round_: Round, wording: Wording) -> str:
    if not round_.succeeded:
        return f"on the second run, {wording.failure(round_)}"
    if not round_.changes:
        return ""
    lines = [
        f"a second run of {wording.hooks(round_)} left a different state:",
        differences(round_.changes, "after the first run", "after the second run", wording.writers([round_])),
    ]
    if reporting := _reporting_change(round_, wording):
        lines += ["These reported a change:", *(f"  {task}" for task in reporting)]
    elif ran := [task for task in _ansible_tasks(round_) if task.status is not Status.SKIPPED and not task.preparatory]:
        lines += ["No task reported a change. Look for `changed_when: false` among those that ran:"]
        lines += dict.fromkeys(f"  {wording.task(task)}" for task in ran)
    return "\n".join(lines)


def _reporting_change(round_: Round, wording: Wording) -> list[str]:
    return list(dict.fromkeys(wording.task(task) for task in _ansible_tasks(round_) if task.status is Status.CHANGED))


def _ansible_tasks(round_: Round) -> list[TaskRun]:
    """A script does not say whether it changed anything."""
    return [task for run in round_.steps if is_ansible(run) for task in run.tasks]


CHECK = Check("idempotent", judge, rounds=_rounds, judges_failures=True)
