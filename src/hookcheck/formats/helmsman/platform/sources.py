"""Where the node finds the charts, values and manifests of a DSF, given what the case puts in place of remote ones."""

import json
from collections.abc import Iterator
from pathlib import Path

from hookcheck.formats.helmsman.environment import Environment
from hookcheck.formats.helmsman.fields import is_open
from hookcheck.formats.helmsman.platform.replacements import Replacements
from hookcheck.formats.helmsman.releases import Deployment, Release
from hookcheck.formats.helmsman.settings import LOCAL, SSM, STAND_IN_CHARTS
from hookcheck.formats.helmsman.substitution import DsfSubstitution
from hookcheck.harness.volatile import WORKSPACE
from hookcheck.harness.workspace import Workspace, write
from hookcheck.model.bundle import Manifest, Program
from hookcheck.model.errors import HookcheckError
from hookcheck.model.holes import show
from hookcheck.model.node import Node
from hookcheck.model.settings import Case
from hookcheck.project import Project
from hookcheck.syntax.data import ParseError

_EMPTY_CHART = f"{WORKSPACE}/empty-chart"


class LocalSources:
    """A method raises `HookcheckError` for what a node cannot get."""

    def __init__(self, dsf: Path, deployment: Deployment, case: Case, project: Project) -> None:
        self._deployment, self._project = deployment, project
        self._stand_in_charts, self._ssm = STAND_IN_CHARTS.of(case), SSM.of(case)
        directory = deployment.invocation.directory
        self._local = Replacements(LOCAL.of(case), (project.config.directory, dsf.parent), project)
        self._word_bases = (directory,) if deployment.invocation.declared else (directory, *dsf.parents)
        self.workspace = Workspace(deployment.roots.top if deployment.roots else dsf.parent, project.files)
        self.substituted: dict[str, str] = {}  # The values files asked for so far, by their place in the node.
        self.cwd = self.in_node(directory if directory.is_relative_to(self.workspace.root) else dsf.parent)

    def copy_to(self, node: Node) -> None:
        self.workspace.copy_to(node)
        # Under the original's name, so that it also serves a script that calls or applies that file.
        for original, replacement in self._local.files_in(self.workspace.root).items():
            is_program = any(map(self._project.files.is_executable, (original, replacement)))
            node.run(["rm", "-f", self.in_node(original)], timeout=30)
            mode = "755" if is_program else "644"
            node.run(["install", "-m", mode, self.in_node(replacement), self.in_node(original)], timeout=30)
        if self._stand_in_charts:
            chart = {"apiVersion": "v2", "name": "stand-in", "version": "0.0.0"}
            write(node, f"{_EMPTY_CHART}/Chart.yaml", json.dumps(chart))

    def stand_ins(self) -> Iterator[str]:
        self._local.files_in(self.workspace.root)
        yield from self._local.stand_ins()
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
        chart = self.local_chart(release)
        return self.in_node(chart) if chart else _EMPTY_CHART

    def local_chart(self, release: Release) -> Path | None:
        """None if an empty one stands in for it."""
        if release.chart in self._stand_in_charts or release.app in self._stand_in_charts:
            return None
        return self._path(release.chart, f", or `stand_in_charts = [{json.dumps(release.chart)}]`")

    def values(self, location: str) -> str:
        return self._substituted(self._path(location))

    def secrets(self, location: str) -> str:
        """A values file in clear text, as the keys that decrypt the real one stay with their owner."""
        if replacement := self._local.of(location):
            return self._substituted(replacement)
        raise HookcheckError(
            f"the secrets file {location} cannot be decrypted in a node",
            "In the case's `local` table, map its path to a values file with test values.",
        )

    def manifest(self, manifest: Manifest) -> str:
        replacement = self._local.of(manifest.location)
        if manifest.text is not None and "://" in manifest.location:  # It was read from its replacement.
            return known(str(manifest.text))
        if manifest.text is not None:
            replacement = replacement or self._local.of(str(manifest.text.span().path))
        if replacement:
            return self._text(replacement)
        if manifest.text is None:
            raise _out_of_reach(known(manifest.location))
        return known(str(manifest.text))

    def program(self, program: Program) -> list[str]:
        first, *arguments = (known(str(word)) for word in program.argv)
        if program.script and program.script.is_relative_to(self.workspace.root):
            return [self.in_node(program.script), *arguments]
        replacement = self._local.of(first)
        return [self.in_node(replacement) if replacement else first, *arguments]

    def word(self, written: str) -> str:
        """A file or a program that Helmsman hands to helm as it is written."""
        bases = self._word_bases if "/" in written else ()
        found = self._local.of(known(written)) or self._project.files.first_file(base / written for base in bases)
        return self.in_node(found) if found and found.is_relative_to(self.workspace.root) else written

    def _substituted(self, path: Path) -> str:
        if not any(self._deployment.invocation.has(f"subst-{kind}-values") for kind in ("env", "ssm")):
            return self.in_node(path)
        file = f"{self.in_node(path)}.substituted"
        self.substituted[file] = self._text(path)
        return file

    def _text(self, path: Path) -> str:
        invocation = self._deployment.invocation
        variables, parameters = (invocation.has(f"subst-{kind}-values") for kind in ("env", "ssm"))
        try:
            text = self._project.files.text(path)
        except ParseError as error:
            raise HookcheckError(f"{path} cannot be read: {error}", "Name a YAML file.") from None
        environment = Environment(self._deployment.environment, {}, not invocation.has("no-recursive-env-expand"))
        substitution = DsfSubstitution(environment if variables else None, self._ssm if parameters else None, False, [])
        # A comment may name a variable that is not set.
        lines = str(substitution.apply(text)).splitlines(keepends=True)
        return known("".join(line for line in lines if not (is_open(line) and line.lstrip().startswith("#"))))

    def _path(self, location: str, alternative: str = "") -> Path:
        if replacement := self._local.of(location):
            return replacement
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
