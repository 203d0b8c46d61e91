"""`apply`: every hook succeeds, and something is done."""

from hookcheck.run.checks.in_force import REBOOT_REQUESTS
from hookcheck.run.checks.wording import Wording
from hookcheck.run.trace import Purpose, Round, Status, Trace
from hookcheck.run.verdict import Outcome, Verdict


def judge(trace: Trace, wording: Wording) -> Verdict:
    rounds = trace.of(Purpose.APPLY)
    failure = "\n".join(wording.failure(round_) for round_ in rounds if not round_.succeeded)
    failure = failure or _idleness(rounds, wording)
    warnings = tuple(
        f"{wording.task(task)} failed, and was {'ignored' if task.status is Status.IGNORED else 'rescued'}"
        for round_ in rounds
        for task in round_.tasks
        if task.status is Status.IGNORED or (task.status is Status.FAILED and round_.succeeded)
    )
    notes = (
        [f"no case gives values, so it ran with the least valid ones: {trace.derived_values}"]
        if trace.derived_values
        else []
    )
    notes += [
        f"asks for a reboot in {change.subject.name}: {(change.after.text or 'no reason given').strip()}"
        for round_ in rounds
        for change in round_.changes
        if change.after and REBOOT_REQUESTS.fullmatch(change.subject.name)
    ]
    outcome = Outcome.FAILED if failure else Outcome.PASSED
    return Verdict(outcome, failure, warnings, tuple(notes), trace.stand_ins, wording.log(rounds))


def _idleness(rounds: tuple[Round, ...], wording: Wording) -> str:
    tasks = [task for round_ in rounds for task in round_.tasks]
    if any(not task.preparatory and task.status is not Status.SKIPPED for task in tasks):
        return ""
    skipped = [f"  skipped: {wording.task(task)}" for task in tasks if task.status is Status.SKIPPED]
    remedy = (
        "Check the conditions, or give the case values that switch the work on."
        if skipped
        else "Check that the play has tasks, and `hosts: all`."
    )
    return "\n".join([f"nothing ran but fact gathering in {wording.hooks(rounds[0])}", *skipped, remedy])
