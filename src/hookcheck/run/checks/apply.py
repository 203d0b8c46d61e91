"""`apply`: every hook succeeds, and something is done."""

from collections.abc import Iterator

from hookcheck.checking import Check, CheckContext, Examine, Request
from hookcheck.harness.state import Entry
from hookcheck.harness.trace import Purpose, Round, Status, TaskRun, Trace, changed_nothing
from hookcheck.harness.volatile import REBOOT_REQUESTS
from hookcheck.model.settings import Preparation
from hookcheck.model.verdict import CheckResult, CheckStatus
from hookcheck.run.checks import kernel_names, missed_edits
from hookcheck.run.checks.wording import Wording, headline, is_ansible

_NOT_RENEWED = (
    "a real machine is not renewed, so these are left unjudged: `apply` from a fresh state, "
    "`reset` of what earlier runs left, and the reversed ties of `order`"
)
_CHANGED_NOTHING = "changed nothing, so its passes prove little. Give the case values that make it do its work"
_MAX_REASON = 300


def failure_of(trace: Trace, wording: Wording) -> str:
    """Why apply fails. Empty if it passes."""
    failure = "\n".join(wording.failure(round_) for round_ in _judged(trace) if not round_.succeeded)
    return failure or _idleness(trace.of(Purpose.APPLY), wording)


def obstacle(trace: Trace, wording: Wording) -> str:
    """The reason to skip a check that builds on apply. Empty if apply passes."""
    failure = failure_of(trace, wording)
    return failure and f"apply failed: {headline(failure)}"


def _rounds(context: CheckContext) -> Iterator[Request]:
    for play in context.schedule:
        yield play
        if play.purpose is Purpose.APPLY:
            yield Examine(missed_edits.look)
            yield Examine(kernel_names.look)


def judge(context: CheckContext, trace: Trace) -> CheckResult:
    wording = Wording(context.project.cwd)
    rounds, failure = trace.of(Purpose.APPLY), failure_of(trace, wording)
    warnings = dict.fromkeys(
        f"{wording.task(task)} failed, and was {'ignored' if task.status is Status.IGNORED else 'rescued'}{_why(task)}"
        for round_ in rounds
        for run in round_.steps
        for task in run.tasks
        if task.status is Status.IGNORED or (task.status is Status.FAILED and not run.failure)
    )
    warnings |= dict.fromkeys(missed_edits.warnings(context, trace))
    warnings |= dict.fromkeys(kernel_names.warnings(trace))
    warnings |= dict.fromkeys(_passed_over(rounds, wording))
    notes = [f"no case gives values, so it ran with {trace.derived_values}"] if trace.derived_values else []
    if not failure and changed_nothing(rounds):
        notes.append(_CHANGED_NOTHING if context.services.throwaway else "changed nothing on this machine")
    notes += [
        f"asks for a reboot in {change.subject.name}: {_reason(change.after)}"
        for round_ in rounds
        for change in round_.changes
        if change.after and REBOOT_REQUESTS.fullmatch(change.subject.name)
    ]
    if not context.services.throwaway:
        notes.append(_NOT_RENEWED)
        if context.case.prepare != Preparation():
            notes.append("the case's `prepare` is not done on a real machine")
    log = wording.log(_judged(trace))
    outcome = CheckStatus.FAILED if failure else CheckStatus.PASSED
    return CheckResult(outcome, failure, tuple(warnings), tuple(dict.fromkeys(notes)), trace.stand_ins, log)


def _judged(trace: Trace) -> tuple[Round, ...]:
    return (*trace.of(Purpose.APPLY), *trace.of(Purpose.REMOVE))


def _passed_over(rounds: tuple[Round, ...], wording: Wording) -> list[str]:
    return [
        f"`{command.text}` ({wording.place(command.span)}) failed with status {command.passed_over}, and the script "
        "went on. Stop it there with `set -e`, or add `|| true` if the command may fail"
        for round_ in rounds
        for run in round_.steps
        for command in run.commands
        if command.passed_over
    ]


def _why(task: TaskRun) -> str:
    reason = "; ".join(line.strip() for line in task.detail.splitlines() if line.strip())
    if len(reason) > _MAX_REASON:
        reason = f"{reason[: _MAX_REASON // 2]} ... {reason[-_MAX_REASON // 2 :]}"
    return reason and f": {reason}"


def _reason(request: Entry) -> str:
    return "the reason is under no_log" if request.sealed else (request.text or "no reason given").strip()


def _idleness(rounds: tuple[Round, ...], wording: Wording) -> str:
    runs = [run for round_ in rounds for run in round_.steps]
    if not runs:
        return "nothing ran, as no hook fires. `hookcheck plan` says why."
    if not all(map(is_ansible, runs)):
        return ""
    tasks = [task for run in runs for task in run.tasks]
    if any(not task.preparatory and task.status is not Status.SKIPPED for task in tasks):
        return ""
    hooks = ", ".join(dict.fromkeys(wording.hook(run.step.hook) for run in runs))
    skipped = dict.fromkeys(f"  skipped: {wording.task(task)}" for task in tasks if task.status is Status.SKIPPED)
    remedy = (
        "Check the conditions, or give the case values that switch the work on."
        if skipped
        else "Check that the play has tasks, and `hosts: all`."
    )
    return "\n".join([f"nothing ran but fact gathering in {hooks}", *skipped, remedy])


CHECK = Check("apply", judge, rounds=_rounds, judges_failures=True)
