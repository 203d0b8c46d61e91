"""`success`: each success condition is met in time, by work that ran this time and ended well."""

from collections.abc import Sequence
from textwrap import indent

from hookcheck.checking import Check, CheckContext, Request
from hookcheck.harness.trace import Purpose, Trace
from hookcheck.model.bundle import Manifest
from hookcheck.model.verdict import CheckResult
from hookcheck.run.checks import reset
from hookcheck.run.checks.wording import Wording, headline


def applies(context: CheckContext) -> bool:
    codes = (step.hook.code for plan in context.bundle.plans for step in plan.steps)
    return any(isinstance(code, Manifest) and code.condition is not None for code in codes)


def _rounds(context: CheckContext) -> Sequence[Request]:
    """Hooks wait for their conditions during a reset too."""
    return reset.first_reset(context) if reset.applies(context) else context.schedule


def judge(context: CheckContext, trace: Trace) -> CheckResult:
    wording = Wording(context.project.cwd)
    rounds = trace.rounds
    waits = [(round_.scenario, wait) for round_ in rounds for run in round_.steps for wait in run.waits]
    failures: dict[tuple[str, str], str] = {}
    for scenario, wait in waits:
        if wait.fault:
            told = f"{wait.hook.stage} of {wording.hook(wait.hook)} {wait.fault} (scenario {scenario})"
            failures.setdefault((wait.hook.name, wait.hook.stage), f"{told}\n{indent(wait.evidence, '  ')}".strip())
    stopped = next((round_ for round_ in rounds if not round_.succeeded), None)
    warnings = []
    if stopped and not failures:
        cause = headline(wording.failure(stopped))
        if stopped.purpose is not Purpose.REPEAT:
            return CheckResult.skipped(f"apply failed: {cause}")
        if not waits:
            return CheckResult.skipped(f"the second upgrade failed: {cause}")
        warnings.append("the second upgrade failed, so the hooks after that were not judged")
    if not waits:
        return CheckResult.skipped("no hook with a success condition fires in this case")
    return CheckResult.of("\n".join(failures.values()), tuple(warnings), wording.log(rounds))


CHECK = Check("success", judge, applies, rounds=_rounds, judges_failures=True)
