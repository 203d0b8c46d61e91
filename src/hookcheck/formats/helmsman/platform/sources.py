"""Where the node finds the charts, values and manifests of a DSF, given what the case puts in place of remote ones."""

import json
from collections.abc import Iterator
from pathlib import Path

from hookcheck.formats.helmsman.environment import Environment
from hookcheck.formats.helmsman.fields import is_open
from hookcheck.formats.helmsman.releases import Deployment, Release
from hookcheck.formats.helmsman.settings import LOCAL, SSM, STAND_IN_CHARTS
from hookcheck.formats.helmsman.substitution import DsfSubstitution
from hookcheck.harness.volatile import WORKSPACE
from hookcheck.harness.workspace import Workspace, write
from hookcheck.model.bundle import Manifest
from hookcheck.model.errors import HookcheckError
from hookcheck.model.holes import show
from hookcheck.model.node import Node
from hookcheck.model.settings import Case
from hookcheck.project import Project
from hookcheck.syntax.data import ParseError
from hookcheck.syntax.files import normal

_EMPTY_CHART = f"{WORKSPACE}/empty-chart"


class LocalSources:
    """A method raises `HookcheckError` for what a node cannot get."""

    def __init__(self, dsf: Path, deployment: Deployment, case: Case, project: Project) -> None:
        self._deployment, self._project = deployment, project
        self._local: dict[str, Path] = LOCAL.of(case)
        self._stand_in_charts, self._ssm = STAND_IN_CHARTS.of(case), SSM.of(case)
        directory = deployment.invocation.directory
        above = [each for each in (directory, project.config.directory, dsf.parent) if dsf.is_relative_to(each)]
        self.workspace = Workspace(min(above, key=lambda each: len(each.parts)), project.files)
        self.substituted: dict[str, str] = {}  # The values files asked for so far, by their place in the node.
        self.cwd = self.in_node(directory if directory.is_relative_to(self.workspace.root) else dsf.parent)

    def copy_to(self, node: Node) -> None:
        self.workspace.copy_to(node)
        if self._stand_in_charts:
            chart = {"apiVersion": "v2", "name": "stand-in", "version": "0.0.0"}
            write(node, f"{_EMPTY_CHART}/Chart.yaml", json.dumps(chart))

    def stand_ins(self) -> Iterator[str]:
        top = self._project.config.directory
        for remote, local in self._local.items():
            yield f"{local.relative_to(top) if local.is_relative_to(top) else local} in place of {remote}"
        yield from (f"an empty chart in place of {chart}" for chart in self._stand_in_charts)
        yield from (f"the case's value for the SSM parameter {path}" for path in self._ssm)

    def in_node(self, path: Path) -> str:
        if not path.is_relative_to(self.workspace.root):
            raise HookcheckError(
                f"{path} is outside {self.workspace.root}, which is all that the node gets",
                "Put hookcheck.toml in a directory that holds both.",
            )
        return self.workspace.in_node(path)

    def chart(self, release: Release) -> str:
        if release.chart in self._stand_in_charts or release.app in self._stand_in_charts:
            return _EMPTY_CHART
        return self.in_node(self._path(release.chart, f", or `stand_in_charts = [{json.dumps(release.chart)}]`"))

    def values(self, location: str) -> str:
        return self._substituted(self._path(location))

    def secrets(self, location: str) -> str:
        """A values file in clear text, as the keys that decrypt the real one stay with their owner."""
        for written, local in self._local.items():
            if location == written or Path(location) == normal(self._project.config.directory / written):
                return self._substituted(local)
        raise HookcheckError(
            f"the secrets file {location} cannot be decrypted in a node",
            "In the case's `local` table, map its path to a values file with test values.",
        )

    def manifest(self, manifest: Manifest) -> str:
        if manifest.text is None:
            raise _out_of_reach(known(manifest.location))
        return known(str(manifest.text))

    def _substituted(self, path: Path) -> str:
        invocation = self._deployment.invocation
        variables, parameters = (invocation.has(f"subst-{kind}-values") for kind in ("env", "ssm"))
        if not (variables or parameters):
            return self.in_node(path)
        try:
            text = self._project.files.text(path)
        except ParseError as error:
            raise HookcheckError(f"{path} cannot be read: {error}", "Name a values file.") from None
        environment = Environment(self._deployment.environment, {}, not invocation.has("no-recursive-env-expand"))
        substitution = DsfSubstitution(environment if variables else None, self._ssm if parameters else None, False, [])
        # A comment may name a variable that is not set.
        lines = str(substitution.apply(text)).splitlines(keepends=True)
        file = f"{self.in_node(path)}.substituted"
        self.substituted[file] = known(
            "".join(line for line in lines if not (is_open(line) and line.lstrip().startswith("#")))
        )
        return file

    def _path(self, location: str, alternative: str = "") -> Path:
        if location in self._local:
            return self._local[location]
        if not Path(known(location)).is_absolute():
            raise _out_of_reach(location, alternative)
        return Path(location)


def _out_of_reach(location: str, alternative: str = "") -> HookcheckError:
    return HookcheckError(
        f"{location} is not in the project, and a node reaches only the cluster",
        f'Give the case `local = {{ {json.dumps(location)} = "PATH" }}`{alternative}.',
    )


def known(text: str) -> str:
    """`text`, if no variable or SSM parameter is missing from it."""
    if line := next((line for line in text.splitlines() if is_open(line)), None):
        raise HookcheckError(
            f"a value is missing in `{show(line).strip()}`",
            "Give the case each variable in `values`, and each SSM parameter in `ssm`.",
        )
    return text
