"""The copy of a chart that helm gets: plain files of the project, with nothing that leads anywhere else."""

import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from hookcheck.formats.helm import ignoring
from hookcheck.formats.helm.chart import ARCHIVE_BYTES, Chart, Dependency, missing_directory, open_chart
from hookcheck.formats.helm.ignoring import Ignored
from hookcheck.formats.helm.recognition import METADATA, SCHEMA
from hookcheck.model.finding import Problem
from hookcheck.model.source import Span
from hookcheck.project import Project
from hookcheck.syntax.data import ParseError

MOST_FILES = 10_000
MOST_LEVELS = 32  # Of directories, with those of subcharts.

_DRAFT = re.compile(r"https?://json-schema\.org/(draft-0[467]/|draft/(2019-09|2020-12)/)?schema#?")
_REFERENCES = ("$ref", "$dynamicRef", "$recursiveRef")
_PORTABLE_NAME = re.compile(r"[^\\:\0]{1,200}")


class Template(NamedTuple):
    name: str  # In the copy.
    path: Path  # In the project.


@dataclass(slots=True)
class ChartCopy:
    files: dict[str, bytes] = field(default_factory=dict)  # By their names in the copy.
    templates: dict[str, Template] = field(default_factory=dict)  # By helm's names, which go by aliases.
    crds: list[Path] = field(default_factory=list)
    missing: list[Dependency] = field(default_factory=list)  # An empty chart stands in for each.
    problems: list[Problem] = field(default_factory=list)


def copy_of(chart: Chart, project: Project) -> ChartCopy:
    """Raises `ParseError`."""
    copier = _Copier(chart, project)
    copier.chart(chart, "", [chart.name], copier.rules_of(chart))
    files = copier.copy.files
    if chart.has_placeholder_version:
        files[METADATA] = re.sub(rb"(?m)^version:.*", b"version: 0.0.0", files.get(METADATA, b""))
    return copier.copy


class _Place(NamedTuple):
    """A chart in the copy."""

    chart: Chart
    prefix: str
    sources: list[str]  # Helm's names for it.
    ignored: Ignored
    ignored_from: str  # The prefix of the chart whose rules those are.


