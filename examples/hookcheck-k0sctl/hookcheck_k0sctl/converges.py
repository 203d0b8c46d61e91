"""The check `converges`: a host that was set up with earlier values ends up like a new one."""

from hookcheck.api import Check, CheckContext, CheckResult, Fresh, Play, Round, Setting, Trace

PREVIOUS_VALUES = Setting(
    "previous_values", {"type": "object", "description": "Give a table of the values that the hosts have today."}
)


def applies(context: CheckContext) -> bool:
    return context.bundle.format == "k0sctl" and PREVIOUS_VALUES.of(context.case) is not None


def rounds(context: CheckContext) -> list[Play | Fresh]:
    """The first is also the first round of `apply`, so it is played only once."""
    return [Play(), Fresh(), Play(PREVIOUS_VALUES.of(context.case)), Play()]


def judge(context: CheckContext, trace: Trace) -> CheckResult:
    new, _, updated = map(_state, trace.rounds)
    differing = sorted(subject for subject in new.keys() | updated.keys() if new.get(subject) != updated.get(subject))
    lines = [f"{subject.name} on {subject.target} is not as on a new host" for subject in differing]
    return CheckResult.of("\n".join(lines))


def _state(round_: Round) -> dict:
    """What differs from a fresh node. What was removed has no facts."""
    return {change.subject: change.after.facts if change.after else {} for change in round_.drift}


CHECK = Check("converges", judge, applies=applies, rounds=rounds)
