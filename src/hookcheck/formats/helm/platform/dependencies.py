"""Gives a local chart the charts that it depends on, in a node that has no network."""

from collections.abc import Callable
from pathlib import Path

from hookcheck.formats.helm.chart import Dependency, open_chart
from hookcheck.model.errors import HookcheckError
from hookcheck.project import Project
from hookcheck.syntax.data import ParseError


def dependencies_of(chart: Path, project: Project) -> tuple[Dependency, ...]:
    """None of a chart that cannot be read, which helm will tell of."""
    try:
        return open_chart(chart, project).dependencies
    except ParseError:
        return ()


def is_vendored(dependency: Dependency, chart: Path, project: Project) -> bool:
    names = (child.name for child in project.files.children(chart / "charts"))
    return any(name == dependency.name or _is_archive_of(dependency.name, name) for name in names)


def update_commands(chart: Path, project: Project, in_node: Callable[[Path], str], *, network: bool) -> list[list[str]]:
    """Without a network, the remote ones stay as `charts/` has them. Raises `HookcheckError` if it lacks one."""
    dependencies = dependencies_of(chart, project)
    remote = [each for each in dependencies if each.is_remote]
    local = [in_node(each.directory) for each in dependencies if each.directory]
    if remote and network:
        return [["helm", "dependency", "update", in_node(chart)]]
    if missing := [each.name for each in remote if not is_vendored(each, chart, project)]:
        raise HookcheckError(
            f"{project.display(chart)} depends on {', '.join(missing)}, which a node cannot fetch",
            "Run `helm dependency build` on the chart first, or give the case `network = true`.",
        )
    if remote:
        return [["helm", "package", each, "--destination", in_node(chart / "charts")] for each in local]
    return [["helm", "dependency", "update", "--skip-refresh", in_node(chart)]] if local else []


def kept_as_vendored(chart: Path, project: Project, *, network: bool) -> list[str]:
    """Phrases for the result's stand-ins."""
    return [
        f"the copy of {each.name} in {project.display(chart / 'charts')}, which is not updated"
        for each in dependencies_of(chart, project)
        if each.is_remote and not network
    ]


def _is_archive_of(name: str, file: str) -> bool:
    return file.endswith(".tgz") and file.removeprefix(f"{name}-").removeprefix("v")[:1].isdigit()
