"""Runs a chart that nothing else installs: `install`, `upgrade` twice, then `delete`. Its tests follow each."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from hookcheck.formats.helm.applied import RELEASE
from hookcheck.formats.helm.chart import open_chart, release_name
from hookcheck.formats.helm.platform import dependencies, release
from hookcheck.formats.helm.platform.mentions import may_have_hooks
from hookcheck.formats.helm.recognition import CI_SUFFIX, METADATA, ci_values
from hookcheck.harness.cluster.platform import ClusterPlatform
from hookcheck.harness.platform import Pass
from hookcheck.harness.trace import StepRun
from hookcheck.harness.workspace import Workspace
from hookcheck.model.bundle import Bundle, Hook, Manifest, Plan, Step
from hookcheck.model.errors import HookcheckError
from hookcheck.model.node import Node
from hookcheck.model.source import Span
from hookcheck.project import Project
from hookcheck.syntax.data import ParseError

_NAMESPACE = "default"
_TIME_TO_TELL = 0.9  # Of a step's time. helm gives up before hookcheck does, and says what it waited for.


class ChartPlatform(ClusterPlatform):
    def __init__(self, bundle: Bundle, project: Project) -> None:
        try:
            name = release_name(open_chart(bundle.path, project).name)
        except ParseError:  # helm will say what is wrong.
            name = release_name(bundle.path.name)
        hook = Hook(name, RELEASE, Span(bundle.path / METADATA), Manifest(bundle.path.name, None))
        steps = (Step(f"{name}/release", hook, "cluster"),)
        plans = tuple(Plan(scenario, steps) for scenario in ("install", "upgrade", "delete"))
        super().__init__(replace(bundle, plans=plans), project)
        self._release = release.Release(name, _NAMESPACE, bundle.path)
        self._has_dependencies = False  # In the node.
        self._previewed: list[Mapping[str, object]] = []

    def is_run(self, *, has_case: bool) -> bool:
        return has_case

    def has_nested_hooks(self) -> bool:
        values = json.dumps(self.case.values, indent=1, default=str)
        return may_have_hooks([self.bundle.path], self.project, tests=True, others=True, values=values)

    def ignores(self, object_: Mapping[str, Any]) -> bool:
        return release.is_bookkeeping(object_)

    def obstacle(self) -> str:
        self._dependency_commands()
        return ""

    def stand_ins(self) -> Sequence[str]:
        return tuple(self._stand_ins())

    def install(self, node: Node) -> None:
        self._workspace.copy_to(node)
        self._has_dependencies, self._previewed = False, []

    def begin(self, pass_: Pass) -> None:
        workstation = self.workstation(pass_)
        workstation.make_namespace(_NAMESPACE)
        for argv in () if self._has_dependencies else self._dependency_commands():
            if (result := workstation.run(argv)).failure:
                raise HookcheckError(f"`{' '.join(argv[:3])}` failed: {self._workspace.as_written(result.output)}")
        self._has_dependencies = True

    def fire(self, step: Step, pass_: Pass) -> StepRun:
        workstation, name = self.workstation(pass_), self._release.name
        common = ["--namespace", _NAMESPACE, "--timeout", f"{pass_.step_seconds * _TIME_TO_TELL:g}s"]
        commands = [["helm", "uninstall", name, *common]]
        if pass_.scenario != "delete":
            own = workstation.write("case-values.json", json.dumps(pass_.values))
            files = [self._workspace.in_node(self._ci_file), own] if self._ci_file else [own]
            upgrade = ["helm", "upgrade", name, self._workspace.in_node(self.bundle.path), "--install", "--wait"]
            upgrade += (*common, *(word for file in files for word in ("-f", file)))
            commands = [upgrade, ["helm", "test", name, *common]]
            if pass_.values not in self._previewed:
                self._previewed.append(pass_.values)
                workstation.load_images(workstation.read(release.template_command(upgrade)))
        run = release.play(step, commands, self._release, workstation, self.project)
        return replace(run, stdout=self._workspace.as_written(run.stdout))

    def _stand_ins(self) -> Iterator[str]:
        yield f"a release named {self._release.name} in the namespace {_NAMESPACE}"
        if self._ci_file:
            yield f"the values of ci/{self._ci_file.name}, under the case's"
        named = {f"{case.name}{CI_SUFFIX}" for case in self.project.config.cases_of(self.bundle.path)}
        for file in ci_values(self.bundle.path, self.project):
            if file.name not in named:
                yield f"no run with ci/{file.name}: that takes a case named {file.name.removesuffix(CI_SUFFIX)}"
        if self._dependency_commands():
            yield from dependencies.kept_as_vendored(self.bundle.path, self.project, network=self.case.network)

    def _dependency_commands(self) -> list[list[str]]:
        """A chart that has all of its dependencies in `charts/` is installed as it is."""
        chart = self.bundle.path
        wanted = dependencies.dependencies_of(chart, self.project)
        if all(dependencies.is_vendored(each, chart, self.project) for each in wanted):
            return []
        return dependencies.update_commands(chart, self.project, self._workspace.in_node, network=self.case.network)

    @property
    def _ci_file(self) -> Path | None:
        file = self.bundle.path / "ci" / f"{self.case.name}{CI_SUFFIX}"
        return file if self.project.files.is_file(file) else None

    @cached_property
    def _workspace(self) -> Workspace:
        """The chart, and the `file://` dependencies around it. One that the project lacks is for helm to report."""
        chart, files = self.bundle.path, self.project.files
        beside = [each.directory for each in dependencies.dependencies_of(chart, self.project) if each.directory]
        return Workspace(Path(os.path.commonpath([chart, *filter(files.is_dir, beside)])), files)
