"""Runs a DSF's scenarios: `install`, `upgrade` twice, then `delete`."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import PurePosixPath
from typing import cast

from hookcheck.formats.helmsman.bundle import as_environment, read
from hookcheck.formats.helmsman.platform import helm, work
from hookcheck.formats.helmsman.platform.manifest import ManifestHook
from hookcheck.formats.helmsman.platform.schedule import RELEASE, TARGET, with_apps_swapped, with_releases
from hookcheck.formats.helmsman.platform.sources import LocalSources, known
from hookcheck.formats.helmsman.platform.terminal import CommandResult, Workstation
from hookcheck.formats.helmsman.releases import DeclaredNamespace, Deployment, Release
from hookcheck.formats.helmsman.settings import LOCAL, SSM
from hookcheck.harness.cluster.access import ClusterAccess, Object
from hookcheck.harness.platform import Pass, Platform
from hookcheck.harness.trace import Purpose, Status, StepRun, TaskRun
from hookcheck.harness.volatile import WORKSPACE
from hookcheck.harness.workspace import write
from hookcheck.model.bundle import Bundle, Hook, Manifest, Plan, Program, Step
from hookcheck.model.finding import Severity
from hookcheck.model.node import Node, NodeSpec
from hookcheck.model.settings import Case
from hookcheck.project import Project

_ROUNDS = (
    (Purpose.APPLY, "install"),
    (Purpose.APPLY, "upgrade"),
    (Purpose.REPEAT, "upgrade"),
    (Purpose.REMOVE, "delete"),
)
_FATAL = ("syntax-error", "invalid-dsf", "invalid-hook", "missing-dsf-file", "unset-variable", "unrunnable-hook-script")


class Helmsman(Platform):
    node = NodeSpec(workstation=True)
    own_files = ("/root/.cache/helm", "/root/.config/helm", "/root/.kube/cache")

    def __init__(self, bundle: Bundle, project: Project) -> None:
        super().__init__(bundle, project)
        self._fired: list[ManifestHook] = []  # In this round.
        self._hook_work: set[tuple[str, str]] = set()
        self._images: set[str] = set()  # Those that the local engine has been asked for.
        self._rendered: dict[tuple[str, ...], str] = {}  # By command, since a script could last have changed a chart.
        self._steps_left = 0

    def is_run(self, *, has_case: bool) -> bool:
        has_refused_hook = any(problem.rule in ("invalid-hook", "hook-needs-shell") for problem in self.bundle.problems)
        return has_case or bool(self.bundle.hooks) or has_refused_hook or not self.bundle.plans

    def needs_cluster(self) -> bool:
        return True

    def adopt(self, case: Case) -> None:
        """Reads the DSF again: lint's reading hides values, and takes some from the user's environment."""
        super().adopt(case)
        variables = as_environment({**(case.values or {}), **(case.secret_values or {})})
        linted, invocation = self.bundle, self._deployment.invocation
        again = read(linted.path, self.project, variables, SSM.of(case), LOCAL.of(case), invocation=invocation)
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
            for step in plan.steps:
                if isinstance(step.hook.code, Manifest):
                    self._sources.manifest(step.hook.code)
                else:
                    self._commands(step.hook, plan.scenario)
        return ""

    def schedule(self) -> Sequence[tuple[Purpose, Plan]]:
        return [(purpose, self._plan(scenario)) for purpose, scenario in _ROUNDS]

    def with_ties_reversed(self, plan: Plan) -> Plan:
        return with_apps_swapped(plan)

    def stand_ins(self) -> Sequence[str]:
        return ("hookcheck in place of the helmsman program, with real kubectl and helm", *self._sources.stand_ins())

    def ignores(self, object_: Object) -> bool:
        is_record = object_["kind"] == "Secret" and object_.get("type") == "helm.sh/release.v1"
        return is_record or (object_["metadata"].get("namespace"), work.label(object_)) in self._hook_work

    def install(self, node: Node) -> None:
        self._sources.copy_to(node)

    def begin(self, pass_: Pass) -> None:
        self._fired, self._steps_left = [], len(self._plan(pass_.scenario).steps)
        if pass_.scenario == "install":
            override = self._deployment.invocation.namespace_override
            namespaces = [DeclaredNamespace(override, {}, {})] if override else self._deployment.namespaces
            helm.create_namespaces(namespaces, self._terminal(pass_))

    def fire(self, step: Step, pass_: Pass) -> StepRun:
        hook = step.hook
        if isinstance(hook.code, Manifest):
            name, result = f"{hook.stage} `{hook.code.location}`", self._apply(hook, hook.code, pass_)
        elif hook.stage == RELEASE:
            name, result = self._release(hook, pass_)
        else:
            name, result = self._execute(hook, cast("Program", hook.code), pass_)
        output = self._sources.workspace.as_written(result.output)
        task = TaskRun(name, hook.span, Status.FAILED if result.failure else Status.OK)
        run = StepRun(step, (task,), result.failure and f"{name} {result.failure}", stdout=output)
        self._steps_left -= 1
        if self._steps_left and not result.failure:
            return run
        # Helmsman goes on once a condition is met, and the work may need what comes next. So it is judged last.
        for fired in self._fired:
            fired.follow()
        return replace(run, waits=tuple(fired.wait for fired in self._fired if fired.wait))

    def _apply(self, hook: Hook, manifest: Manifest, pass_: Pass) -> CommandResult:
        terminal, text = self._terminal(pass_), self._sources.manifest(manifest)
        file = f"{WORKSPACE}/hook-{len(self._fired)}-{PurePosixPath(manifest.location).name.partition('?')[0]}"
        write(terminal.node, file, text)
        self._load_images(text, pass_)
        fired = ManifestHook(hook, manifest, file, text, terminal)
        result = fired.fire()
        if fired.objects or fired.wait or not result.failure:
            self._fired.append(fired)
        self._hook_work |= {(manifest.namespace, work.label(item)) for item in fired.objects if work.runs_once(item)}
        return replace(result, output=result.output.replace(file, manifest.location))

    def _release(self, hook: Hook, pass_: Pass) -> tuple[str, CommandResult]:
        terminal, commands = self._terminal(pass_), self._commands(hook, pass_.scenario)
        for file, text in self._sources.substituted.items():
            write(terminal.node, file, text)
        manifests = "" if pass_.scenario == "delete" else self._render(commands[0], terminal)
        self._load_images(manifests, pass_)
        for argv in commands:
            result = helm.run(argv, self._release_of(hook).namespace, helm.awaited_images(argv, manifests), terminal)
            if result.failure:
                break
        return f"{hook.stage} `{' '.join(argv[:3])}`", _as_failed(result)

    def _render(self, upgrade: Sequence[str], terminal: Workstation) -> str:
        if (key := tuple(upgrade)) not in self._rendered:
            self._rendered[key] = helm.rendered(upgrade, terminal)
        return self._rendered[key]

    def _execute(self, hook: Hook, program: Program, pass_: Pass) -> tuple[str, CommandResult]:
        self._rendered.clear()
        [argv] = self._commands(hook, pass_.scenario)
        return f"{hook.stage} `{program.argv[0]}`", _as_failed(self._terminal(pass_).run(argv))

    def _release_of(self, hook: Hook) -> Release:
        return next(each for each in self._deployment.releases if each.app == hook.name)

    def _commands(self, hook: Hook, scenario: str) -> list[list[str]]:
        if hook.stage == RELEASE:
            return helm.commands(self._release_of(hook), scenario, self._sources)
        program = cast("Program", hook.code)
        first, *arguments = (known(str(word)) for word in program.argv)
        is_copied = program.script and program.script.is_relative_to(self._sources.workspace.root)
        return [[self._sources.in_node(program.script) if program.script and is_copied else first, *arguments]]

    def _load_images(self, manifests: str, pass_: Pass) -> None:
        for image in sorted(helm.images(manifests) - self._images):
            self._images.add(image)
            if pass_.cluster:
                pass_.cluster.load_image(image)

    def _terminal(self, pass_: Pass) -> Workstation:
        environment = {name: value for name, value in self._deployment.environment.items() if name != "KUBECONFIG"}
        api = cast("ClusterAccess", pass_.cluster).api
        return Workstation(pass_.nodes[TARGET], self._sources.cwd, environment, pass_.step_seconds, api)

    def _plan(self, scenario: str) -> Plan:
        return next(plan for plan in self.bundle.plans if plan.scenario == scenario)

    @property
    def _deployment(self) -> Deployment:
        return cast("Deployment", self.bundle.details)

    @cached_property
    def _sources(self) -> LocalSources:
        return LocalSources(self.bundle.path, self._deployment, self.case, self.project)


def _as_failed(result: CommandResult) -> CommandResult:
    return replace(result, failure=result.failure and f"failed ({result.failure})")
