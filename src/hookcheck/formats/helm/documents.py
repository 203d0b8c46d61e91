"""Reads the objects that helm prints, each with the template that it came from."""

import re
from collections.abc import Container, Iterator
from dataclasses import dataclass
from typing import Any

from hookcheck.kubernetes.objects import dig
from hookcheck.model.source import Text
from hookcheck.syntax.data import Map
from hookcheck.syntax.yaml import load_all

_HEADER = re.compile(r"^---\n# Source: (.+)\n", re.MULTILINE)
_SEPARATOR = re.compile(r"^---", re.MULTILINE)  # Helm cuts here, whatever follows on the line.


@dataclass(frozen=True, slots=True, eq=False)
class Document:
    source: str  # Helm's name for its template, such as `shop/charts/db/templates/job.yaml`.
    text: Text
    content: Map

    @property
    def kind(self) -> str:
        return str(self.content.get("kind") or "")

    @property
    def name(self) -> str:
        return str(dig(self.content, "metadata", "name") or "")

    @property
    def namespace(self) -> str:
        """Empty for that of the release."""
        return str(dig(self.content, "metadata", "namespace") or "")

    @property
    def annotations(self) -> dict[Any, Any]:
        found = dig(self.content, "metadata", "annotations")
        return found if isinstance(found, Map) else {}


def sections(output: str, known: Container[str] | None = None) -> Iterator[tuple[str, slice]]:
    """Each template's name, and where its text is. With `known`, any other name is only a comment in a template."""
    headers = [header for header in _HEADER.finditer(output) if known is None or header[1] in known]
    ends = [*(header.start() for header in headers[1:]), len(output)]
    return ((header[1], slice(header.end(), end)) for header, end in zip(headers, ends, strict=False))


def documents_of(source: str, text: Text) -> Iterator[Document]:
    """Those in what one template gave. Raises `ParseError`."""
    cuts = [cut.span() for cut in _SEPARATOR.finditer(text)]
    for (_, start), (end, _) in zip([(0, 0), *cuts], [*cuts, (len(text), 0)], strict=True):
        part = text.cut(end - len(text[start:end].lstrip()), end)
        yield from (Document(source, part, content) for content in load_all(part) if isinstance(content, Map))


def documents_in(output: Text) -> list[Document]:
    """Those that `helm template`, `helm get hooks` or `helm get manifest` printed. Raises `ParseError`."""
    return [each for source, at in sections(output) for each in documents_of(source, output.cut(at.start, at.stop))]
