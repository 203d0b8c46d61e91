"""`reset`: after the reset values, nothing that apply changed is still in force."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from hookcheck.checking import Check, CheckContext, Play, Request
from hookcheck.harness.state import ABANDONED, Difference, Entry, Kind, Subject
from hookcheck.harness.trace import Purpose, Round, Trace
from hookcheck.model.verdict import CheckResult, CheckStatus
from hookcheck.run.checks import apply
from hookcheck.run.checks.in_force import is_exempt, made_by_packages, survives
from hookcheck.run.checks.wording import Wording, differences, headline, names


def applies(context: CheckContext) -> bool:
    return context.case.reset is not None


def rounds(context: CheckContext) -> list[Request]:
    """A second run that failed does not keep the reset from being tried."""

    def is_applied(played: Sequence[Round]) -> bool:
        return all(round_.succeeded for round_ in played if round_.purpose is Purpose.APPLY)

    return [*context.schedule, Play(context.case.reset, purpose=Purpose.RESET, when=is_applied)]


def judge(context: CheckContext, trace: Trace) -> CheckResult:
    wording = Wording(context.project.cwd)
    if failure := apply.failure_of(trace, wording):
        return CheckResult.skipped(f"apply failed: {headline(failure)}")
    verdict = _judge_state(trace, wording)
    changed = any(round_.changes for round_ in trace.of(Purpose.APPLY))
    if verdict.outcome is CheckStatus.PASSED and not changed and not context.services.throwaway:
        skipped = CheckResult.skipped("apply changed nothing on this machine, which an earlier run may have set up")
        return replace(skipped, warnings=verdict.warnings, log=verdict.log)
    return verdict


def _judge_state(trace: Trace, wording: Wording) -> CheckResult:
    if not trace.of(Purpose.RESET):
        return CheckResult.skipped("the run ended before the reset")
    reset = trace.of(Purpose.RESET)[-1]
    earlier = (*trace.of(Purpose.APPLY), *trace.of(Purpose.REPEAT))
    log = wording.log([reset])
    if not reset.succeeded:
        return CheckResult.of(f"on reset, {wording.failure(reset)}", log=log)

    applied = [change for round_ in earlier for change in round_.drift]
    left = {change.subject: change for change in reset.drift if not is_exempt(change, applied)}
    surviving = {c.subject for c in applied if c.subject in left and survives(c, left[c.subject].after)}
    # While they had an owner, it stood for them.
    surviving |= {subject for subject, change in left.items() if change.after and ABANDONED in change.after.facts}
    in_force = [change for subject, change in left.items() if subject in surviving]

    warnings = []
    if others := [change for subject, change in left.items() if subject not in surviving]:
        warnings.append(f"not as apply left them, but not as on a fresh node either: {names(others)}")
    generated = _generated(earlier)
    if files := [change for change in in_force if change.subject in generated]:
        warnings.append(f"not counted, as they were written while packages were being installed: {names(files)}")
        in_force = [change for change in in_force if change.subject not in generated]
    if _switched_off(applied, left) and (files := [change for change in in_force if _is_file_left_behind(change)]):
        warnings.append(f"the reset stopped and disabled every unit, but left behind: {names(files)}")
        in_force = [change for change in in_force if not _is_file_left_behind(change)]

    failure = ""
    if in_force:
        failure = f"still in force after the reset of {wording.hooks(reset)}:\n"
        failure += differences(in_force, "before apply", "after the reset", wording.writers([*earlier, reset]))
    return CheckResult.of(failure, tuple(warnings), log)


def _generated(rounds: Iterable[Round]) -> set[Subject]:
    """The files that a package's scripts wrote, and that no later round changed."""
    generated: set[Subject] = set()
    for round_ in rounds:
        generated -= {change.subject for change in round_.changes}
        generated.update(*(made_by_packages(round_, target) for target in {run.step.target for run in round_.steps}))
    return generated


def _switched_off(applied: Iterable[Difference], left: Mapping[Subject, Difference]) -> bool:
    """Whether apply started units, and the reset stopped and disabled each of them."""
    started = [c for c in applied if c.subject.kind is Kind.UNIT and _switches(c.after) - _switches(c.before)]
    ends = (left[change.subject].after if change.subject in left else change.before for change in started)
    return bool(started) and not any(map(_switches, ends))


def _switches(unit: Entry | None) -> set[str]:
    return {state for state in unit.facts.values() if state.startswith(("enabled", "active"))} if unit else set()


def _is_file_left_behind(change: Difference) -> bool:
    return change.subject.kind is Kind.FILE and change.after is not None


CHECK = Check("reset", judge, applies, rounds=rounds, judges_failures=True)
