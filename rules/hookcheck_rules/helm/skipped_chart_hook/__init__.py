from collections.abc import Iterator

from hookcheck.api import Inspection, Problem, is_known, nearest
from hookcheck.formats.helm.hooks import EVENTS, HOOK, unknown_events
from hookcheck_rules.helm.releases import annotation_span, documents, respelt, title

_OF_HELM_2 = {
    "crd-install": "Move the definition to the chart's `crds/` directory.",
    "test-failure": "Use `test`, with a command that succeeds.",
}


def inspect(inspection: Inspection) -> Iterator[Problem]:
    for document, release in documents(inspection):
        for word in filter(is_known, unknown_events(document)):
            if word == "crd-install" and document.name in release.definitions:
                continue  # A chart that serves Helm 2 as well has it in both places.
            close = nearest(word, EVENTS)
            remedy = _OF_HELM_2.get(word) or (f"Write `{close}`." if close else "")
            if word in _OF_HELM_2:
                fault = f"only Helm 2 has the hook `{word}`"
            else:
                fault = f"Helm knows no hook `{word}`" if word else f"`{HOOK}` has an empty entry"
            message = f"{fault}, so {title(document)} is never created"
            span = annotation_span(document, HOOK)
            fixes = () if word in _OF_HELM_2 else respelt(document, HOOK, word, close)
            yield Problem("skipped-chart-hook", message, span, release.values.via, remedy, fixes=fixes)
