"""`forbidden`: what the watcher saw, judged by the rules and the policy of lint."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from hookcheck.lint.policy import Policy
from hookcheck.model.finding import Finding, Problem, Severity
from hookcheck.model.rule import Activity
from hookcheck.model.settings import Config
from hookcheck.model.source import Hop
from hookcheck.plugins import Plugins, blaming
from hookcheck.run.checks.wording import Wording
from hookcheck.run.trace import StepRun, Trace
from hookcheck.run.verdict import Outcome, Verdict


@dataclass(frozen=True, slots=True)
class Forbidden:
    config: Config
    plugins: Plugins

    def judge(self, trace: Trace, wording: Wording) -> Verdict:
        runs = [run for round_ in trace.rounds for run in round_.steps]
        problems = [problem for run in runs for problem in self._problems(run, wording)]
        findings, waived = Policy(self.config, self.plugins).judge(problems, self.plugins.rules)
        failures = [
            f"{_told(finding, wording)}\n  {finding.remedy}"
            for finding in findings
            if finding.severity is Severity.ERROR
        ]
        if trace.unwatched:
            failures.append(f"a forbidden operation may have gone unseen, because {trace.unwatched}")
        warnings = tuple(_told(finding, wording) for finding in findings if finding.severity is not Severity.ERROR)
        notes = [f"{_told(entry.finding, wording)}; allowed: {entry.reason}" for entry in waived]
        if not runs:
            notes.append("no hook was run, so none was watched")
        return Verdict(Outcome.FAILED if failures else Outcome.PASSED, "\n".join(failures), warnings, tuple(notes))

    def _problems(self, run: StepRun, wording: Wording) -> Iterator[Problem]:
        hook = run.step.hook
        activity = Activity(hook, run.observed, self.config.protected)
        tasks = {task.span: f'{hook.name}, in task "{task.name}",' for task in run.tasks if task.name != hook.name}
        for rule in self.plugins.rules.values():
            if rule.check and rule.id.startswith("forbidden-"):
                with blaming(f"rule {rule.id}, on {wording.place(hook.span)},"):
                    problems = list(rule.check(activity))
                for problem in problems:
                    yield replace(problem, via=(Hop(hook.span, tasks.get(problem.span, hook.name)),))


def _told(finding: Finding, wording: Wording) -> str:
    return f"{finding.rule}: {wording.place(finding.span)}: {finding.via[0].message} {finding.message}"
