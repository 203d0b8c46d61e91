"""`healthy`: after apply, units run and load, and the configuration that it wrote parses."""

from hookcheck.checking import Check, CheckContext, Request
from hookcheck.harness.trace import Purpose, Trace
from hookcheck.model.verdict import CheckResult
from hookcheck.run.checks import apply, health
from hookcheck.run.checks.wording import Wording


def _rounds(context: CheckContext) -> list[Request]:
    """A second run may start again what has died, so the nodes are examined before it."""
    requests: list[Request] = [health.BASELINE]
    for play in context.schedule:
        requests += [play, health.examination(context)] if play.purpose is Purpose.APPLY else [play]
    return requests


def judge(context: CheckContext, trace: Trace) -> CheckResult:
    wording = Wording(context.project.cwd)
    if obstacle := apply.obstacle(trace, wording):
        return CheckResult.skipped(obstacle)
    verdict = health.verdict(trace.examined, trace.rounds, wording)
    applies = sum(play.purpose is Purpose.APPLY for play in context.schedule)
    if not verdict.message and len(trace.of(Purpose.APPLY)) < applies:
        return CheckResult.skipped(trace.unplayed or "a second run failed before every scenario was applied")
    return verdict


CHECK = Check(
    "healthy",
    judge,
    applies=lambda context: not context.platform.node.workstation,
    rounds=_rounds,
    may_be_skipped=True,
    judges_failures=True,
)
