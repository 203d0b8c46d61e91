"""Lint, as one of the checks of a suite."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from hookcheck.lint import Discovery, Linter, check
from hookcheck.lint.discovery.programs import with_programs
from hookcheck.lint.options import LintOptions
from hookcheck.model.bundle import Bundle
from hookcheck.model.errors import CrashError, PluginError
from hookcheck.model.report import Report
from hookcheck.model.verdict import CheckResult
from hookcheck.plugins import Plugins
from hookcheck.project import Project
from hookcheck.report.summary import counted, fails, remarks
from hookcheck.report.text import render_findings
from hookcheck.run.checks.wording import Wording


class Linting:
    def __init__(self, project: Project, plugins: Plugins, options: LintOptions) -> None:
        self._project, self._plugins = project, plugins
        self.linter = Linter(project, plugins, options, by_bundle=True)

    def judge(self, bundle: Bundle) -> CheckResult:
        bundles, failures = with_programs([bundle], self._project)
        return self._verdict(_sound(self.linter.check(bundles, (), failures)))

    def judge_discovery(self, found: Discovery) -> CheckResult:
        if found.failures:
            raise _internal_failure(found.failures)
        return self._verdict(_sound(self.linter.check([], found.problems)))

    def by_every_rule(self, bundle: Bundle) -> Report:
        """The report with nothing left out, whatever the command line selects."""
        return _sound(check([bundle], self._project, self._plugins))

    def _verdict(self, report: Report) -> CheckResult:
        place = Wording(self._project.cwd).place
        waivers = Counter(entry.by for entry in report.waived)
        notes = (*(f"{counted(n, 'finding')} waived by {by}" for by, n in sorted(waivers.items())), *remarks(report))
        if rules := dict.fromkeys(finding.rule for finding in report.findings if fails(finding, report)):
            verdict = CheckResult.of(f"{', '.join(rules)}\n\n{render_findings(report.findings, self._project)}")
        else:
            verdict = CheckResult.of("", tuple(f"{place(f.span)}: {f.message} [{f.rule}]" for f in report.findings))
        return replace(verdict, notes=notes)


def _sound(report: Report) -> Report:
    if report.failures:
        raise _internal_failure(report.failures)
    return report


def _internal_failure(failures: Sequence[PluginError]) -> PluginError:
    """Each remedy stays, as that of a linter that is missing is not that of a crash."""
    after_crash = "This is a fault in hookcheck or in a plugin. Run `hookcheck lint --traceback` and report it."
    remedies = (after_crash if isinstance(each, CrashError) else each.remedy for each in failures)
    return PluginError("\n".join(failure.cause for failure in failures), "\n".join(dict.fromkeys(remedies)))