class _Copier:
    def __init__(self, top: Chart, project: Project) -> None:
        self.copy = ChartCopy()
        self._top, self._project, self._files = top, project, project.files
        self._entered: list[str] = []
        self._size = self._entries = 0

    def rules_of(self, chart: Chart) -> Ignored:
        path = chart.path / ignoring.NAME
        if not path.is_file() or not self._files.is_file(path):  # In an archive, it has done its work.
            return Ignored()
        ignored = Ignored(text := self._files.text(path))
        for rule in ignored.refused:
            message = f"helm refuses the `**` in `{rule}`, and the chart with it"
            raise ParseError(message, text.span(text.find(rule)), "invalid-chart")
        return ignored

    def chart(self, chart: Chart, prefix: str, sources: list[str], ignored: Ignored, ignored_from: str = "") -> None:
        place = _Place(chart, prefix, sources, ignored, ignored_from)
        present = set()
        self._enter(chart.path)
        for name, path in self._below(chart.path, "", place):
            if self._is_subchart(name, path):
                present.add(self._subchart(path, name.removesuffix(".tgz"), place, is_packaged=name.endswith(".tgz")))
            else:
                self._file(name, path, place)
        for dependency in chart.dependencies:
            if dependency.name not in present:
                present.add(dependency.name)
                self._dependency(dependency, place)
        self._entered.pop()

    def _below(self, directory: Path, start: str, place: _Place) -> Iterator[tuple[str, Path]]:
        """Its files and its subcharts, each with its name in the chart."""
        for child in self._files.children(directory):
            name, is_directory = start + child.name, self._files.is_dir(child)
            hidden = place.ignored.hides(
                (place.prefix + name).removeprefix(place.ignored_from), is_directory=is_directory
            )
            if hidden or child.name in (".git", ignoring.NAME) or name.startswith(("charts/_", "charts/.")):
                continue
            self._count(0)
            is_circular = is_directory and os.path.realpath(child) in self._entered
            if is_circular or not (is_directory or self._files.is_file(child)):
                self._left_out(child, "it is neither a file nor a link to another part of the project")
            elif not _PORTABLE_NAME.fullmatch(child.name):
                self._left_out(child, "not every system can store a file of that name")
            elif is_directory and not self._is_subchart(name, child):
                self._enter(child)
                yield from self._below(child, f"{name}/", place)
                self._entered.pop()
            else:
                yield name, child

    def _is_subchart(self, name: str, path: Path) -> bool:
        if name.rpartition("/")[0] != "charts":
            return False
        return self._files.is_file(path if name.endswith(".tgz") else path / METADATA)

    def _subchart(self, path: Path, name: str, parent: _Place, *, is_packaged: bool) -> str:
        """One that is packaged, or would be, is hidden from its parent's `.helmignore`."""
        chart, prefix = open_chart(path, self._project), f"{parent.prefix}{name}{'+' * is_packaged}/"
        aliases = [each.alias or each.name for each in parent.chart.dependencies if each.name == chart.name]
        sources = [f"{source}/charts/{alias}" for source in parent.sources for alias in {chart.name, *aliases}]
        rules = (self.rules_of(chart), prefix) if is_packaged else (parent.ignored, parent.ignored_from)
        self.chart(chart, prefix, sources, *rules)
        return chart.name

    def _dependency(self, dependency: Dependency, parent: _Place) -> None:
        """One that `charts/` lacks, and that `helm dependency build` would put there."""
        directory, name = dependency.directory, f"charts/dependency-{self._entries}"
        self._count(0)
        if directory and self._files.is_file(directory / METADATA):
            if os.path.realpath(directory) in self._entered:
                raise ParseError(
                    f"the dependency `{dependency.name}` leads in a circle", dependency.span, "invalid-chart"
                )
            self._subchart(directory, name, parent, is_packaged=True)
        elif error := missing_directory(dependency, self._project):
            raise error
        elif directory or dependency.is_remote or self._is_submodule(parent.chart.path / "charts" / dependency.name):
            stand_in = {"apiVersion": "v2", "name": dependency.name, "version": "0.0.0"}
            self.copy.files[f"{parent.prefix}{name}/{METADATA}"] = json.dumps(stand_in).encode()
            self.copy.missing.append(dependency)

    def _is_submodule(self, path: Path) -> bool:
        """One that is not checked out, or a link out of the project."""
        return os.path.lexists(path) and not self._files.children(path)

    def _file(self, name: str, path: Path, place: _Place) -> None:
        content: bytes | None = self._files.content(path, ARCHIVE_BYTES)
        self._count(len(content or b""))
        if name == SCHEMA:
            content = self._schema(path, content or b"")
        elif name.startswith("charts/"):  # Part of no chart, which helm objects to. It must not unpack or follow it.
            content = None if name.endswith((".prov", ".tgz", SCHEMA)) else b""
        elif name.startswith("templates/"):
            self.copy.templates |= {f"{each}/{name}": Template(place.prefix + name, path) for each in place.sources}
        elif name.startswith("crds/") and path.suffix.lower() in (".yaml", ".yml", ".json"):
            self.copy.crds.append(path)
        if content is not None:
            self.copy.files[place.prefix + name] = content

    def _schema(self, path: Path, content: bytes) -> bytes | None:
        """Helm would fetch what a schema refers to, from the network or from any file of this machine."""
        outside: list[str] = []
        if not content.strip():
            return None
        try:
            schema = json.loads(content, object_hook=lambda part: _self_contained(part, outside))
        except (ValueError, RecursionError) as error:
            span = Span(path, getattr(error, "lineno", 1), getattr(error, "colno", 1))
            raise ParseError(f"not valid JSON: {getattr(error, 'msg', error)}", span) from None
        if outside:
            message = f"no values were checked against this schema, as it refers to `{outside[0][:100]}`"
            remedy = "Copy what it refers to into its `$defs`."
            self.copy.problems.append(Problem("not-analysed", message, Span(path), remedy=remedy))
        return None if outside else json.dumps(schema).encode()

    def _left_out(self, path: Path, reason: str) -> None:
        message = f"the chart was rendered without `{path.name}`: {reason}"
        self.copy.problems.append(Problem("not-analysed", message, Span(path), remedy="Put a plain file in its place."))

    def _enter(self, directory: Path) -> None:
        self._entered.append(os.path.realpath(directory))
        if len(self._entered) > MOST_LEVELS:
            raise ParseError(f"the chart is nested deeper than {MOST_LEVELS} levels", self._top.span, "limit-exceeded")

    def _count(self, size: int) -> None:
        self._size, self._entries = self._size + size, self._entries + (not size)
        if self._size > ARCHIVE_BYTES or max(self._entries, len(self.copy.templates)) > MOST_FILES:
            message = f"the chart is larger than the limit of {ARCHIVE_BYTES // 2**20} MiB or {MOST_FILES:,} files"
            raise ParseError(message, self._top.span, "limit-exceeded")


def _self_contained(part: dict[str, object], outside: list[str]) -> dict[str, object]:
    """Without what gives the schema an address. Its references to others are added to `outside`."""
    texts = {key: value for key, value in part.items() if isinstance(value, str)}
    outside += (texts[key] for key in _REFERENCES if key in texts and not texts[key].startswith("#"))
    addresses = {key for key in ("$id", "id") if re.search(r"^[^#]*[:/.]", texts.get(key, ""))}
    if not _DRAFT.fullmatch(texts.get("$schema", "")):
        addresses |= texts.keys() & {"$schema"}
    return {key: value for key, value in part.items() if key not in addresses}
