"""Finds charts by their `Chart.yaml`. A subchart is part of its parent."""

from collections.abc import Iterator
from pathlib import Path

from hookcheck.hookspecs import Claim, Search
from hookcheck.project import Project
from hookcheck.syntax.data import ParseError

PROGRAM = "helm"  # What renders them, under `--with helm`.
METADATA = "Chart.yaml"
VALUES = "values.yaml"
SCHEMA = "values.schema.json"
CI_SUFFIX = "-values.yaml"
# Whatever else lies beside a `Chart.yaml`, such as a playbook or a DSF, is left to its own format.
_DIRECTORIES = frozenset({"templates", "crds", "charts"})
_PARTS = (METADATA, VALUES, SCHEMA, "requirements.yaml", *sorted(_DIRECTORIES))


def find(search: Search) -> Iterator[Claim]:
    project = search.project
    found = {path.parent for path in search.files if path.name == METADATA and _is_chart(path.parent, project)}
    # A search that starts inside a chart does not meet its `Chart.yaml`.
    one_of_each = {path.parent: path for path in search.files if not _DIRECTORIES.isdisjoint(path.parts)}
    for path in (*one_of_each.values(), *search.named.intersection(search.files)):
        around = (place for place in path.parents if place not in found and _is_chart(place, project))
        found.update([chart for chart in around if any(map(path.is_relative_to, _parts(chart, project)))])
    for chart in sorted({_outermost(chart, project) for chart in found}):
        parts = _parts(chart, project)
        named = sorted(path for path in search.named if any(map(path.is_relative_to, parts)))
        yield Claim(chart, parts, tuple(named))


def ci_values(chart: Path, project: Project) -> list[Path]:
    """The further sets of values that chart-testing installs a chart with."""
    files = project.files
    return [path for path in files.children(chart / "ci") if path.name.endswith(CI_SUFFIX) and files.is_file(path)]


def _parts(chart: Path, project: Project) -> tuple[Path, ...]:
    return (*(chart / name for name in _PARTS), *ci_values(chart, project))


def _is_chart(directory: Path, project: Project) -> bool:
    """Another program may have a file of that name."""
    files = project.files
    if not files.is_file(directory / METADATA):
        return False
    try:
        text = files.text(directory / METADATA)
    except ParseError:
        return True
    return "version" in text.lower() or files.is_dir(directory / "templates") or files.is_file(directory / VALUES)


def _outermost(chart: Path, project: Project) -> Path:
    while chart.parent.name == "charts" and project.files.is_file(chart.parent.parent / METADATA):
        chart = chart.parent.parent
    return chart
