"""Everything that can be checked under some paths, for a test runner to list and to call."""

from collections.abc import Sequence
from pathlib import Path

from hookcheck import lint
from hookcheck.model.bundle import Bundle
from hookcheck.model.errors import HookcheckError, PluginError, UsageError
from hookcheck.model.finding import Severity
from hookcheck.model.settings import Case
from hookcheck.plugins import Plugins
from hookcheck.project import Project
from hookcheck.report.text import render_findings
from hookcheck.run.checks import CHECKS, Check
from hookcheck.run.checks.wording import Wording
from hookcheck.run.options import Options
from hookcheck.run.runner import Runner
from hookcheck.run.trace import Trace
from hookcheck.run.verdict import Verdict


class Suite:
    """Raises `HookcheckError` if the paths, the configuration or the options are wrong."""

    def __init__(self, cwd: Path, paths: Sequence[Path], options: Options) -> None:
        self._plugins = Plugins.load()
        self._project = Project.open(cwd, paths)
        self._wording = Wording(cwd)
        driver = self._plugins.driver(options.driver)
        self._runner = Runner(driver, options.progress, options.step_seconds, self._project.config.directory)
        self._runs: dict[tuple[Path, str], Trace | HookcheckError] = {}

        discovery = lint.discover(paths, self._project, self._plugins)
        self.bundles: tuple[Bundle, ...] = discovery.bundles
        self.discovery_failure = _internal_failure(discovery.failures) if discovery.failures else None
        if not discovery.failures:
            self._refuse_stray_cases(paths)

    def checks(self, bundle: Bundle) -> list[tuple[Case, Check]]:
        declared = [case for case in self._project.config.cases if _belongs_to(case, bundle)]
        cases = declared or [Case(bundle.path)]
        return [(case, check) for case in cases for check in CHECKS if check.applies(bundle, case)]

    def lint(self, bundle: Bundle) -> Verdict:
        report = lint.check([bundle], self._project, self._plugins)
        if report.failures:
            raise _internal_failure(report.failures)
        if report.failed():
            rules = dict.fromkeys(finding.rule for finding in report.findings if finding.severity is Severity.ERROR)
            return Verdict.of(f"{', '.join(rules)}\n\n{render_findings(report.findings, self._project)}")
        place = self._wording.place
        return Verdict.of("", tuple(f"{place(f.span)}: {f.message} [{f.rule}]" for f in report.findings))

    def judge(self, bundle: Bundle, case: Case, check: Check) -> Verdict:
        """A case is run once, for whichever of its checks asks first."""
        key = (bundle.path, case.name)
        if key not in self._runs:
            try:
                self._runs[key] = self._runner.run(bundle, case)
            except HookcheckError as error:
                self._runs[key] = error
        run = self._runs[key]
        if isinstance(run, HookcheckError):
            raise run
        return check.judge(run, self._wording)

    def _refuse_stray_cases(self, paths: Sequence[Path]) -> None:
        """A case that matches no bundle would silently never run."""
        for case in self._project.config.cases:
            searched = any(case.path.is_relative_to(path) for path in paths)
            if searched and not any(_belongs_to(case, bundle) for bundle in self.bundles):
                raise UsageError(
                    f"the case {case.name!r} is for {case.path}, where there is no bundle",
                    f"Set its `path` to a bundle's directory, relative to {self._project.config.file}.",
                )


def _internal_failure(failures: Sequence[PluginError]) -> PluginError:
    return PluginError(
        "\n".join(failure.cause for failure in failures),
        "This is a fault in hookcheck or in a plugin. Run `hookcheck lint --traceback` and report it.",
    )


def _belongs_to(case: Case, bundle: Bundle) -> bool:
    return case.path == bundle.path or (case.path.parent == bundle.path and case.path.is_file())
