"""Bundles in, a report out: rules and other linters, then the project's choices."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from hookcheck.lint.examination import examine
from hookcheck.lint.options import LintOptions
from hookcheck.lint.policy import Policy
from hookcheck.lint.scope import scope_of
from hookcheck.lint.selection import Selection
from hookcheck.model.bundle import Bundle
from hookcheck.model.finding import Problem
from hookcheck.model.report import Report
from hookcheck.plugins import Plugins
from hookcheck.project import Project

_DEFAULTS = LintOptions()


def lint(paths: Sequence[Path], project: Project, plugins: Plugins, options: LintOptions = _DEFAULTS) -> Report:
    linter = Linter(project, plugins, options)
    scope = scope_of(paths, project, plugins, options)
    report = linter.check(scope.bundles, scope.found.problems)
    return replace(report, failures=scope.found.failures + report.failures, untouched=scope.untouched)


def check(bundles: Sequence[Bundle], project: Project, plugins: Plugins, known: Sequence[Problem] = ()) -> Report:
    return Linter(project, plugins).check(bundles, known)


class Linter:
    """Raises `UsageError` if the options or the configuration are wrong."""

    def __init__(self, project: Project, plugins: Plugins, options: LintOptions = _DEFAULTS) -> None:
        self._project, self._plugins, self._options = project, plugins, options
        self.policy = Policy(project.config, plugins)
        self.selection = Selection(options, plugins.rules)

    def check(self, bundles: Sequence[Bundle], known: Sequence[Problem] = ()) -> Report:
        examined = examine(bundles, self._project, self._plugins)
        problems, rules, failures = (*known, *examined.problems), self._plugins.rules, examined.failures
        if self._options.linters:
            from hookcheck.lint import outside

            theirs = outside.run(self._options.linters, bundles, self._project)
            problems, rules, failures = (
                problems + theirs.problems,
                {**rules, **theirs.rules},
                failures + theirs.failures,
            )
        findings, waived = self.policy.judge((each for each in problems if self.selection.includes(each.rule)), rules)
        return Report(tuple(bundles), findings, waived, examined.coverage, failures, rules, self._options.strict)
