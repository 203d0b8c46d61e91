"""`persistent`: after a reboot, what apply put in force still is, and the node is healthy."""

import re
from dataclasses import replace
from textwrap import indent

from hookcheck.checking import Check, CheckContext, Examine, Reboot, Request
from hookcheck.harness.state import Difference, Kind, Subject
from hookcheck.harness.trace import Purpose, Round, Trace
from hookcheck.model.effect import Verb
from hookcheck.model.node import Capability
from hookcheck.model.verdict import CheckResult, CheckStatus
from hookcheck.run.checks import apply, health
from hookcheck.run.checks.culprits import Culprits
from hookcheck.run.checks.losses import Loss, Losses, Units, read_units
from hookcheck.run.checks.wording import Wording, differences, names

_MAX_SUSPECTS = 3


def _rounds(context: CheckContext) -> list[Request]:
    units = Examine(read_units)
    return [health.BASELINE, *context.schedule, units, Reboot(), units, health.examination(context, files=False)]


def judge(context: CheckContext, trace: Trace) -> CheckResult:
    wording = Wording(context.project.cwd)
    if obstacle := apply.obstacle(trace, wording):
        return CheckResult.skipped(obstacle)
    if not trace.of(Purpose.REBOOT):
        return CheckResult.skipped(trace.unplayed or "a second run failed, so the node was not rebooted")
    *earlier, reboot = trace.rounds
    hooks = wording.hooks(earlier[0])
    if context.services.throwaway and health.refuses_mounts(reboot.fault):
        return CheckResult.skipped(f"a test node may not make a mount that the boot needs, so {reboot.fault}")
    if reboot.fault:
        remedy = "Mend what runs at boot. Give a unit that waits a TimeoutStartSec=, and an optional mount `nofail`."
        return CheckResult.of(f"on a reboot after {hooks}, {reboot.fault}\n{remedy}", reboot.warnings)

    before, after = (each for each in trace.examined if isinstance(each, Units))
    losses = list(Losses(earlier, reboot, before, after, health.excused(trace.examined)))
    lines = _told([loss for loss in losses if loss.is_fault], context, trace, before)
    if lines:
        lines.insert(0, f"no longer in force after a reboot, though {hooks} had set it:")
    sound = health.verdict(trace.examined, trace.rounds, wording)
    if sound.outcome is CheckStatus.FAILED:
        lines += [f"the node is not healthy on a reboot after {hooks}:", indent(sound.message, "  ")]
    doubts = (f"{names([loss.change])} {loss.advice}" for loss in losses if not loss.is_fault)
    warnings = (*reboot.warnings, *dict.fromkeys(doubts))
    return CheckResult.of("\n".join(lines), warnings) if lines else replace(sound, warnings=warnings + sound.warnings)


def _told(losses: list[Loss], context: CheckContext, trace: Trace, units: Units) -> list[str]:
    """Each remedy follows the losses that it mends."""
    writer, culprits = Wording(context.project.cwd).writers(trace.rounds), Culprits(context)

    def setter(change: Difference) -> str:
        rounds = (each for each in trace.rounds[:-1] if any(it.subject == change.subject for it in each.changes))
        suspects = [step for round_ in rounds for step in _setters(change.subject, round_, culprits, units)]
        return " or ".join(suspects[-_MAX_SUSPECTS:])

    lines = []
    for advice in dict.fromkeys(loss.advice for loss in losses):
        alike = [loss for loss in losses if loss.advice == advice]
        lines.append(differences([loss.change for loss in alike], "after apply", "after the reboot", setter, "set by"))
        steps = (
            f"    {names([loss.source])} was written during {writer(loss.source)}"
            for loss in alike
            if loss.source and writer(loss.source)
        )
        lines += [*dict.fromkeys(steps), f"    {advice}"]
    return lines


def _setters(subject: Subject, round_: Round, culprits: Culprits, units: Units) -> list[str]:
    """What is only live leaves no time of writing."""
    if subject.kind is Kind.SYSCTL:
        pattern = "[./]".join(map(re.escape, subject.name.removeprefix("kernel.").split(".")))
        return culprits.mentioning(pattern, subject.target, round_)
    if subject.kind is Kind.KERNEL_MODULE:
        return culprits.mentioning(rf"(?s)mod.*\b{subject.name.replace('_', '[-_]')}\b", subject.target, round_)
    if subject.kind is Kind.SETTING:
        return culprits.mentioning(rf"/{re.escape(subject.name.rpartition('/')[2])}\b", subject.target, round_)
    if point := units.get(subject, "Where"):
        return culprits.mentioning(rf"(?s)mount.*{re.escape(point)}", subject.target, round_)
    is_unit = subject.kind is Kind.UNIT
    return culprits.steps(subject, (Verb.START, Verb.RESTART, Verb.STOP), round_) if is_unit else []


CHECK = Check(
    "persistent",
    judge,
    applies=lambda context: not context.platform.node.workstation,
    needs=(Capability.REBOOT,),
    rounds=_rounds,
    on_request=True,
    judges_failures=True,
)
