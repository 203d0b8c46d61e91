"""Runs a DSF's scenarios: `install`, `upgrade` twice, then `delete`."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Self, cast

from hookcheck.formats.helm.platform import dependencies
from hookcheck.formats.helm.platform import release as helm_release
from hookcheck.formats.helm.platform.mentions import may_have_hooks
from hookcheck.formats.helmsman.bundle import as_environment, read
from hookcheck.formats.helmsman.fields import STAGES
from hookcheck.formats.helmsman.invocation import Origin
from hookcheck.formats.helmsman.platform import diff, helm, namespaces
from hookcheck.formats.helmsman.platform.decisions import UNINSTALL, Decisions, UpgradePlan
from hookcheck.formats.helmsman.platform.declared import contents_of
from hookcheck.formats.helmsman.platform.dropped import dropped_settings, storage_driver
from hookcheck.formats.helmsman.platform.manifest import ManifestHook
from hookcheck.formats.helmsman.platform.revision import Revision
from hookcheck.formats.helmsman.platform.schedule import RELEASE, release_hook, with_apps_swapped, with_releases
from hookcheck.formats.helmsman.platform.sources import LocalSources
from hookcheck.formats.helmsman.releases import Deployment, Release
from hookcheck.formats.helmsman.settings import DIRECTORIES, LOCAL, SSM
from hookcheck.harness.cluster import work
from hookcheck.harness.cluster.access import Object
from hookcheck.harness.cluster.platform import ClusterPlatform
from hookcheck.harness.cluster.workstation import CommandResult, Workstation
from hookcheck.harness.platform import Pass
from hookcheck.harness.releases import Contents, Upgrade
from hookcheck.harness.trace import Status, StepRun, TaskRun
from hookcheck.harness.workspace import write
from hookcheck.model.bundle import Bundle, Hook, Manifest, Plan, Program, Step
from hookcheck.model.errors import HookcheckError
from hookcheck.model.finding import Severity
from hookcheck.model.node import Node
from hookcheck.model.settings import Case
from hookcheck.project import Project

_FATAL = ("syntax-error", "invalid-dsf", "invalid-hook", "missing-dsf-file", "unset-variable", "unrunnable-hook-script")


class Helmsman(ClusterPlatform):
    def __init__(self, bundle: Bundle, project: Project) -> None:
        super().__init__(bundle, project)
        self._fired: list[ManifestHook] = []  # In this round.
        self._hook_work: set[tuple[str, str]] = set()
        self._previewed: set[tuple[str, ...]] = set()  # The commands whose images have been loaded.
        self._is_set_up = False  # The namespaces and the charts' dependencies.
        self._steps_left = 0
        self._up_to_date: set[str] = set()  # The apps that this round leaves alone.

    def is_run(self, *, has_case: bool) -> bool:
        if self._deployment.invocation.origin is Origin.UNUSED:  # A case for its base does not ask for it.
            return has_case and any(case.run for case in self.project.config.cases_of(self.bundle.path))
        has_refused_hook = any(problem.rule in ("invalid-hook", "hook-needs-shell") for problem in self.bundle.problems)
        has_own_hooks = has_refused_hook or any(hook.stage in STAGES for hook in self.bundle.hooks)
        return has_case or has_own_hooks or not self.bundle.plans or self.has_nested_hooks()

    def has_nested_hooks(self) -> bool:
        return any(map(self._may_fire_chart_hooks, self._acting()))

    def adopt(self, case: Case) -> None:
        """Reads the DSF again: lint's reading hides values, and takes some from the user's environment."""
        super().adopt(case)
        variables = as_environment({**(case.values or {}), **(case.secret_values or {})})
        linted, invocation = self.bundle, self._deployment.invocation
        again = read(
            linted.path,
            self.project,
            variables,
            SSM.of(case),
            LOCAL.of(case),
            invocation=invocation,
            directories=DIRECTORIES.of(case),
        )
        self.bundle = replace(again, kind=linted.kind, claim=linted.claim, variant=linted.variant)
        plans = tuple(with_releases(plan, self._deployment) for plan in self.bundle.plans)
        self.bundle = replace(self.bundle, plans=plans)

    def obstacle(self) -> str:
        # A value such as `X=1 command` makes no hook at all, while one with a pipe runs with literal arguments.
        accepted = {hook.span for hook in self.bundle.hooks} | {hook.span for hook in self.bundle.idle}
        fatal = [
            f"  {problem.span.path.name}:{problem.span.line}: {problem.message}"
            for problem in self.bundle.problems
            if problem.severity in (None, Severity.ERROR)
            and (problem.rule in _FATAL or (problem.rule == "hook-needs-shell" and problem.span not in accepted))
        ]
        if fatal:
            return "\n".join(["Helmsman cannot carry out this DSF:", *fatal])
        # What a node cannot get is an error now, and not a failure of the hook that needs it.
        for plan in self.bundle.plans:
            self._require_sources(plan)
        self._dependency_commands()
        return ""

    def _require_sources(self, plan: Plan) -> None:
        for step in plan.steps:
            if isinstance(step.hook.code, Manifest):
                self._sources.manifest(step.hook.code)
            else:
                self._commands(step.hook, plan.scenario)

    def releases(self) -> Sequence[str]:
        return list(self._revision().installed) if self.bundle.plans else ()

    def upgrade_from(self, earlier: Self) -> Upgrade:
        upgrade = Decisions(earlier._revision(), self._revision()).upgrade()
        try:
            self._require_sources(upgrade.plan)  # No other plan has the delete hooks of an app that is switched off.
        except HookcheckError as error:
            return replace(upgrade, obstacle=f"{error.cause}. {error.remedy}")
        return upgrade

    def contents(self, programs: Mapping[str, Path]) -> Mapping[str, Contents]:
        case, project = self.case, replace(self.project, programs=programs)
        linted = read(
            self.bundle.path,
            project,
            as_environment({**(case.values or {}), **(case.secret_values or {})}),
            SSM.of(case),
            LOCAL.of(case),
            conceal=True,
            invocation=self._deployment.invocation,
            directories=DIRECTORIES.of(case),
        )
        return contents_of(linted, project.files)

    def _revision(self) -> Revision:
        return Revision(self.bundle, self.case, self.project)

    def with_ties_reversed(self, plan: Plan) -> Plan:
        return with_apps_swapped(plan)

    def stand_ins(self) -> Sequence[str]:
        return tuple(self._stand_ins())

    def ignores(self, object_: Object) -> bool:
        is_hook_work = (object_["metadata"].get("namespace"), work.label(object_)) in self._hook_work
        return is_hook_work or helm_release.is_bookkeeping(object_)

    def install(self, node: Node) -> None:
        self._sources.copy_to(node)
        self._is_set_up = False

    def begin(self, pass_: Pass) -> None:
        plan = pass_.plan or self._plan(pass_.scenario)
        self._fired, self._steps_left = [], len(plan.steps)
        if not self._is_set_up:
            self._set_up(self._terminal(pass_))
        self._up_to_date = self._with_empty_diff(plan, pass_) if isinstance(plan, UpgradePlan) else set()

    def _set_up(self, terminal: Workstation) -> None:
        namespaces.make(self._deployment, terminal)
        for argv in self._dependency_commands():
            if (result := terminal.run(argv)).failure:
                output = self._sources.workspace.as_written(result.output)
                raise HookcheckError(f"`{' '.join(argv[:3])}` failed for `--update-deps`: {output}")
        self._is_set_up = True

    def _with_empty_diff(self, plan: UpgradePlan, pass_: Pass) -> set[str]:
        terminal = self._terminal(pass_)
        releases = [each for each in self._acting() if each.app in plan.unless_up_to_date]
        upgrades = [(each, self._commands(release_hook(each), plan.scenario)[0]) for each in releases]
        for file, text in self._sources.substituted.items():
            write(terminal.node, file, text)
        return {each.app for each, argv in upgrades if diff.is_up_to_date(argv, each.namespace, terminal)}

    def fire(self, step: Step, pass_: Pass) -> StepRun:
        hook, status = step.hook, Status.OK
        if hook.name in self._up_to_date and hook.stage != UNINSTALL:
            name, run, status = f"{hook.stage}, as the release is up to date", StepRun(step), Status.SKIPPED
        elif isinstance(hook.code, Manifest):
            name = f"{hook.stage} `{hook.code.location}`"
            run = replace(_as_run(step, name, self._apply(hook, hook.code, pass_)), only_calls_cluster=True)
        elif hook.stage == RELEASE:
            name, run = f"{RELEASE} of {hook.name}", self._release(step, pass_)
        else:
            name = f"{hook.stage} `{cast('Program', hook.code).argv[0]}`"
            run = _as_run(step, name, self._execute(hook, pass_))
        task = TaskRun(name, hook.span, Status.FAILED if run.failure else status)
        run = replace(run, tasks=(task,), stdout=self._sources.workspace.as_written(run.stdout))
        self._steps_left -= 1
        if self._steps_left and not run.failure:
            return run
        # Helmsman goes on once a condition is met, and the work may need what comes next. So it is judged last.
        for fired in self._fired:
            fired.follow()
        return replace(run, waits=tuple(fired.wait for fired in self._fired if fired.wait))

    def _apply(self, hook: Hook, manifest: Manifest, pass_: Pass) -> CommandResult:
        terminal, text = self._terminal(pass_), self._sources.manifest(manifest)
        name = PurePosixPath(manifest.location).name.partition("?")[0]
        file = terminal.write(f"hook-{len(self._fired)}-{name}", text)
        terminal.load_images(text)
        fired = ManifestHook(hook, manifest, file, text, terminal)
        result = fired.fire()
        if fired.objects or fired.wait or not result.failure:
            self._fired.append(fired)
        self._hook_work |= {(manifest.namespace, work.label(item)) for item in fired.objects if work.runs_once(item)}
        return replace(result, output=result.output.replace(file, manifest.location))

    def _release(self, step: Step, pass_: Pass) -> StepRun:
        terminal, commands = self._terminal(pass_), self._commands(step.hook, pass_.scenario)
        for file, text in self._sources.substituted.items():
            write(terminal.node, file, text)
        if pass_.scenario != "delete" and tuple(commands[0]) not in self._previewed:
            self._previewed.add(tuple(commands[0]))
            terminal.load_images(terminal.read(helm_release.template_command(commands[0])))
        app, driver = self._release_of(step.hook), storage_driver(self._deployment)
        release = helm_release.Release(app.name, app.namespace, self._sources.local_chart(app), driver)
        run = helm_release.play(step, commands, release, terminal, self.project)
        return replace(run, failure=run.failure and f"{RELEASE} {run.failure}")

    def _execute(self, hook: Hook, pass_: Pass) -> CommandResult:
        [argv] = self._commands(hook, pass_.scenario)
        result = self._terminal(pass_).run(argv)
        return replace(result, failure=result.failure and f"failed ({result.failure})")

    def _release_of(self, hook: Hook) -> Release:
        return next(each for each in self._deployment.releases if each.app == hook.name)

    def _commands(self, hook: Hook, scenario: str) -> list[list[str]]:
        if hook.stage == RELEASE:
            return helm.commands(self._release_of(hook), scenario, self._deployment.invocation, self._sources)
        return [self._sources.program(cast("Program", hook.code))]

    def _acting(self) -> list[Release]:
        return [each for each in self._deployment.releases if each.enabled and each.targeted]

    def _may_fire_chart_hooks(self, release: Release) -> bool:
        others = not release.no_hooks and "--no-hooks" not in release.helm_flags
        return self._may_have_hooks(release, tests=release.test, others=others)

    def _may_have_hooks(self, release: Release, *, tests: bool, others: bool) -> bool:
        with suppress(HookcheckError):  # A remote chart.
            if chart := self._sources.local_chart(release):
                sources = [chart, *(Path(file) for file in release.values_files if Path(file).is_absolute())]
                values = "\n".join(f"{k}={v}" for k, v in {**release.set_values, **release.set_strings}.items())
                return may_have_hooks(sources, self.project, tests=tests, others=others, values=values)
        return False

    def _charts_to_update(self) -> list[Path]:
        releases = self._acting() if self._deployment.invocation.has("update-deps") else []
        charts = filter(None, map(self._sources.local_chart, releases))
        return list(dict.fromkeys(filter(self.project.files.is_dir, charts)))

    def _dependency_commands(self) -> list[list[str]]:
        in_node, network = self._sources.in_node, self.case.network
        charts = self._charts_to_update()
        return [a for c in charts for a in dependencies.update_commands(c, self.project, in_node, network=network)]

    def _stand_ins(self) -> Iterator[str]:
        yield "hookcheck in place of the helmsman program, with real kubectl and helm"
        yield from self._sources.stand_ins()
        for chart in self._charts_to_update():
            yield from dependencies.kept_as_vendored(chart, self.project, network=self.case.network)
        if self._deployment.invocation.has("no-ns"):
            yield "empty namespaces in place of those that `--no-ns` expects to find"
        untested = (each for each in self._acting() if not each.test)
        if apps := [each.app for each in untested if self._may_have_hooks(each, tests=True, others=False)]:
            yield f"no `helm test` for apps without `test: true`, as in Helmsman: {', '.join(apps)}"
        if dropped := ", ".join(dropped_settings(self._deployment)):
            yield f"a run that does not act on {dropped}"

    def _terminal(self, pass_: Pass) -> Workstation:
        environment = {name: value for name, value in self._deployment.environment.items() if name != "KUBECONFIG"}
        environment["HELM_DRIVER"] = storage_driver(self._deployment)
        return self.workstation(pass_, self._sources.cwd, environment)

    def _plan(self, scenario: str) -> Plan:
        return next(plan for plan in self.bundle.plans if plan.scenario == scenario)

    @property
    def _deployment(self) -> Deployment:
        return cast("Deployment", self.bundle.details)

    @cached_property
    def _sources(self) -> LocalSources:
        return LocalSources(self.bundle.path, self._deployment, self.case, self.project)


def _as_run(step: Step, name: str, result: CommandResult) -> StepRun:
    return StepRun(step, failure=result.failure and f"{name} {result.failure}", stdout=result.output)
