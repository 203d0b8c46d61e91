"""Everything that can be checked under some paths, for a test runner to list and to call."""

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

from hookcheck import lint
from hookcheck.checking import Check, CheckContext
from hookcheck.harness.trace import Trace
from hookcheck.lint.discovery.passed_over import hooks_passed_over
from hookcheck.lint.discovery.programs import without_programs
from hookcheck.lint.partial.scope import scope_of
from hookcheck.model.bundle import Bundle
from hookcheck.model.errors import HookcheckError, PluginError, UsageError
from hookcheck.model.node import Capability
from hookcheck.model.report import UnreadHooks
from hookcheck.model.settings import Case
from hookcheck.model.verdict import CheckResult
from hookcheck.plugins import Plugins
from hookcheck.run.cases import values
from hookcheck.run.cases.selection import pick
from hookcheck.run.checks.services import Services
from hookcheck.run.checks.wording import Wording
from hookcheck.run.cluster.lease import Clusters
from hookcheck.run.judging import CaseRun
from hookcheck.run.linting import Linting
from hookcheck.run.nodes import real_machine
from hookcheck.run.nodes.spare import Spare
from hookcheck.run.nodes.testbed import Testbed
from hookcheck.run.options import RunOptions
from hookcheck.run.platforms import can_run, is_run, platform_for
from hookcheck.run.report.masking import Mask
from hookcheck.run.report.summary import summarise
from hookcheck.run.requested import requested
from hookcheck.run.runner import Runner


