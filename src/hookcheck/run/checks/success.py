"""`success`: each success condition is met in time, by work that ran this time and ended well."""

from textwrap import indent

from hookcheck.harness.trace import Purpose, Trace
from hookcheck.model.bundle import Bundle, Manifest
from hookcheck.model.settings import Case
from hookcheck.model.verdict import Outcome, Verdict
from hookcheck.run.checks.wording import Wording


def applies(bundle: Bundle, case: Case) -> bool:
    codes = (step.hook.code for plan in bundle.plans for step in plan.steps)
    return any(isinstance(code, Manifest) and code.condition is not None for code in codes)


def judge(trace: Trace, wording: Wording) -> Verdict:
    rounds = [round_ for round_ in trace.rounds if round_.purpose is not Purpose.REVERSE]
    waits = [(round_.scenario, wait) for round_ in rounds for run in round_.steps for wait in run.waits]
    failures: dict[tuple[str, str], str] = {}
    for scenario, wait in waits:
        if wait.fault:
            headline = f"{wait.hook.stage} of {wording.hook(wait.hook)} {wait.fault} (scenario {scenario})"
            failures.setdefault((wait.hook.name, wait.hook.stage), f"{headline}\n{indent(wait.evidence, '  ')}".strip())
    stopped = next((round_ for round_ in rounds if not round_.succeeded), None)
    warnings = []
    if stopped and not failures:
        cause = wording.failure(stopped).splitlines()[0].rstrip(":")
        if stopped.purpose is not Purpose.REPEAT:
            return Verdict(Outcome.SKIPPED, f"not judged, because apply failed: {cause}")
        if not waits:
            return Verdict(Outcome.SKIPPED, f"not judged, because the second upgrade failed: {cause}")
        warnings.append("the second upgrade failed, so the hooks after that were not judged")
    if not waits:
        return Verdict(Outcome.SKIPPED, "not judged, because no hook with a success condition fires in this case")
    return Verdict.of("\n".join(failures.values()), tuple(warnings), wording.log(rounds))
