"""Bundles in, a report out: rules and other linters, then the project's choices."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from hookcheck.hookspecs import traits_of
from hookcheck.lint.discovery.passed_over import hooks_passed_over, passed_over
from hookcheck.lint.discovery.programs import with_programs, without_programs
from hookcheck.lint.examination import Examination
from hookcheck.lint.examiner import Examiner
from hookcheck.lint.identity.fingerprints import Fingerprints
from hookcheck.lint.identity.links import under_one_name
from hookcheck.lint.options import LintOptions
from hookcheck.lint.partial.checked_files import CheckedFiles
from hookcheck.lint.partial.scope import scope_of
from hookcheck.lint.partial.surroundings import Surroundings
from hookcheck.lint.policy.comments import Comments
from hookcheck.lint.policy.decisions import Policy
from hookcheck.lint.policy.selection import Selection
from hookcheck.lint.policy.suppressions import Audit
from hookcheck.lint.policy.unused_settings import idle_tables, unread_files
from hookcheck.model.bundle import Bundle, Hook
from hookcheck.model.errors import PluginError
from hookcheck.model.finding import Finding, Problem, key_of
from hookcheck.model.report import LeftOut, PassedOver, Report
from hookcheck.model.rule import Rule
from hookcheck.plugins import Plugins
from hookcheck.project import Project
from hookcheck.secrets.concealing import concealed

_DEFAULTS = LintOptions()


def lint(paths: Sequence[Path], project: Project, plugins: Plugins, options: LintOptions = _DEFAULTS) -> Report:
    linter = Linter(project, plugins, options)
    scope = scope_of(paths, without_programs(project), plugins, options, linter.examiner)
    bundles, failures = with_programs(scope.bundles, project)
    scope = replace(scope, bundles=bundles, found=replace(scope.found, failures=(*scope.found.failures, *failures)))
    known = scope.found.problems
    if scope.has_found_all and project.config.directory.is_relative_to(project.root):
        known += tuple(idle_tables(scope.found, project))
    report = linter.check(scope.bundles, known, scope.found.failures, is_whole=scope.is_whole, named=scope.named)
    if not options.follows_changes:  # Or a bundle that was left out may reach them.
        analysed = report.coverage.files | {hook.span.path for bundle in scope.bundles for hook in bundle.hooks}
        report = replace(report, passed_over=passed_over(scope.found, analysed, project))
    else:
        report = replace(report, passed_over=PassedOver(hooks=hooks_passed_over(scope.found, project)))
    return replace(report, untouched=scope.untouched)


def check(bundles: Sequence[Bundle], project: Project, plugins: Plugins, known: Sequence[Problem] = ()) -> Report:
    return Linter(project, plugins).check(bundles, known)


class Linter:
    """Raises `UsageError` if the options, the baseline or the configuration are wrong."""

    def __init__(
        self, project: Project, plugins: Plugins, options: LintOptions = _DEFAULTS, *, by_bundle: bool = False
    ) -> None:
        options = replace(options, linters=tuple(name for name in options.linters if name not in project.programs))
        self._project, self._plugins, self._options = project, plugins, options
        self._by_bundle, self._is_partial = by_bundle, by_bundle or options.follows_changes
        comments = Comments(project.files)
        self.policy = Policy(project.config, plugins, comments)
        self.selection = Selection(options, plugins.rules, plugins.programs)
        self._fingerprints = Fingerprints(project.files, project.root)
        self._baseline = None
        if options.baseline:
            from hookcheck.lint.baseline import Baseline  # Loads the shell parser.

            self._baseline = Baseline(
                options.baseline, project, self._fingerprints, is_to_write=options.writes_baseline
            )
        self.examiner = Examiner(project, plugins, options, self._baseline.operations if self._baseline else None)
        self._rest = Surroundings(project, plugins, self.examiner)
        self._audit = Audit(comments, self._rest, plugins, self.selection.audits)

    def check(
        self,
        bundles: Sequence[Bundle],
        known: Sequence[Problem] = (),
        failures: Sequence[PluginError] = (),
        *,
        is_whole: bool = False,
        named: Sequence[Path] = (),
    ) -> Report:
        """`known` and `failures` are those of discovery. `is_whole` says that the project has no other bundle.

        In the `named` files and roles, what other bundles do there counts too.
        The findings come without secrets, whoever shows them.
        """
        examined, rules = self._examine(bundles, (*known, *unread_files(bundles, self._project)), failures)
        if self._by_bundle:
            named = [bundle.path for bundle in bundles if traits_of(bundle).is_general]
        examined = self._rest.added_to(examined, self._rest.shared(named, bundles), is_only_use=not self._by_bundle)
        reach = CheckedFiles(bundles, examined, self._project.files, is_whole)
        problems = under_one_name((*examined.problems, *self._audit.problems(reach.files, examined, is_whole)))
        chosen = [problem for problem in problems if self.selection.includes(problem.rule)]
        hidden = {key_of(each) for each in problems if not self.selection.includes(each.rule)}
        findings, waived = self._fingerprints.stamp(*self.policy.judge(chosen, rules), examined.causes)
        report = Report(tuple(bundles), findings, waived, examined.coverage, examined.failures, rules)
        report = replace(report, strict=self._options.strict, left_out=LeftOut(self.selection.left_out, len(hidden)))
        report = replace(report, strict_analysis=self._options.strict_analysis, owners=examined.owners)

        def sees(rule: str, path: Path) -> bool:
            return self.selection.includes(rule) and reach.has_judged(rule, path)

        if self._baseline and self._options.writes_baseline and bundles and not report.failures:
            report = self._baseline.record(report, examined.causes, sees, is_whole=is_whole)
        elif self._baseline:
            doubtful = () if is_whole else self._baseline.in_doubt(report, examined.causes)
            wider = self._rest.added_to(examined, [path for path in doubtful if not reach.is_in_a_bundle(path)])
            rivals = self._rivals(wider.problems[len(examined.problems) :], report)
            report = self._baseline.apply(replace(report, failures=wider.failures), wider.causes, sees, rivals)
        return concealed(report, self._project)

    def check_hook(self, hook: Hook, bundle: Bundle) -> Report:
        """What is found in one hook's own code, and which of it is waived. For matching only: secrets are left in."""
        examined = self.examiner.unsealed(replace(bundle, hooks=(hook,)))
        report = Report((), *self.policy.judge(examined.problems, self._plugins.rules), failures=examined.failures)
        return self._baseline.apply(report, examined.causes, lambda *_: False) if self._baseline else report

    def _rivals(self, problems: Sequence[Problem], report: Report) -> list[Finding]:
        """The findings for these problems that the report does not have."""
        findings, waived = self.policy.judge(problems, report.rules)
        own = {key_of(each) for each in (*report.findings, *(w.finding for w in report.waived))}
        others = (*findings, *(each.finding for each in waived))
        return [each for each in others if key_of(each) not in own]

    def _examine(
        self, bundles: Sequence[Bundle], known: Sequence[Problem], failures: Sequence[PluginError]
    ) -> tuple[Examination, Mapping[str, Rule]]:
        ours = self.examiner.examine(bundles)
        problems, failures, rules = (*known, *ours.problems), (*failures, *ours.failures), self._plugins.rules
        if self._options.linters:
            from hookcheck.lint import external

            theirs = external.run(self._options.linters, bundles, self._project, partial=self._is_partial, ours=ours)
            problems, failures = (*problems, *theirs.problems), (*failures, *theirs.failures)
            rules = {**rules, **theirs.rules}
        return replace(ours, problems=problems, failures=tuple(failures)), rules
