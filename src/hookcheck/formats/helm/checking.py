"""One chart, checked with one set of values after another. What several sets give alike is checked once."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from hookcheck.formats.helm.applied import RELEASE, acts, as_hook, mounted_by
from hookcheck.formats.helm.chart import (
    Chart,
    default_values,
    dependency_problems,
    identity_problems,
    open_chart,
    release_name,
    unread,
    values_in,
)
from hookcheck.formats.helm.documents import Document
from hookcheck.formats.helm.hooks import EVENTS, is_ordinary
from hookcheck.formats.helm.recognition import PROGRAM, VALUES, ci_values
from hookcheck.formats.helm.release import RenderedRelease, release_of
from hookcheck.formats.helm.values import Unknown, Values
from hookcheck.kubernetes.objects import dig
from hookcheck.kubernetes.readers import as_read_by
from hookcheck.kubernetes.validator import object_problems
from hookcheck.model.bundle import Hook
from hookcheck.model.finding import Problem
from hookcheck.model.source import Hop, Span
from hookcheck.project import Project
from hookcheck.syntax.data import ParseError

if TYPE_CHECKING:
    from hookcheck.formats.helm.rendering import Renderer


_DEFINITION = "CustomResourceDefinition"


class ChartCheck:
    """With `is_vetted`, the caller has reported what is wrong with the chart's name, version, type or archive."""

    def __init__(self, path: Path, project: Project, *, is_vetted: bool = False) -> None:
        self.chart: Chart | None = None
        self.problems: list[Problem] = []
        self.releases: list[RenderedRelease] = []
        self._project = project
        self._renderer: Renderer | None = None
        self._hooks: dict[tuple[object, ...], Hook] = {}
        self._validated: set[Document] = set()
        try:
            self.chart = open_chart(path, project)
            refusals = list(identity_problems(self.chart))
            self.problems += (*(() if is_vetted else refusals), *dependency_problems(self.chart, project))
            default_values(self.chart, project)
            if not refusals and not self.problems:
                self._prepare(self.chart)
        except ParseError as error:
            if not (is_vetted and self.chart is None and error.rule == "invalid-chart"):
                self.problems.append(unread(error, project))

    @property
    def hooks(self) -> list[Hook]:
        """The hooks and the workloads of every release."""
        return list(self._hooks.values())

    @property
    def is_renderable(self) -> bool:
        return self._renderer is not None

    @property
    def defaults(self) -> tuple[Hop, ...]:
        """The last hop of every trail. Through it, the secrets of `values.yaml` are kept out of messages too."""
        if self.chart is None or not self._project.files.is_file(self.chart.path / VALUES):
            return ()
        return (Hop(Span(self.chart.path / VALUES), "with the chart's default values"),)

    @property
    def release_name(self) -> str:
        """That of a release which no app names."""
        return release_name(self.chart.name if self.chart else "")

    def ci_values(self, path: Path) -> Values | None:
        try:
            if not self._project.files.is_file(path):
                return None
            values_in(text := self._project.files.text(path))
        except ParseError as error:
            self.problems.append(error.as_problem())
            return None
        via = (Hop(Span(path), f"with the values of {path.name}"), *self.defaults)
        return Values(via, (text,), release=self.release_name)

    def with_ci_values(self, but: Collection[str] = ()) -> None:
        for path in ci_values(self.chart.path, self._project) if self.chart else ():
            if path.name not in but and (values := self.ci_values(path)):
                self.release(values)

    def release(self, values: Values, skipped_events: frozenset[str] = frozenset()) -> RenderedRelease | None:
        """None if nothing was rendered. Then `problems` says why."""
        if self._renderer is None:
            return None
        from hookcheck.formats.helm.attempts import Attempts
        from hookcheck.formats.helm.rendering import Request

        attempts = Attempts(self._renderer, Request(values))
        try:
            release = release_of(attempts, skipped_events)
        except ParseError as error:
            self._renderer = release = None  # Each further set would cost as much.
            self.problems.append(error.as_problem())
        self.problems += attempts.problems
        if release:
            self.releases.append(release)
            self.problems += self._object_problems(release, attempts.unknown)
            for event in dict.fromkeys(EVENTS.values()):
                self.hooks_at(release, event)
            for documents in (release.install, release.upgrade):
                for document in filter(is_ordinary, documents):
                    if acts(document):
                        self._hook(document, RELEASE, documents, release)
        return release

    def hooks_at(self, release: RenderedRelease, event: str) -> list[Hook]:
        """In the order in which Helm runs them."""
        return [
            self._hook(each.document, event, release.documents_at(event), release) for each in release.hooks_at(event)
        ]

    def _prepare(self, chart: Chart) -> None:
        files = self._project.files
        if helm := self._project.programs.get(PROGRAM):
            from hookcheck.formats.helm.rendering import Renderer  # Most lints render nothing.

            self._renderer = Renderer(chart, helm, self._project)
            self.problems += (
                *self._renderer.copy.problems,
                *_missing(self._renderer),
                *self._crd_problems(self._renderer),
            )
        elif chart.dependencies or any(files.children(chart.path / name) for name in ("templates", "charts", "crds")):
            message = f"the chart `{chart.name}` was not rendered, so its templates and hooks were not checked"
            self.problems.append(Problem("not-analysed", message, chart.span, remedy="Add `--with helm`."))

    def _crd_problems(self, renderer: "Renderer") -> Iterator[Problem]:
        for found in renderer.crds.values():
            if isinstance(found, ParseError):
                yield found.as_problem()
            else:
                for each in found:
                    yield from object_problems(as_read_by("kubectl", each), self._project)

    def _object_problems(self, release: RenderedRelease, unknown: Unknown) -> Iterator[Problem]:
        fired = {hook.document for event in EVENTS.values() for hook in release.hooks_at(event)}
        applied = [each for each in release.documents if is_ordinary(each) or each in fired]
        new = [each for each in applied if each not in self._validated]
        kinds = {each.kind for each in new}
        # A definition goes first, and again for each new object of its kind.
        definitions = [each for each in applied if each.kind == _DEFINITION]
        needed = [each for each in definitions if each in new or dig(each.content, "spec", "names", "kind") in kinds]
        self._validated.update(new)
        items = [as_read_by("kubectl", each.content) for each in dict.fromkeys((*needed, *new))]
        for problem in object_problems({"kind": "List", "items": items}, self._project):
            line = self._line(problem.span) if unknown else ""
            if "{{" not in line or not unknown.is_named_in(line):  # Or a stand-in may be what is refused.
                yield replace(problem, via=release.values.via)

    def _line(self, span: Span) -> str:
        return self._project.files.text(span.path).split("\n")[span.line - 1]

    def _hook(self, document: Document, stage: str, others: Sequence[Document], release: RenderedRelease) -> Hook:
        mounted = mounted_by(document, others)
        if (key := (document, stage, mounted)) not in self._hooks:
            self._hooks[key] = as_hook(document, stage, mounted, release.values.namespace, release.values.via)
        return self._hooks[key]


def _missing(renderer: "Renderer") -> Iterator[Problem]:
    for dependency in renderer.copy.missing:
        message = (
            f"the dependency `{dependency.name}` was not rendered: it is not in `charts/`, and lint fetches nothing"
        )
        yield Problem("not-analysed", message, dependency.span, remedy="Run `helm dependency build` before lint.")
