"""`persistent`: after a reboot, what apply put in force still is, and the node is healthy."""

from dataclasses import replace
from textwrap import indent

from hookcheck.checking import Check, CheckContext, Examine, Reboot, Request
from hookcheck.harness.trace import Purpose, Trace
from hookcheck.model.node import Capability
from hookcheck.model.verdict import CheckResult, CheckStatus
from hookcheck.run.checks import apply, health
from hookcheck.run.checks.losses import Loss, Losses, Units, read_units
from hookcheck.run.checks.wording import Wording, differences, headline, names


def _rounds(context: CheckContext) -> list[Request]:
    units = Examine(read_units)
    return [health.BASELINE, *context.schedule, units, Reboot(), units, health.examination(context, files=False)]


def judge(context: CheckContext, trace: Trace) -> CheckResult:
    wording = Wording(context.project.cwd)
    if failure := apply.failure_of(trace, wording):
        return CheckResult.skipped(f"apply failed: {headline(failure)}")
    if not trace.of(Purpose.REBOOT):
        return CheckResult.skipped(trace.unplayed or "a second run failed, so the node was not rebooted")
    *earlier, reboot = trace.rounds
    hooks = wording.hooks(earlier[0])
    if reboot.fault:
        remedy = "Mend what runs at boot. Give a unit that waits a TimeoutStartSec=, and an optional mount `nofail`."
        return CheckResult.of(f"on a reboot after {hooks}, {reboot.fault}\n{remedy}", reboot.warnings)

    before, after = (each for each in trace.examined if isinstance(each, Units))
    losses = list(Losses(earlier, reboot, before, after))
    lines = _told([loss for loss in losses if loss.is_fault], trace, wording)
    if lines:
        lines.insert(0, f"no longer in force after a reboot, though {hooks} had set it:")
    sound = health.verdict(trace.examined, trace.rounds, wording)
    if sound.outcome is CheckStatus.FAILED:
        lines += [f"the node is not healthy on a reboot after {hooks}:", indent(sound.message, "  ")]
    doubts = (f"{names([loss.change])} {loss.advice}" for loss in losses if not loss.is_fault)
    warnings = (*reboot.warnings, *dict.fromkeys(doubts))
    return CheckResult.of("\n".join(lines), warnings) if lines else replace(sound, warnings=warnings + sound.warnings)


def _told(losses: list[Loss], trace: Trace, wording: Wording) -> list[str]:
    """Each remedy follows the losses that it mends."""
    writer = wording.writers(trace.rounds)
    lines = []
    for advice in dict.fromkeys(loss.advice for loss in losses):
        alike = [loss for loss in losses if loss.advice == advice]
        lines.append(differences([loss.change for loss in alike], "after apply", "after the reboot"))
        steps = (
            f"    {names([loss.source])} was written during {writer(loss.source)}"
            for loss in alike
            if loss.source and writer(loss.source)
        )
        lines += [*dict.fromkeys(steps), f"    {advice}"]
    return lines


CHECK = Check(
    "persistent",
    judge,
    applies=lambda context: not context.platform.node.workstation,
    needs=(Capability.REBOOT,),
    rounds=_rounds,
    on_request=True,
    judges_failures=True,
)
