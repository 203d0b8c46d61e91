"""Has helm render one chart, once, and reads what each template gave."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from hookcheck.formats.helm import program, templates
from hookcheck.formats.helm.chart import Chart
from hookcheck.formats.helm.copying import copy_of
from hookcheck.formats.helm.documents import Document, documents_of, sections
from hookcheck.formats.helm.failures import Cause, Failure, failure_in
from hookcheck.formats.helm.positions import RenderedText
from hookcheck.formats.helm.recognition import METADATA, SCHEMA
from hookcheck.formats.helm.values import StandIns, Values, inputs
from hookcheck.kubernetes.objects import dig, written_objects
from hookcheck.kubernetes.serving import served_apis
from hookcheck.model.source import Text
from hookcheck.project import Project
from hookcheck.syntax.data import Map, ParseError, mappings

# Helm prints no object with a hook that it does not know. But if any template gives bad YAML, `--debug` prints all
# that each one gave. So the copy has such a template, under a name that is judged after every other. `--no-hooks`
# keeps the hooks from being printed a second time.
_LAST = "templates/~~~hookcheck.yaml"


@dataclass(frozen=True, slots=True)
class Request:
    values: Values
    revision: int = 1  # A later one is an upgrade.
    cluster: Mapping[str, object] = field(default_factory=dict)  # What `lookup` finds.
    left_out: frozenset[str] = frozenset()  # Templates, by helm's names.
    assumes_apis: bool = False  # The cluster has each custom API that the chart asks about.


@dataclass(frozen=True, slots=True)
class Rendering:
    documents: tuple[Document, ...] = ()
    failure: Failure | None = None
    unparsed: Mapping[str, ParseError] = field(default_factory=dict)  # By template.


class Renderer:
    """Raises `ParseError` for a chart that cannot be copied, or that takes helm past a limit."""

    def __init__(self, chart: Chart, helm: Path, project: Project) -> None:
        self.chart, self.project, self._helm = chart, project, helm
        self.copy = copy_of(chart, project)
        self._parsed: dict[tuple[str, str], tuple[Document, ...]] = {}  # Most templates give the same each time.

    def text(self, source: str) -> Text:
        return self.project.files.text(self.copy.templates[source].path)

    @cached_property
    def definitions(self) -> templates.Definitions:
        return templates.Definitions(self._texts.values())

    @cached_property
    def code(self) -> str:
        """That of all templates, and of the other files, which `tpl` may take for templates."""
        texts = (content.decode(errors="replace") for content in self.copy.files.values() if b"{{" in content)
        return "\n".join(map(templates.code_of, texts))

    @cached_property
    def crds(self) -> dict[Path, list[Map] | ParseError]:
        """The objects of each file in `crds/`, which helm applies as it is."""
        found: dict[Path, list[Map] | ParseError] = {}
        for path in self.copy.crds:
            try:
                found[path] = list(written_objects(self.project.files.documents(path)))
            except ParseError as error:
                found[path] = error
        return found

    @property
    def crd_objects(self) -> list[Map]:
        return [each for found in self.crds.values() if isinstance(found, list) for each in found]

    def render(self, request: Request) -> Rendering:
        stand_ins = StandIns()
        version, apis = self._cluster(request)
        files = {f"chart/{name}": content for name, content in self._files(request, len(apis)).items()}
        arguments = ["--debug", "--no-hooks", f"--kube-version={version}", f"--api-versions={','.join(apis)}"]
        arguments += ["--is-upgrade"] * (request.revision > 1)
        for argument, named in inputs(request.values, stand_ins):
            arguments.append(argument)
            files |= named
        release = stand_ins.put_in(request.values.release).replace("\0", "")
        printed = program.template(self._helm, tuple(files.items()), (*arguments, "--", release, "./chart"))
        if printed.limit:
            message = f"helm was stopped at the limit of {printed.limit} while it rendered this chart"
            raise ParseError(message, self.chart.span, "limit-exceeded")
        rendering = self._read(stand_ins.take_out(printed.output))
        if not printed.error:
            return rendering
        failure = failure_in(stand_ins.take_out(printed.error), self.copy.templates)
        is_ours = failure.cause is Cause.YAML and failure.places[0].source not in self.copy.templates
        return rendering if is_ours and printed.output else replace(rendering, failure=failure)

    @cached_property
    def _texts(self) -> dict[str, str]:
        """Of the templates, by their names in the copy."""
        names = (each.name for each in self.copy.templates.values())
        return {name: self.copy.files[name].decode(errors="surrogateescape") for name in names}

    def _cluster(self, request: Request) -> tuple[str, list[str]]:
        version, apis = served_apis(self.project)
        own = {api.partition("/")[0] for api in apis}
        asked = [api for api in templates.asked_apis(self.code) if api.partition("/")[0] not in own]
        apis += asked if request.assumes_apis else [api for api in self._defined_apis() if api in asked]
        return version, list(dict.fromkeys(apis))

    def _defined_apis(self) -> Iterator[str]:
        for definition in self.crd_objects:
            for version in mappings(dig(definition, "spec", "versions")):
                api = f"{dig(definition, 'spec', 'group')}/{version.get('name')}"
                yield from (api, f"{api}/{dig(definition, 'spec', 'names', 'kind')}")

    def _files(self, request: Request, apis: int) -> dict[str, bytes]:
        files = dict(self.copy.files)
        left_out = {self.copy.templates[source].name for source in request.left_out}
        for name, text in self._texts.items():
            text = templates.as_in_a_cluster(text, apis=apis, revision=request.revision, looks_up=bool(request.cluster))
            directory, _, base = name.rpartition("/")
            if name in left_out:  # Helm does not render a file whose name starts so, but knows what it defines.
                files[name], name = b"", f"{directory}/_left-out-{base}"
            files[name] = text.encode(errors="surrogateescape")
        if not request.values.checks_schema:
            files = {name: content for name, content in files.items() if name.rpartition("/")[2] != SCHEMA}
        if self.chart.is_library:  # Or helm would not even parse its templates.
            files[METADATA] = re.sub(rb"""(type["']?:\s*["']?)library""", rb"\1application", files[METADATA])
        files[_LAST] = f"{templates.lookup_definition(request.cluster)}] revision {request.revision}".encode()
        return files

    def _read(self, output: str) -> Rendering:
        last = re.search(rf"^---\n# Source: (.+/{re.escape(_LAST)})$", output, re.MULTILINE)
        texts: dict[str, str] = {}
        for source, extent in sections(output, {*self.copy.templates, *(last.groups() if last else ())}):
            before = f"{texts[source]}---\n" if source in texts else ""
            texts[source] = f"{before}{output[extent].rstrip()}\n"
        documents: list[Document] = []
        unparsed = {}
        for source in sorted(texts.keys() & self.copy.templates.keys()):
            try:
                if (key := (source, texts[source])) not in self._parsed:
                    self._parsed[key] = tuple(documents_of(source, RenderedText(texts[source], self.text(source))))
                documents += self._parsed[key]
            except ParseError as error:
                unparsed[source] = error
        return Rendering(tuple(documents), None, unparsed)
