"""What helm has rendered of a bundle."""

from collections.abc import Iterator, Sequence

from hookcheck.api import Fix, Inspection, Map, Span, replace_word, show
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


def respelt(document: Document, key: str, word: str, meant: str | None) -> tuple[Fix, ...]:
    """Helm reads the entries of an annotation in any letter case, so `word` is in lower case."""
    value = document.annotations.get(key)
    written = next((each.strip() for each in str(value).split(",") if each.strip().lower() == word), word)
    return replace_word(value, written, meant)


def title(document: Document) -> str:
    return show(f"the {document.kind} `{document.name}`")
