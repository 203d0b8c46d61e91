"""Everything that can be checked under some paths, for a test runner to list and to call."""

import os
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from hookcheck import lint
from hookcheck.harness.trace import Trace
from hookcheck.lint.scope import scope_of
from hookcheck.model.bundle import Bundle
from hookcheck.model.cluster import ClusterSource
from hookcheck.model.errors import HookcheckError, UsageError
from hookcheck.model.settings import Case
from hookcheck.model.verdict import Verdict
from hookcheck.plugins import Plugins
from hookcheck.run import real_machine
from hookcheck.run.checks import CHECKS, Check
from hookcheck.run.checks.forbidden import Forbidden
from hookcheck.run.checks.wording import Wording
from hookcheck.run.choice import pick
from hookcheck.run.cluster import acceptance
from hookcheck.run.cluster.lease import Clusters
from hookcheck.run.linting import Linting
from hookcheck.run.masking import Mask
from hookcheck.run.options import Options
from hookcheck.run.platforms import is_run, platform_for
from hookcheck.run.runner import Runner
from hookcheck.run.summary import summarise
from hookcheck.run.testbed import Testbed


class Suite:
    """Raises `HookcheckError` if the paths, the configuration or the options are wrong."""

    def __init__(self, cwd: Path, paths: Sequence[Path], options: Options) -> None:
        self._plugins = Plugins.load(rule_directories=options.rule_directories)
        self._project = self._plugins.open_project(cwd, paths)
        self._wording = Wording(cwd)
        self._linting = Linting(self._project, self._plugins, options.lint)
        driver = self._plugins.driver(options.driver)
        self.throwaway = driver.throwaway
        options.refuse_unfit(driver)
        forbidden = Forbidden(self._project, self._plugins, self._linting.linter)
        self._checks = (*CHECKS, Check("forbidden", forbidden.judge, needs_apply=False))
        self._clusters = Clusters(self._plugins.cluster_source(driver, options.cluster), options)
        self._runner = Runner(driver, options, self._project, self._checks, self._clusters)
        self._runs: dict[tuple[Path, str], Trace | HookcheckError] = {}

        scope = scope_of(paths, self._project, self._plugins, options.lint)
        self.discovery = scope.found
        self.bundles: tuple[Bundle, ...] = scope.bundles
        self.untouched = scope.untouched  # How many bundles were left out because no change reaches them.
        if not self.discovery.failures:
            self._refuse_stray_cases(paths)

    def close(self) -> None:
        self._clusters.close()

    def uses_cluster(self, bundle: Bundle) -> bool:
        return self._runner.uses_cluster(platform_for(bundle, self._project))

    def offers_objects(self, bundle: Bundle) -> bool:
        """Whether `judge_acceptance` applies. No cluster is started for that alone."""
        return self._has_cluster and bool(acceptance.objects_of(bundle, self._project.files))

    def judge_acceptance(self, bundle: Bundle) -> Verdict:
        with self._clusters.lease() as lease:
            lease.renew()
            refused = list(acceptance.refusals(lease.api, acceptance.objects_of(bundle, self._project.files)))
        verdict = Verdict.of("\n".join(f"{os.path.relpath(file, self._project.cwd)}: {why}" for file, why in refused))
        return replace(verdict, stand_ins=acceptance.stand_ins(bundle))

    def checks(self, bundle: Bundle) -> list[tuple[Case, Check]]:
        return [(case, check) for case in self._cases(bundle) for check in self._checks if check.applies(bundle, case)]

    def judge_discovery(self) -> Verdict:
        return self._linting.judge_discovery(self.discovery)

    def lint(self, bundle: Bundle) -> Verdict:
        verdict = self._linting.judge(bundle)
        if self._cases(bundle):
            return verdict
        is_off = any(not case.run for case in self._project.config.cases_of(bundle.path))
        why = "its case has `run = false`" if is_off else "give it a case to run it"
        return replace(verdict, notes=(*verdict.notes, f"only linted: {why}"))

    def judge(self, bundle: Bundle, case: Case, check: Check) -> Verdict:
        """A case is run once, for whichever of its checks asks first."""
        key = (bundle.path, case.name)
        first = key not in self._runs
        if first:
            try:
                self._runs[key] = self._runner.run(bundle, self._admitted(bundle, case))
            except HookcheckError as error:
                self._runs[key] = error
        run = self._runs[key]
        if isinstance(run, HookcheckError):
            raise run
        verdict = Mask(case.secret_values).verdict(check.judge(run, self._wording))
        if not self.throwaway:
            verdict = real_machine.qualify(check.name, verdict, case, run)
        if not first:
            return verdict
        # `apply` tells of the stand-ins too, but it may not be selected.
        return replace(verdict, stand_ins=run.stand_ins, run=summarise(bundle, case, run, self._project))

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
        return self._runner.applied(bundle, self._admitted(bundle, case))

    @cached_property
    def _has_cluster(self) -> bool:
        is_on_kind = isinstance(self._runner.driver, ClusterSource)
        return is_on_kind or any(self.uses_cluster(bundle) for bundle in self.bundles if self._cases(bundle))

    @cached_property
    def _project_bundles(self) -> dict[str, Bundle]:
        """Not only those under the paths: `pytest --hookcheck tests` names none."""
        top = self._project.config.directory
        found = (*lint.discover([top], self._project, self._plugins).bundles, *self.bundles)
        return {Path(os.path.relpath(each.path, top)).as_posix(): each for each in found if self._cases(each)}

    def _cases(self, bundle: Bundle) -> list[Case]:
        declared = self._project.config.cases_of(bundle.path)
        cases = [case for case in declared if case.run] if declared else [Case(bundle.path)]
        return cases if cases and is_run(bundle, self._project, has_case=bool(declared)) else []

    def _admitted(self, bundle: Bundle, case: Case) -> Case:
        if self.throwaway:
            return case
        real_machine.admit(self._linting.by_every_rule(bundle), self._wording)
        return real_machine.unprepared(case)

    def _refuse_stray_cases(self, paths: Sequence[Path]) -> None:
        """A case that matches no bundle would silently never run."""
        for case in self._project.config.cases:
            searched = any(case.path.is_relative_to(path) for path in paths)
            if searched and not any(case.is_for(bundle.path) for bundle in self.discovery.bundles):
                raise UsageError(
                    f"the case {case.name!r} is for {case.path}, where there is no bundle",
                    f"Set its `path` to a bundle's directory, relative to {self._project.config.file}.",
                )
