"""A chart's `Chart.yaml` and `values.yaml`, which can be read without helm."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from hookcheck.formats.helm.recognition import METADATA, VALUES
from hookcheck.model.finding import Problem
from hookcheck.model.source import Span, Text
from hookcheck.project import Project
from hookcheck.syntax.archive import read_archive
from hookcheck.syntax.data import Map, ParseError, mappings
from hookcheck.syntax.yaml import load_all

ARCHIVE_BYTES = 64 * 2**20

_VERSION = re.compile(r"v?\d+(\.\d+){0,2}(-[0-9A-Za-z-]+(\.[0-9A-Za-z-]+)*)?(\+[0-9A-Za-z-]+(\.[0-9A-Za-z-]+)*)?")
_PLACEHOLDER = re.compile(r".*[${@%<].*|[A-Z_-]{3,}")  # What a release script replaces.
_LONGEST_RELEASE_NAME = 53
_LOCAL = "file://"


@dataclass(frozen=True, slots=True)
class Dependency:
    name: str
    alias: str
    span: Span
    directory: Path | None  # What a `file://` repository names.
    is_remote: bool
    exports_values: bool


@dataclass(frozen=True, slots=True)
class Chart:
    path: Path  # Its directory. That of a packaged chart is `archive/name`.
    metadata: Map
    dependencies: tuple[Dependency, ...]

    @property
    def name(self) -> str:
        return str(self.metadata.get("name") or "")

    @property
    def span(self) -> Span:
        return Span(self.path / METADATA)

    @property
    def is_library(self) -> bool:
        return self.metadata.get("type") == "library"

    @property
    def has_placeholder_version(self) -> bool:
        return bool(_PLACEHOLDER.fullmatch(str(self.metadata.get("version"))))


def open_chart(path: Path, project: Project) -> Chart:
    """From its directory, or from what `helm package` made. Raises `ParseError`."""
    files = project.files
    if files.is_file(path):
        path = _unpacked(path, project)
    metadata = _mapping(path / METADATA, project)
    has_requirements = "dependencies" not in metadata and files.is_file(path / "requirements.yaml")
    entries = (_mapping(path / "requirements.yaml", project) if has_requirements else metadata).get("dependencies")
    return Chart(path, metadata, tuple(_dependency(entry, path) for entry in mappings(entries)))


def release_name(chart_name: str) -> str:
    """That of a release which no app names."""
    return re.sub(r"[^a-z0-9]+", "-", chart_name.lower())[:_LONGEST_RELEASE_NAME].strip("-") or "release"


def local_dependencies(chart: Chart, project: Project) -> list[Path]:
    """The directories that it names with `file://`, and those that they name."""
    found: dict[str, Path] = {os.path.realpath(chart.path): chart.path}
    pending = [chart]
    while pending:
        for directory in filter(None, (each.directory for each in pending.pop().dependencies)):
            if (real := os.path.realpath(directory)) not in found:
                found[real] = directory
                try:
                    pending.append(open_chart(directory, project))
                except ParseError:
                    continue  # Its parent's copy reports that.
    return list(found.values())[1:]


def identity_faults(metadata: Map) -> Iterator[tuple[str, str, str]]:
    """Each key for which helm refuses a chart, with the fault and its remedy."""
    for key in ("name", "version"):
        if metadata.get(key) in (None, ""):
            yield key, f"{METADATA} has no `{key}`", f"Add `{key}`."
    if "/" in str(metadata.get("name")):
        yield "name", f"the name `{metadata['name']}` has a slash", "Remove it."
    if metadata.get("version") not in (None, "") and not _VERSION.fullmatch(str(metadata["version"])):
        yield "version", f"the version `{metadata.written('version')}` is not SemVer", "Write it like `1.2.3`."
    if metadata.get("type") not in (None, "", "application", "library"):
        yield "type", f"the type `{metadata.written('type')}` is not known", "Write `application` or `library`."


def identity_problems(chart: Chart) -> Iterator[Problem]:
    for key, fault, remedy in identity_faults(chart.metadata):
        if not (key == "version" and chart.has_placeholder_version):
            yield _refused(fault, chart.metadata.value_span(key), remedy)


def unvendored(chart: Chart, project: Project) -> list[Dependency]:
    """Those that `helm dependency build` has yet to put into `charts/`."""
    wanted = [each for each in chart.dependencies if each.is_remote or each.directory]
    for child in project.files.children(chart.path / "charts") if wanted else ():
        if child.suffix == ".tgz" or project.files.is_dir(child):
            try:
                name = open_chart(child, project).name
            except ParseError:  # Such as a submodule that is not checked out. It may be any of them.
                return []
            wanted = [each for each in wanted if each.name != name]
    return wanted


def dependency_problems(chart: Chart, project: Project) -> Iterator[Problem]:
    names = [each.alias or each.name for each in chart.dependencies]
    for index, each in enumerate(chart.dependencies):
        if names[index] in names[:index]:
            yield _refused(f"two dependencies are called `{names[index]}`", each.span, "Give one an `alias`.")
        if not project.files.children(chart.path / "charts") and (error := missing_directory(each, project)):
            yield error.as_problem()


def missing_directory(dependency: Dependency, project: Project) -> ParseError | None:
    """It matters only if `charts/` has no copy of the dependency."""
    directory = dependency.directory
    if not directory or not project.files.is_dir(directory.parent) or os.path.lexists(directory):
        return None
    message = f"the directory of the dependency `{dependency.name}` does not exist"
    return ParseError(message, dependency.span, "invalid-chart")


def default_values(chart: Chart, project: Project) -> Map | None:
    """Raises `ParseError`."""
    path = chart.path / VALUES
    return values_in(project.files.text(path)) if project.files.is_file(path) else None


def values_in(text: Text) -> Map | None:
    """Raises `ParseError` for a values file that helm refuses. One that only helm can read gives None."""
    try:
        first = next((document for document in load_all(text) if document is not None), None)
    except ParseError as error:
        anchors = re.findall(r"[:-] +&([\w.-]+)", text)
        if error.rule == "limit-exceeded" or len(set(anchors)) < len(anchors):  # Go lets an anchor be defined again.
            return None
        raise
    if first is not None and not isinstance(first, Map):
        raise ParseError("helm refuses values that are not a map", text.span(), "invalid-chart")
    return first


def unread(error: ParseError, project: Project) -> Problem:
    """Some charts are themselves made from templates, by Ansible, a scaffolder or a release script."""
    path = error.span.path
    is_generated = path.name == METADATA or any(part == "templates" or "{{" in part for part in path.parts[-5:-1])
    if error.rule == "syntax-error" and is_generated and re.search(r"\{[{%]|@\w+@|%\w+%", project.files.text(path)):
        message = f"this chart was not checked: its {path.name} is itself a template"
        return Problem("not-analysed", message, error.span, remedy="Lint the chart that is made from it.")
    return error.as_problem()


def _refused(fault: str, span: Span, remedy: str) -> Problem:
    return Problem("invalid-chart", f"{fault}, so helm refuses the chart", span, remedy=remedy)


def _mapping(path: Path, project: Project) -> Map:
    document = project.files.yaml(path)
    if document is None:
        return Map(project.files.text(path), 0)
    if not isinstance(document, Map):
        raise ParseError(f"{path.name} is not a map, so helm refuses the chart", Span(path), "invalid-chart")
    return document


def _dependency(entry: Map, chart: Path) -> Dependency:
    repository = str(entry.get("repository") or "")
    is_local = repository.startswith(_LOCAL)
    return Dependency(
        str(entry.get("name") or ""),
        str(entry.get("alias") or ""),
        entry.value_span("name"),
        Path(os.path.normpath(chart / repository.removeprefix(_LOCAL))) if is_local else None,
        bool(repository) and not is_local,
        bool(entry.get("import-values")),
    )


def _unpacked(path: Path, project: Project) -> Path:
    archive = read_archive(project.files.content(path, ARCHIVE_BYTES))
    if archive.too_large:
        raise ParseError(archive.fault, Span(path), "limit-exceeded")
    tops = [name.partition("/")[0] for name in archive.files if name.partition("/")[2] == METADATA]
    faults = [archive.fault, *(f"`{name}` is unsafe to unpack" for name in archive.refused)]
    if fault := next(filter(None, faults), "" if tops else f"it has no {METADATA}"):
        raise ParseError(f"helm cannot load this packaged chart: {fault}", Span(path), "invalid-chart")
    project.files.mount(path, archive.files)
    return path / tops[0]
