"""Findings as the protocol's diagnostics."""

import os
from collections import defaultdict
from functools import lru_cache
from pathlib import Path

from lsprotocol.types import Diagnostic, DiagnosticRelatedInformation, DiagnosticSeverity, Location, Range

from hookcheck.lint.session import Outcome
from hookcheck.lsp.documents import Document, Standing, View
from hookcheck.lsp.positions import Positions
from hookcheck.model.finding import Severity
from hookcheck.model.source import Span
from hookcheck.report.escaping import printable_lines

SOURCE = "hookcheck"
_SEVERITIES = {
    Severity.ERROR: DiagnosticSeverity.Error,
    Severity.WARNING: DiagnosticSeverity.Warning,
    Severity.NOTE: DiagnosticSeverity.Information,
}
positions_in = lru_cache(maxsize=64)(Positions)


class Diagnostics:
    """Each comes with the findings that it shows."""

    def __init__(self, view: View, encoding: str) -> None:
        self.view, self.encoding = view, encoding
        self.by_uri: dict[str, list[tuple[Diagnostic, list[Standing]]]] = defaultdict(list)
        self._uris: dict[Path, str] = {path: document.uri for path, document in view.open.items()}
        self._added: set[object] = set()
        leads: dict[tuple[Document, Span], list[Standing]] = defaultdict(list)
        # Where two lints say the same, that of the file itself is the one whose fixes are up to date.
        for each in sorted(view.standing, key=lambda each: self._home(each) is not each.document):
            if self._home(each) is None and (lead := self._lead(each)):
                leads[each.document, lead].append(each)
            if view.text(each.finding.span.path, each.outcome) is not None:
                self._add(self.uri(each.finding.span.path), self._own(each), [each])
        for (document, span), found in leads.items():
            self._add(document.uri, self._pointer(self._range(span, document.text), found, document), found)
        for document in view.open.values():
            top = self._range(Span(document.path), document.text)
            for error in document.errors:
                message = printable_lines(f"This file was not fully checked: {error}")
                self._add(document.uri, Diagnostic(top, message, DiagnosticSeverity.Error, source=SOURCE), [])

    def uri(self, path: Path) -> str:
        return self._uris.setdefault(self.view.real(path), path.as_uri())

    def _add(self, uri: str, diagnostic: Diagnostic, found: list[Standing]) -> None:
        start = diagnostic.range.start
        if (key := (uri, start.line, start.character, diagnostic.code, diagnostic.message)) not in self._added:
            self._added.add(key)
            self.by_uri[uri].append((diagnostic, found))

    def _home(self, each: Standing) -> Document | None:
        return self.view.open.get(self.view.real(each.finding.span.path))

    def _lead(self, each: Standing) -> Span | None:
        """The place in the open file from which a finding elsewhere shows. One in no text has nowhere else to be."""
        path = each.document.path
        hops = [hop.span for hop in each.finding.via if self.view.real(hop.span.path) == self.view.real(path)]
        if hops:
            return hops[-1]
        return Span(path) if self.view.text(each.finding.span.path, each.outcome) is None else None

    def _own(self, each: Standing) -> Diagnostic:
        finding = each.finding
        return Diagnostic(
            self._location(finding.span, each.outcome).range,
            printable_lines(f"{finding.message}\n{finding.remedy}".strip()),
            _SEVERITIES[finding.severity],
            finding.rule,
            source=SOURCE,
            related_information=[
                self._related(hop.span, hop.message, each.outcome)
                for hop in finding.via
                if self.view.text(hop.span.path, each.outcome) is not None
            ]
            or None,
        )

    def _pointer(self, place: Range, found: list[Standing], document: Document) -> Diagnostic:
        found.sort(key=lambda each: _SEVERITIES[each.finding.severity])
        gravest = found[0].finding
        name = Path(os.path.relpath(gravest.span.path, document.path.parent)).as_posix()
        more = f" (and {len(found) - 1} more from here)" if len(found) > 1 else ""
        return Diagnostic(
            place,
            printable_lines(f"{name}:{gravest.span.line}: {gravest.message}{more}"),
            _SEVERITIES[gravest.severity],
            gravest.rule,
            source=SOURCE,
            related_information=[
                self._related(each.finding.span, each.finding.message, each.outcome) for each in found
            ],
        )

    def _related(self, span: Span, message: str, outcome: Outcome) -> DiagnosticRelatedInformation:
        return DiagnosticRelatedInformation(self._location(span, outcome), printable_lines(message))

    def _location(self, span: Span, outcome: Outcome) -> Location:
        return Location(self.uri(span.path), self._range(span, self.view.text(span.path, outcome) or ""))

    def _range(self, span: Span, text: str) -> Range:
        return positions_in(text, self.encoding).range(span)
