"""`forbidden`: what the watcher saw, judged by the rules and the policy of lint."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from hookcheck.checking import Check, CheckContext
from hookcheck.harness.trace import Purpose, StepRun, Trace
from hookcheck.model.bundle import Hook, Manifest
from hookcheck.model.finding import Finding, Problem, Severity
from hookcheck.model.report import Waived
from hookcheck.model.rule import Activity
from hookcheck.model.source import Hop, Span
from hookcheck.model.verdict import CheckResult, CheckStatus
from hookcheck.plugins import blaming
from hookcheck.run.checks.waivers import waiver_for
from hookcheck.run.checks.wording import Wording

_UNSEEN = "on a real machine, writes to disks and calls that systemd refuses are not seen"


def judge(context: CheckContext, trace: Trace) -> CheckResult:
    wording = Wording(context.project.cwd)
    runs = [run for round_ in trace.rounds for run in round_.steps]
    findings, waived = _findings(context, runs, wording)
    unseen, unseen_waived = _in_rendered(context, runs)
    findings, waived = [*findings, *unseen], [*waived, *unseen_waived]
    failures = [
        f"{_told(finding, wording)}\n  {finding.remedy}" for finding in findings if finding.severity is Severity.ERROR
    ]
    if trace.unwatched:
        failures.append(f"a forbidden operation may have gone unseen, because {trace.unwatched}")
    warnings = tuple(_told(finding, wording) for finding in findings if finding.severity is not Severity.ERROR)
    notes = [f"{_told(entry.finding, wording)}; allowed: {entry.reason}" for entry in waived]
    if left_out := [rule for rule in context.services.linter.selection.left_out if rule.startswith("forbidden-")]:
        notes.append(f"not selected, so not judged: {', '.join(left_out)}")
    rendered = (hook.code for run in runs for hook in run.rendered)
    if unread := {code.location for code in rendered if isinstance(code, Manifest) and code.text is None}:
        warnings += (f"not judged, as what was rendered could not be read: {', '.join(sorted(unread))}",)
    if trace.of(Purpose.REBOOT):
        notes.append("what units do while the node shuts down and boots is not watched")
    if not runs:
        notes.append("no hook was run, so none was watched")
    if not context.services.throwaway:
        notes.append(_UNSEEN)
    return CheckResult(
        CheckStatus.FAILED if failures else CheckStatus.PASSED, "\n".join(failures), warnings, tuple(notes)
    )


def allows(context: CheckContext, run: StepRun) -> bool:
    """Whether what the step was seen to do passes this check."""
    findings, _ = _findings(context, [run], Wording(context.project.cwd))
    return not any(finding.severity is Severity.ERROR for finding in findings)


def _findings(context: CheckContext, runs: list[StepRun], wording: Wording) -> tuple[list[Finding], list[Waived]]:
    problems = [problem for run in runs for problem in _problems(context, run, wording)]
    seen, allowed = context.services.linter.policy.judge(problems, context.services.plugins.rules)
    hooks = {(run.step.hook.span, run.step.hook.stage): run.step.hook for run in runs}
    linted = cache(lambda key: context.services.linter.check_hook(hooks[key], context.bundle))
    findings, waived = [], list(allowed)
    for finding in seen:
        key = (finding.via[0].span, finding.stage)
        if key in hooks and (waiver := waiver_for(finding, hooks[key], linted(key), context.project.files)):
            waived.append(waiver)
        else:
            findings.append(finding)
    return findings, waived


def _in_rendered(context: CheckContext, runs: list[StepRun]) -> tuple[list[Finding], list[Waived]]:
    """What lint finds in the manifests that were made during the run, each finding once."""
    findings: dict[tuple[str, Span], Finding] = {}
    waived: dict[tuple[str, Span], Waived] = {}
    for hook in {_identity(hook): hook for run in runs for hook in run.rendered}.values():
        report = context.services.linter.check_hook(hook, context.bundle)
        if report.failures:
            raise report.failures[0]
        via = (Hop(hook.span, f"{hook.name}, as it was rendered,"),)
        for finding in (each for each in report.findings if _is_judged(context, each.rule)):
            findings.setdefault((finding.rule, finding.span), replace(finding, via=via))
        for entry in (each for each in report.waived if _is_judged(context, each.finding.rule)):
            finding = replace(entry.finding, via=via)
            waived.setdefault((finding.rule, finding.span), replace(entry, finding=finding))
    return list(findings.values()), list(waived.values())


def _identity(hook: Hook) -> tuple[object, ...]:
    return hook.name, hook.stage, hook.span, hook.code.text if isinstance(hook.code, Manifest) else id(hook)


def _is_judged(context: CheckContext, rule: str) -> bool:
    return rule.startswith("forbidden-") and context.services.linter.selection.includes(rule)


def _problems(context: CheckContext, run: StepRun, wording: Wording) -> Iterator[Problem]:
    hook = run.step.hook
    activity = Activity(hook, run.observed, context.project.config.protected)
    tasks = {task.span: f'{hook.name}, in task "{task.name}",' for task in run.tasks if task.name != hook.name}
    for rule in context.services.plugins.rules.values():
        if rule.check and _is_judged(context, rule.id) and rule.applies_to(context.bundle.format):
            with blaming(f"rule {rule.id}, on {wording.place(hook.span)},"):
                problems = list(rule.check(activity))
            for problem in problems:
                yield replace(problem, via=(Hop(hook.span, tasks.get(problem.span, hook.name)),))


def _told(finding: Finding, wording: Wording) -> str:
    return f"{finding.rule}: {wording.place(finding.span)}: {finding.via[0].message} {finding.message}"


CHECK = Check("forbidden", judge, judges_failures=True, sees_all_rounds=True)
