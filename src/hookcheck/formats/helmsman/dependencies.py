"""The dependencies of local charts. helm installs no chart whose `charts/` lacks one."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from hookcheck.formats.helm.chart import Dependency, open_chart, unvendored
from hookcheck.formats.helmsman.command_lines.sources import holds_code
from hookcheck.formats.helmsman.command_lines.tree import Tree
from hookcheck.formats.helmsman.fields import is_open
from hookcheck.formats.helmsman.invocation import HelmsmanCommand
from hookcheck.formats.helmsman.releases import Deployment, Release
from hookcheck.model.finding import Problem
from hookcheck.model.source import Hop
from hookcheck.project import Project
from hookcheck.syntax.data import ParseError

REMEDY = "Commit it in `charts/`, or run Helmsman with `--update-deps`."

_FETCHING = re.compile(
    r"""\bdep(?:endency|endencies)?["', \t]+(?:up|update|build)\b|-update-deps|--dependency-update"""
    r"|\bhelm (?:pull|fetch|package)\b"
)
_OTHER_INSTRUCTIONS = (".md", ".rst", ".txt", ".py", ".toml", ".tf", "Dockerfile")


@dataclass(frozen=True, slots=True)
class Supply:
    """How the chart of a release gets its dependencies."""

    is_shown: bool = False  # It has some, and the project holds or fetches them all.
    lacking: tuple[Dependency, ...] = ()  # Those that it neither holds nor fetches.
    is_ignored: bool = False  # By git, so the deployer is meant to fetch them.


def supply_of(release: Release, invocation: HelmsmanCommand, project: Project) -> Supply:
    path, files = Path(release.chart), project.files
    if is_open(release.chart) or not path.is_absolute() or not files.is_dir(path):
        return Supply()
    try:
        chart = open_chart(path, project)
    except ParseError:
        return Supply()
    if not (lacking := unvendored(chart, project)) or invocation.has("update-deps"):
        return Supply(bool(chart.dependencies))
    tree = Tree([each for each in (path, *path.parents) if files.is_dir(each)][-1], files)
    instructions = (each for each in tree.paths if each.name.endswith(_OTHER_INSTRUCTIONS) or holds_code(each, tree))
    if any(_FETCHING.search(tree.text(each)) for each in instructions):
        return Supply(is_shown=True)
    is_ignored = any(tree.is_ignored(path / "charts" / f"{each.name}-0.tgz") for each in lacking)
    return Supply(False, tuple(lacking), is_ignored)


def dependency_problems(deployment: Deployment, project: Project) -> Iterator[Problem]:
    """A CI job starts from a fresh checkout, so nobody can have fetched them beforehand."""
    job = next((each for each in deployment.invocation.jobs if each.deploys_all), None)
    if job is None:
        return
    for release in (each for each in deployment.releases if each.enabled and each.targeted):
        for each in supply_of(release, deployment.invocation, project).lacking:
            message = f"the dependency `{each.name}` is not in `charts/`, and {job.workflow.name} does not fetch it"
            yield Problem("invalid-chart", message, each.span, (Hop(job.span, "Helmsman is run here"),), REMEDY)
