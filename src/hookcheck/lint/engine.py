"""Bundles in, findings out: effects, then rules, then policy."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from hookcheck.effects.analyser import Analyser
from hookcheck.kubernetes import Validator
from hookcheck.lint.discovery import discover
from hookcheck.lint.policy import Policy
from hookcheck.model.bundle import Bundle
from hookcheck.model.errors import PluginError
from hookcheck.model.finding import Problem
from hookcheck.model.report import Coverage, Report
from hookcheck.model.rule import Activity
from hookcheck.model.source import Span
from hookcheck.plugins import Plugins, blaming
from hookcheck.project import Project

_UNRESOLVED = ("not-analysed", "limit-exceeded")


def lint(paths: Sequence[Path], project: Project, plugins: Plugins) -> Report:
    found = discover(paths, project, plugins)
    report = check(found.bundles, project, plugins, found.problems)
    return replace(report, failures=found.failures + report.failures)


def analyser_for(project: Project, plugins: Plugins) -> Analyser:
    return Analyser(project.files, plugins.commands, plugins.modules, Validator(project))


def check(bundles: Sequence[Bundle], project: Project, plugins: Plugins, known: Sequence[Problem] = ()) -> Report:
    policy = Policy(project.config, plugins)
    analyser = analyser_for(project, plugins)
    checks = [(rule.id, rule.check) for rule in plugins.rules.values() if rule.check]
    problems = [*known, *(problem for bundle in bundles for problem in bundle.problems)]
    failures = []
    reached: set[Span] = set()
    for hook in (hook for bundle in bundles for hook in bundle.hooks):
        where = project.display(hook.span.path)
        try:
            with blaming(f"the analysis of {where}"):
                analysis = analyser.analyse(hook)
        except PluginError as error:
            failures.append(error)
            continue
        problems += analysis.problems
        reached |= analysis.reached
        activity = Activity(hook, analysis.effects, project.config.protected)
        for rule_id, rule_check in checks:
            try:
                with blaming(f"rule {rule_id}, on {where},"):
                    problems += rule_check(activity)
            except PluginError as error:
                failures.append(error)
    for rule_id in sorted({problem.rule for problem in problems} - plugins.rules.keys()):
        failures.append(
            PluginError(f"A plugin reported the undefined rule {rule_id}.", "Define it in hookcheck_rules.")
        )
    findings, waived = policy.judge(problem for problem in problems if problem.rule in plugins.rules)
    unresolved = {problem.span for problem in problems if problem.rule in _UNRESOLVED}
    return Report(
        tuple(bundles),
        findings,
        waived,
        Coverage(len(reached | unresolved), len(unresolved)),
        tuple(failures),
        plugins.rules,
    )
