"""A release as helm rendered it in the node, read from helm's record."""

import json
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

from hookcheck.formats.helm.applied import RELEASE, acts, as_hook, mounted_by
from hookcheck.formats.helm.chart import open_chart
from hookcheck.formats.helm.copying import Template, copy_of
from hookcheck.formats.helm.documents import Document, documents_of, sections
from hookcheck.formats.helm.platform.records import Json
from hookcheck.formats.helm.positions import RenderedText
from hookcheck.model.bundle import Hook, Manifest
from hookcheck.model.source import Span, Text, located
from hookcheck.project import Project
from hookcheck.syntax.data import ParseError


class Rendered:
    """What has no template in the project is put down to `installer`, the place that has helm run."""

    def __init__(self, record: Json, chart: Path | None, installer: Span, project: Project) -> None:
        self._record, self._chart, self._installer, self._project = record, chart, installer, project
        self._hook_documents: dict[int, Document] = {}
        self._unread: set[str] = set()
        self.is_empty = not record

    @cached_property
    def ordinary(self) -> list[Document]:
        manifest = self._record.get("manifest", "")
        parts = [(source, manifest[at]) for source, at in sections(manifest)]
        # A post-renderer may have dropped the comments that name the templates.
        unnamed = manifest.partition("---\n# Source: ")[0]
        return [each for source, text in [("", unnamed), *parts] for each in self._documents(source, text)]

    def hook_document(self, index: int) -> Document:
        if index not in self._hook_documents:
            hook = self._record["hooks"][index]
            outline = json.dumps({"kind": hook.get("kind"), "metadata": {"name": hook.get("name")}})
            found = self._documents(hook["path"], hook["manifest"]) or self._documents(hook["path"], outline)
            self._hook_documents[index] = found[0]
        return self._hook_documents[index]

    def hook(self, index: int, event: str) -> Hook:
        return self._as_hook(self.hook_document(index), event)

    def hooks(self, *, fires_hooks: bool) -> tuple[Hook, ...]:
        """All that the release may run, for lint to analyse."""
        listed = enumerate(self._record.get("hooks") or ()) if fires_hooks else ()
        own = (self.hook(index, event) for index, hook in listed for event in hook["events"])
        read = (*own, *(self._as_hook(each, RELEASE) for each in self.ordinary if acts(each)))
        return (*read, *(Hook(each, RELEASE, self._installer, Manifest(each, None)) for each in sorted(self._unread)))

    def _as_hook(self, document: Document, stage: str) -> Hook:
        hooks = map(self.hook_document, range(len(self._record.get("hooks") or ())))
        return as_hook(document, stage, mounted_by(document, (*hooks, *self.ordinary)), self._record["namespace"])

    def _documents(self, source: str, text: str) -> list[Document]:
        try:
            return list(documents_of(source, self._placed(source, text))) if text.strip() else []
        except ParseError:  # Helm's parser takes more than ours.
            self._unread.add(source)
            return []

    def _placed(self, source: str, text: str) -> Text:
        template = self._templates.get(source)
        return (
            RenderedText(text, self._project.files.text(template.path)) if template else located(text, self._installer)
        )

    @cached_property
    def _templates(self) -> Mapping[str, Template]:
        try:
            return copy_of(open_chart(self._chart, self._project), self._project).templates if self._chart else {}
        except ParseError:
            return {}
