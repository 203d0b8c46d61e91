"""A release as helm rendered it in the node, read from helm's record."""

from functools import cached_property
from pathlib import Path

from hookcheck.formats.helm.documents import Document, documents_of, sections
from hookcheck.formats.helm.platform.records import Json
from hookcheck.kubernetes.objects import dig
from hookcheck.model.bundle import Hook, Manifest
from hookcheck.model.source import Span, located
from hookcheck.project import Project
from hookcheck.syntax.data import ParseError


class Rendered:
    """`installer` is the hook that runs helm. What has no template in the project is put down to it."""

    def __init__(self, record: Json, chart: Path | None, installer: Hook, project: Project) -> None:
        self._record, self._chart, self._installer, self._project = record, chart, installer, project
        self._hook_documents: dict[int, Document] = {}
        self.is_empty = not record

    @cached_property
    def ordinary(self) -> list[Document]:
        manifest = self._record.get("manifest", "")
        parts = [(source, manifest[at]) for source, at in sections(manifest)]
        return [each for source, text in parts or [("", manifest)] for each in self._documents(source, text)]

    def hook_document(self, index: int) -> Document:
        if index not in self._hook_documents:
            hook = self._record["hooks"][index]
            outline = f"kind: {hook['kind']}\nmetadata: {{name: '{hook.get('name', '')}'}}\n"
            found = self._documents(hook["path"], hook["manifest"]) or self._documents(hook["path"], outline)
            self._hook_documents[index] = found[0]
        return self._hook_documents[index]

    def hook(self, index: int, event: str) -> Hook:
        return self._as_hook(self.hook_document(index), event)

    def hooks(self, *, fires_hooks: bool) -> tuple[Hook, ...]:
        """All that the release may apply, as hooks for lint."""
        events = enumerate(self._record.get("hooks") or ())
        own = (self.hook(index, event) for index, hook in events for event in hook["events"] if fires_hooks)
        return (*own, *(self._as_hook(each, self._installer.stage) for each in self.ordinary))

    @cached_property
    def _config_maps(self) -> tuple[Json, ...]:
        hooks = map(self.hook_document, range(len(self._record.get("hooks") or ())))
        return tuple(each.content for each in (*hooks, *self.ordinary) if each.kind == "ConfigMap")

    def _as_hook(self, document: Document, stage: str) -> Hook:
        code = Manifest(document.source, document.text, self._record["namespace"], beside=self._config_maps)
        name = document.name or str(dig(document.content, "metadata", "generateName"))
        return Hook(name, stage, document.text.span(), code)

    def _documents(self, source: str, text: str) -> list[Document]:
        template = self._chart and self._chart / source.partition("/")[2]
        span = Span(template) if template and self._project.files.is_file(template) else self._installer.span
        try:
            return list(documents_of(source, located(text, span)))
        except ParseError:
            return []
