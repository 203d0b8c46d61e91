"""Finds charts by their `Chart.yaml`. A subchart is part of its parent."""

from collections.abc import Iterator
from pathlib import Path

from hookcheck.hookspecs import Claim, Search
from hookcheck.project import Project

METADATA = "Chart.yaml"
VALUES = "values.yaml"
SCHEMA = "values.schema.json"
CI_SUFFIX = "-values.yaml"
# Whatever else lies beside a `Chart.yaml`, such as a playbook or a DSF, is left to its own format.
_PARTS = (METADATA, VALUES, SCHEMA, "requirements.yaml", "templates", "crds", "charts")


def find(search: Search) -> Iterator[Claim]:
    project = search.project
    found = {path.parent for path in search.files if path.name == METADATA and project.files.is_file(path)}
    # A search that starts inside a chart does not meet its `Chart.yaml`.
    for directory in {path.parent for path in search.files if path in search.named or "templates" in path.parts}:
        found.update(_charts_around(directory, project))
    offered = {ancestor for path in search.files for ancestor in (path, *path.parents)} if found else set()
    charts = {_outermost(chart, project) for chart in found if not offered.isdisjoint(_parts(chart, project))}
    for chart in sorted(charts):
        parts = _parts(chart, project)
        named = sorted(path for path in search.named if any(map(path.is_relative_to, parts)))
        yield Claim(chart, parts, tuple(named))


def ci_values(chart: Path, project: Project) -> list[Path]:
    """The further sets of values that chart-testing installs a chart with."""
    files = project.files
    return [path for path in files.children(chart / "ci") if path.name.endswith(CI_SUFFIX) and files.is_file(path)]


def _parts(chart: Path, project: Project) -> tuple[Path, ...]:
    return (*(chart / name for name in _PARTS), *ci_values(chart, project))


def _charts_around(directory: Path, project: Project) -> Iterator[Path]:
    return (place for place in (directory, *directory.parents) if project.files.is_file(place / METADATA))


def _outermost(chart: Path, project: Project) -> Path:
    while chart.parent.name == "charts" and project.files.is_file(chart.parent.parent / METADATA):
        chart = chart.parent.parent
    return chart
