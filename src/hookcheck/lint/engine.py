"""Bundles in, findings out: effects, then rules, then policy."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from hookcheck.effects.analyser import Analyser
from hookcheck.lint.discovery import discover
from hookcheck.lint.policy import Policy
from hookcheck.model.bundle import Bundle
from hookcheck.model.effect import Resource
from hookcheck.model.errors import PluginError
from hookcheck.model.report import Coverage, Report
from hookcheck.model.rule import Activity
from hookcheck.model.source import Span
from hookcheck.plugins import Plugins, blaming
from hookcheck.project import Project


def lint(paths: Sequence[Path], project: Project, plugins: Plugins) -> Report:
    found = discover(paths, project, plugins)
    report = check(found.bundles, project, plugins)
    return replace(report, failures=found.failures + report.failures)


def check(bundles: Sequence[Bundle], project: Project, plugins: Plugins) -> Report:
    policy = Policy(project.config, plugins)
    analyser = Analyser(project.files, plugins.commands, plugins.modules)
    checks = [(rule.id, rule.check) for rule in plugins.rules.values() if rule.check]
    problems = [problem for bundle in bundles for problem in bundle.problems]
    failures = []
    reached: set[Span] = set()
    unresolved: set[Span] = set()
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
        unresolved |= {effect.span for effect in analysis.effects if effect.change.resource is Resource.CODE}
        activity = Activity(hook, analysis.effects, project.config.protected)
        for rule_id, rule_check in checks:
            try:
                with blaming(f"rule {rule_id}, on {where},"):
                    problems += rule_check(activity)
            except PluginError as error:
                failures.append(error)
    findings, waived = policy.judge(problems)
    return Report(
        tuple(bundles), findings, waived, Coverage(len(reached | unresolved), len(unresolved)), tuple(failures)
    )
