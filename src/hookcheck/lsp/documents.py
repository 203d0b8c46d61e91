"""The open files, what was last found for each, and which of all that stands now."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from hookcheck.lint.session import Outcome, Preview, Request
from hookcheck.lsp.moving import Move
from hookcheck.model.finding import Finding
from hookcheck.model.source import Hop, Span
from hookcheck.syntax.files import real

_move = lru_cache(maxsize=16)(Move)


@dataclass(slots=True, eq=False)
class Document:
    uri: str
    path: Path
    text: str
    version: int
    own: Outcome | None = None  # The latest of its own bundles.
    wide: Outcome | None = None  # The latest of all the bundles that use it. It may be older.
    preview: Preview | None = None  # Of the edits since `own`.
    is_in_large_project: bool = False
    is_slow: bool = False  # `own` took so long that a preview is worth its time.
    is_wide_newer: bool = False
    additions: tuple[Finding, ...] = ()  # What `wide` found and its own bundles, at that time, did not.
    reported: set[tuple[str, str]] = field(default_factory=set)  # The rules and messages that were found in it lately.
    is_checked: bool = False  # `own` or `preview` is of its present text.

    def accept_preview(self, preview: Preview) -> None:
        self.preview, self.is_wide_newer, self.is_checked = preview, False, True

    def accept_own(self, outcome: Outcome) -> None:
        self.own, self.preview, self.is_wide_newer, self.is_checked = outcome, None, False, True
        self.reported.update((each.rule, each.message) for each in outcome.findings)
        if outcome.is_failure:
            self.wide, self.additions = None, ()

    def accept_wide(self, outcome: Outcome) -> None:
        """`own` is of the same texts."""
        assert self.own is not None
        if outcome.is_failure:  # What is known stands.
            outcome = replace(self.own, errors=outcome.errors)
        self.additions = _without(outcome.findings, self.own.findings)
        self.wide, self.is_wide_newer = outcome, True
        self.reported = {(each.rule, each.message) for each in outcome.findings}

    def accept_whole(self, outcome: Outcome) -> None:
        """Of all the bundles that use it, in the place of both."""
        self.accept_own(outcome)
        self.accept_wide(outcome)

    @property
    def is_whole(self) -> bool:
        return self.own is not None and self.own is self.wide

    @property
    def errors(self) -> list[str]:
        return list(dict.fromkeys(error for outcome in (self.own, self.wide) if outcome for error in outcome.errors))

    def findings(self) -> Iterator[tuple[Finding, Outcome]]:
        """Until the wide lint has caught up, its additions stay, so that they do not flicker."""
        if self.wide and self.is_wide_newer:
            yield from ((finding, self.wide) for finding in self.wide.findings)
        elif self.own:
            yield from ((finding, self.wide or self.own) for finding in self.additions)
            yield from _previewed(self.own, self.preview or Preview((), Outcome()))

    def is_suppressed(self, rule: str, line: int) -> bool:
        latest = self.preview.after if self.preview else self.own or Outcome()
        return any(comment.covers(rule, Span(self.path, line)) for comment in latest.comments)


def _previewed(own: Outcome, preview: Preview) -> Iterator[tuple[Finding, Outcome]]:
    """A preview is believed only in what it changes. Whatever it missed or made up before the edit, it still does."""
    made_up = {(each.rule, each.message) for each in _without(preview.before, own.findings)}
    yield from ((finding, own) for finding in _without(own.findings, preview.before))
    yield from ((each, preview.after) for each in preview.after.findings if (each.rule, each.message) not in made_up)


class Standing(NamedTuple):
    """A finding whose places are those in the texts as they are now."""

    finding: Finding
    outcome: Outcome
    document: Document  # The one for which it was found.


class Documents:
    def __init__(self) -> None:
        self.by_uri: dict[str, Document] = {}
        self.folders: list[Path] = []

    def __iter__(self) -> Iterator[Document]:
        return iter(self.by_uri.values())

    def request_for(self, document: Document) -> Request:
        folders = [folder for folder in self.folders if document.path.is_relative_to(folder)]
        unsaved = {each.path: each.text for each in (*self, document)}
        return Request(document.path, max(folders, key=lambda folder: len(folder.parts), default=None), unsaved)


class View:
    """What stands at one moment. It goes by real paths, as a file may be open under another name than lint's."""

    def __init__(self, documents: Documents) -> None:
        self.real = lru_cache(maxsize=None)(real)
        self.open = {self.real(each.path): each for each in documents}
        self.standing = [each for document in documents for each in self._standing(document)]

    def text(self, path: Path, outcome: Outcome) -> str | None:
        """The one that a standing finding of `outcome` points into."""
        target = self.real(path)
        return self.open[target].text if target in self.open else outcome.texts.get(target)

    def is_unchanged(self, path: Path, outcome: Outcome) -> bool:
        return self.text(path, outcome) == outcome.texts.get(self.real(path))

    def _standing(self, document: Document) -> Iterator[Standing]:
        for finding, outcome in document.findings():
            if not (span := self._moved(finding.span, outcome)):
                continue
            home = self.open.get(self.real(span.path))
            if home and home is not document and home.is_whole:
                continue  # It has all that is found in it, and this may be older.
            if home and not self.is_unchanged(span.path, outcome):
                is_superseded = home is not document and (finding.rule, finding.message) in home.reported
                if is_superseded or home.is_suppressed(finding.rule, span.line):
                    continue
            hops = (Hop(place, hop.message) for hop in finding.via if (place := self._moved(hop.span, outcome)))
            yield Standing(replace(finding, span=span, via=tuple(hops)), outcome, document)

    def _moved(self, span: Span, outcome: Outcome) -> Span | None:
        old, new = outcome.texts.get(self.real(span.path)), self.text(span.path, outcome)
        return span if old is None or new is None or old == new else _move(old, new).span(span)


def _without(findings: tuple[Finding, ...], others: tuple[Finding, ...]) -> tuple[Finding, ...]:
    known = {(each.span, each.rule, each.message, each.severity) for each in others}
    return tuple(each for each in findings if (each.span, each.rule, each.message, each.severity) not in known)
