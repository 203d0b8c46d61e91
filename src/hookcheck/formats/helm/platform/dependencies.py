"""Gives a local chart the charts that it depends on, in a node that has no network."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from hookcheck.kubernetes.objects import dig
from hookcheck.model.errors import HookcheckError
from hookcheck.project import Project
from hookcheck.syntax.data import ParseError, mappings


@dataclass(frozen=True, slots=True)
class Dependency:
    name: str
    directory: Path | None  # That of a `file://` repository.
    is_remote: bool
    is_vendored: bool  # It is in `charts/`.


def dependencies_of(chart: Path, project: Project) -> list[Dependency]:
    """None of a file that cannot be read, which helm will tell of."""
    files, found = project.files, []
    vendored = [child.name for child in files.children(chart / "charts")] if files.is_dir(chart / "charts") else []
    for file in (chart / "Chart.yaml", chart / "requirements.yaml"):
        try:
            entries = list(mappings(dig(files.yaml(file), "dependencies")))
        except ParseError:
            continue
        for entry in entries:
            name, repository = str(entry.get("name")), str(entry.get("repository") or "")
            is_local = repository.startswith("file://")
            directory = Path(os.path.normpath(chart / repository.removeprefix("file://"))) if is_local else None
            is_vendored = any(each == name or _is_archive_of(name, each) for each in vendored)
            found.append(Dependency(name, directory, bool(repository) and not is_local, is_vendored))
    return found


def update_commands(chart: Path, project: Project, in_node: Callable[[Path], str], *, network: bool) -> list[list[str]]:
    """Without a network, the remote ones stay as `charts/` has them. Raises `HookcheckError` if it lacks one."""
    dependencies = dependencies_of(chart, project)
    remote = [each for each in dependencies if each.is_remote]
    local = [in_node(each.directory) for each in dependencies if each.directory]
    if remote and network:
        return [["helm", "dependency", "update", in_node(chart)]]
    if missing := [each.name for each in remote if not each.is_vendored]:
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