class Suite:
    """Raises `HookcheckError` if the paths, the configuration or the options are wrong."""

    def __init__(self, cwd: Path, paths: Sequence[Path], options: RunOptions, plugins: Iterable[object] = ()) -> None:
        self._plugins = Plugins.load(plugins, options.rule_directories)
        linted = self._plugins.open_project(cwd, paths, options.lint.linters)
        self._project = without_programs(linted)  # `--with` changes nothing of what a node does.
        self._wording = Wording(cwd)
        self._linting = Linting(linted, self._plugins, options.lint)
        driver = self._plugins.driver(options.driver)
        self.throwaway = driver.throwaway
        options.refuse_unfit(driver)
        asked = requested(self._plugins.checks, self._project.config, options)
        self._checks, self.left_out = asked.made, asked.left_out
        self._clusters = Clusters(self._plugins.cluster_source(driver, options.cluster), options)
        self._spare = Spare(driver) if driver.name == "sandbox" else None  # Another driver's node may be dear.
        self._runner = Runner(driver, options, self._project, self._clusters, self._spare)
        self._services = Services(
            self._project,
            self._plugins,
            self._linting.linter,
            self.throwaway,
            self._in_use,
            options.upgrade_from,
            linted.programs,
        )
        if options.upgrade_from is not None:
            self._services.history.checkout(options.upgrade_from)  # A wrong revision is refused before anything runs.
        self._runs: dict[tuple[Path, str, str], CaseRun | HookcheckError] = {}
        self._summarised: set[tuple[Path, str, str]] = set()

        scope = scope_of(paths, self._project, self._plugins, options.lint)
        self.discovery = scope.found
        self.bundles: tuple[Bundle, ...] = scope.bundles
        self.untouched = scope.untouched  # How many bundles were left out because no change reaches them.
        self._paths = paths
        if not self.discovery.failures:
            self._refuse_stray_cases(paths)

    def close(self) -> None:
        self._services.history.close()
        if self._spare:
            self._spare.close()
        self._clusters.close()

    def deleted(self) -> dict[str, list[str]]:
        """The bundles that are gone since the revision to upgrade from, each with the releases that it leaves."""
        revision = self._services.upgrade_from
        return self._services.history.deleted(revision, self._paths, self.discovery.bundles) if revision else {}

    def uses_cluster(self, bundle: Bundle) -> bool:
        return self._runner.provisioner.uses_cluster(platform_for(bundle, self._project))

    def items(self, bundle: Bundle) -> dict[str, Callable[[], CheckResult]]:
        """What judges each of a bundle's items, by the item's name."""
        items: dict[str, Callable[[], CheckResult]] = {"lint": partial(self.lint, bundle)}
        whole = self._context(bundle, Case(bundle.path))
        for check in self._checks:
            if not check.per_case and _applies(check, whole):
                items[check.name] = partial(check.judge, whole, Trace(()))
        for case, check in self.checks(bundle):
            items[f"{check.name}[{case.name}]"] = partial(self.judge, bundle, case, check)
        return items

    def checks(self, bundle: Bundle) -> list[tuple[Case, Check]]:
        contexts = [self._context(bundle, case) for case in self._cases(bundle) or [Case(bundle.path)]]
        return [
            (each.case, check)
            for each in contexts
            for check in self._checks_of(bundle)
            if check.per_case and _applies(check, each)
        ]

    def _checks_of(self, bundle: Bundle) -> Sequence[Check]:
        if self._cases(bundle):
            return self._checks
        is_off = bool(self._project.config.cases_for(bundle))
        context = self._context(bundle, Case(bundle.path))
        return [check for check in self._checks if not is_off and check.needs_no_case(context)]

    def unread_hooks(self) -> tuple[UnreadHooks, ...]:
        return hooks_passed_over(self.discovery, self._project)

    def judge_discovery(self) -> CheckResult:
        return self._linting.judge_discovery(self.discovery)

    def lint(self, bundle: Bundle) -> CheckResult:
        verdict = self._linting.judge(bundle)
        if self._cases(bundle):
            return verdict
        is_off = any(not case.run for case in self._project.config.cases_for(bundle))
        why = "its case has `run = false`" if is_off else "give it a case to run it"
        why = why if can_run(bundle) else f"hookcheck does not run {bundle.format} bundles"
        return replace(verdict, notes=(*verdict.notes, f"only linted: {why}"))

    def judge(self, bundle: Bundle, case: Case, check: Check) -> CheckResult:
        """A case is run once, for whichever of its checks asks first."""
        if check.name in case.skip:
            return CheckResult.skipped(f"the case leaves it out: {case.skip[check.name]}")
        if check.name == "reset" and (refusal := values.reset_refusal(bundle, case)):
            return CheckResult.of(Mask(case.secret_values).text(f"on reset, {refusal}"))
        if verdict := check.foregone(self._context(bundle, case)):
            return verdict
        key = (bundle.path, bundle.variant.name, case.name)
        if key not in self._runs:
            try:
                context = self._context(bundle, self._admitted(bundle, case))
                self._runs[key] = self._runner.run(context, self._checks_of(bundle))
            except HookcheckError as error:
                self._runs[key] = error
        run = self._runs[key]
        if isinstance(run, HookcheckError):
            raise run
        verdict = run.judge(check, self._context(bundle, case))
        if key in self._summarised:
            return verdict
        self._summarised.add(key)
        # `apply` tells of the stand-ins too, but it may not be selected.
        return replace(verdict, stand_ins=run.trace.stand_ins, run=summarise(bundle, case, run.trace, self._project))

    def choose(
        self, test: Path, bundle: str | None = None, case: str | None = None, target: str | None = None
    ) -> tuple[Bundle, Case, str]:
        """What a test in the file `test` means. `bundle` is a path relative to the configuration."""
        bundles = self._project_bundles
        enclosing = [name for name, each in bundles.items() if test.is_relative_to(each.path)]
        wanted = bundle and Path(os.path.normpath(bundle)).as_posix()
        chosen = pick("bundle", bundles, wanted, max(enclosing, key=len, default=None))
        cases = {each.name: each for each in self._cases(chosen)}
        machines = platform_for(chosen, self._project).machines() if chosen.plans else ()
        targets = {machine.name: machine.name for machine in (machines if self.throwaway else machines[:1])}
        return chosen, pick("case", cases, case, "default"), pick("target", targets, target, "control-plane")

    def applied(self, bundle: Bundle, case: Case) -> AbstractContextManager[Testbed]:
        return self._runner.applied(self._context(bundle, self._admitted(bundle, case)))

    @cached_property
    def _has_cluster(self) -> bool:
        has_cluster_nodes = self._runner.provisioner.can(Capability.CLUSTER_NODES)
        return has_cluster_nodes or any(self.uses_cluster(bundle) for bundle in self.bundles if self._cases(bundle))

    @cached_property
    def _project_bundles(self) -> dict[str, Bundle]:
        """Not only those under the paths: `pytest --hookcheck tests` names none."""
        top = self._project.config.directory
        found = (*lint.discover([top], self._project, self._plugins).bundles, *self.bundles)
        runnable = (each for each in found if self._cases(each))
        return {Path(os.path.relpath(each.path, top)).as_posix() + each.variant.suffix: each for each in runnable}

    def _cases(self, bundle: Bundle) -> list[Case]:
        declared = self._project.config.cases_for(bundle)
        cases = [case for case in declared if case.run] if declared else [Case(bundle.path)]
        return cases if cases and is_run(bundle, self._project, has_case=bool(declared)) else []

    def _in_use(self) -> Clusters | None:
        return self._clusters if self._has_cluster else None

    def _context(self, bundle: Bundle, case: Case) -> CheckContext:
        return CheckContext(bundle, case, self._project, services=self._services)

    def _admitted(self, bundle: Bundle, case: Case) -> Case:
        if self.throwaway:
            return case
        real_machine.admit(self._linting.by_every_rule(bundle), self._wording)
        return real_machine.unprepared(case)

    def _refuse_stray_cases(self, paths: Sequence[Path]) -> None:
        """A case that matches no bundle would silently never run."""
        for case in self._project.config.cases:
            searched = any(case.path.is_relative_to(path) for path in paths)
            there = [each for each in self.discovery.bundles if replace(case, environment="").serves(each)]
            if searched and there and not any(case.serves(bundle) for bundle in there):
                names = ", ".join(bundle.variant.name for bundle in there if bundle.variant.name)
                raise UsageError(
                    f"the case {case.name!r} is for the environment {case.environment!r}, which {case.path} lacks",
                    f"Set its `environment` to one of: {names}." if names else "Remove its `environment`.",
                )
            if searched and not there:
                raise UsageError(
                    f"the case {case.name!r} is for {case.path}, where there is no bundle",
                    f"Set its `path` to a bundle's directory, relative to {self._project.config.file}.",
                )


def _applies(check: Check, context: CheckContext) -> bool:
    """A check that cannot say gets an item, in which its fault shows."""
    try:
        return check.applies(context)
    except PluginError:
        return True
