"""What helm has rendered of a bundle."""

from collections.abc import Iterator, Sequence

from hookcheck.api import Inspection, Map, Span, show
from hookcheck.formats.helm.documents import Document
from hookcheck.formats.helm.release import RenderedRelease


def releases(inspection: Inspection) -> Sequence[RenderedRelease]:
    """One for each set of values. There is none without `--with helm`."""
    return getattr(inspection.bundle.details, "rendered", ())


def documents(inspection: Inspection) -> Iterator[tuple[Document, RenderedRelease]]:
    return ((document, release) for release in releases(inspection) for document in release.documents)


def annotation_span(document: Document, key: str) -> Span:
    annotations = document.annotations
    return annotations.value_span(key) if isinstance(annotations, Map) else document.content.span


def title(document: Document) -> str:
    return show(f"the {document.kind} `{document.name}`")
