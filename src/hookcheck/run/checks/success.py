"""`success`: each success condition is met in time, by work that ran and ended well, as a chart's hooks must."""

from collections.abc import Iterator, Sequence
from textwrap import indent

from hookcheck.checking import Check, CheckContext, Request
from hookcheck.harness.trace import Purpose, StepRun, Trace, Wait
from hookcheck.model.bundle import Manifest
from hookcheck.model.verdict import CheckResult
from hookcheck.run.checks import reset
from hookcheck.run.checks.wording import Wording, headline


def applies(context: CheckContext) -> bool:
    codes = (step.hook.code for plan in context.bundle.plans for step in plan.steps)
    has_conditions = any(isinstance(code, Manifest) and code.condition is not None for code in codes)
    return has_conditions or context.platform.has_nested_hooks()


def _rounds(context: CheckContext) -> Sequence[Request]:
    """Hooks wait for their conditions during a reset too."""
    return reset.first_reset(context) if reset.applies(context) else context.schedule


def judge(context: CheckContext, trace: Trace) -> CheckResult:
    wording = Wording(context.project.cwd)
    rounds = trace.rounds
    waits = [(round_.scenario, wait) for round_ in rounds for run in round_.steps for wait in _waits(run)]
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
        return CheckResult.skipped("no hook that is waited for fires in this case")
    return CheckResult.of("\n".join(failures.values()), tuple(warnings), wording.log(rounds))


def _waits(run: StepRun) -> Iterator[Wait]:
    yield from (Wait(each.hook, each.failure, each.evidence) for each in run.nested)
    yield from run.waits


CHECK = Check("success", judge, applies, rounds=_rounds, judges_failures=True)
