"""Chooses the fixes to apply. Each step leaves fewer findings and no new one, so the work ends."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from hookcheck.lint.engine import lint
from hookcheck.lint.fixes.drafts import Draft, Fault, Lints, under_real_name
from hookcheck.lint.options import LintOptions
from hookcheck.lint.policy.selection import Selection
from hookcheck.model.finding import Finding
from hookcheck.model.fix import Edit, Fix
from hookcheck.model.report import Report
from hookcheck.plugins import Plugins
from hookcheck.project import Project
from hookcheck.syntax.data import ParseError
from hookcheck.syntax.decoding import text_of
from hookcheck.syntax.saving import check_rewritable

_MOST_FOLLOW_UPS = 10  # A fix may bring out a fault that has a fix of its own, and so on.


@dataclass(frozen=True, slots=True)
class Mending:
    """Nothing is written yet. Files go by their real paths."""

    report: Report  # Of the project with the fixes, without other linters.
    originals: dict[Path, bytes] = field(default_factory=dict)
    contents: dict[Path, bytes] = field(default_factory=dict)
    fixed: Counter[Path] = field(default_factory=Counter)  # How many findings, by the first file that each one edits.
    left_out: tuple[str, ...] = ()  # A sentence for each fix that would do harm.
    unwritable: dict[Path, str] = field(default_factory=dict)  # With the reason.


class _Offer(NamedTuple):
    finding: Finding
    fix: Fix

    @property
    def key(self) -> tuple[str, str]:
        return self.finding.fingerprint, self.fix.title


class _HarmError(Exception):
    """Its text ends a sentence that starts with a fix."""


def mend(
    paths: Sequence[Path],
    project: Project,
    plugins: Plugins,
    options: LintOptions,
    *,
    unsafe: bool = False,
    is_to_write: bool = True,
    only_rule: str | None = None,
) -> Mending:
    """Other linters read the disk, so they have no say here."""
    linters = tuple(name for name in options.linters if name not in project.programs)
    selection = Selection(replace(options, linters=linters), plugins.rules, plugins.programs)
    baseline = None if options.writes_baseline else options.baseline
    whole = replace(options, select=(), ignore=(), linters=(), baseline=baseline, writes_baseline=False)
    chosen = replace(whole, select=tuple(filter(selection.includes, plugins.rules)), ignore=options.ignore)
    lint_with = partial(lint, paths, plugins=plugins)
    if not chosen.select:
        return Mending(lint_with(project, options=whole))
    if selection.left_out:
        lints = Lints(partial(lint_with, options=chosen), partial(lint_with, options=whole))
    else:
        lints = Lints(partial(lint_with, options=whole), None)

    def is_wanted(offer: _Offer) -> bool:
        return (offer.fix.is_safe or unsafe) and only_rule in (None, offer.finding.rule)

    return _Mender(Draft(project, lints, {}), is_wanted, is_to_write).mend()


def mend_unsaved(project: Project, lint_with: Callable[[Project], Report]) -> Mending:
    """The safe fixes, for an editor, which has a lint of its own."""
    return _Mender(Draft(project, Lints(lint_with, None), {}), lambda offer: offer.fix.is_safe, False).mend()


class _Mender:
    def __init__(self, draft: Draft, is_wanted: Callable[[_Offer], bool], is_to_write: bool) -> None:
        self._draft, self._is_wanted, self._is_to_write = draft, is_wanted, is_to_write
        self._originals: dict[Path, bytes] = {}
        self._unwritable: dict[Path, str] = {}
        self._fixed: Counter[Path] = Counter()
        self._refused: dict[tuple[str, str], str] = {}

    def mend(self) -> Mending:
        # What was refused may be harmless after later fixes, and a second `--fix` must find nothing to do.
        while self._round() and self._refused:
            self._refused.clear()
        contents = {path: new for path, new in self._draft.contents.items() if new != self._originals[path]}
        left_out = tuple(self._refused.values())
        return Mending(self._draft.report, self._originals, contents, self._fixed, left_out, self._unwritable)

    def _round(self) -> bool:
        """Tries all fixes at once, and halves a batch that does harm. Returns whether any was applied."""
        start, size = self._draft, None
        while offers := self._offers(self._draft, self._draft.report.findings)[:size]:
            try:
                self._draft = self._tried(offers)
            except _HarmError as harm:
                if len(offers) == 1:
                    self._refuse(offers[0], str(harm))
                size = max(len(offers) // 2, 1)
            else:
                self._fixed.update(under_real_name(offer.fix.edits[0]).start.path for offer in offers)
                size = size and size * 2
        return self._draft is not start

    def _tried(self, offers: list[_Offer]) -> Draft:
        """The draft with these fixes, and with those of the faults that they bring out."""
        before = draft = self._draft
        fixed = [offer.finding for offer in offers]
        for _ in range(_MOST_FOLLOW_UPS + 1):
            try:
                draft = draft.edited((edit for offer in offers for edit in offer.fix.edits), self._originals)
            except ValueError as error:
                raise _HarmError(f"does not fit the file: {error}") from None
            _check_still_read(before.whole_report, draft.whole_report)
            if not (added := list(draft.added_since(before, fixed))):
                if len(draft.whole_report.findings) < len(before.whole_report.findings):
                    return draft
                break
            offers = self._offers(draft, (each for each in draft.report.findings if draft.fault(each) in added))
            if not offers:
                break
        raise _HarmError(self._harm(added, fixed))

    def _harm(self, added: list[Fault], fixed: list[Finding]) -> str:
        old = set(map(self._draft.fault, fixed))
        if new := next((fault for fault in added if fault not in old), None):
            cause = f"would add a finding of `{new.rule}` in {self._draft.project.display(new.path)}: {new.message}"
            return f"{cause}. Make the change by hand, and mend that too"
        return "would not mend the finding"

    def _refuse(self, offer: _Offer, harm: str) -> None:
        span = offer.finding.span
        finding = f"`{offer.finding.rule}` at {self._draft.project.display(span.path)}:{span.line}"
        self._refused[offer.key] = f'Left out the fix "{offer.fix.title}" for {finding}, which {harm}.'

    def _offers(self, draft: Draft, findings: Iterable[Finding]) -> list[_Offer]:
        """The best fix of each finding. One that overlaps an earlier one waits."""
        offers: list[_Offer] = []
        taken: dict[Path, set[Edit]] = {}
        for finding in findings:
            own = filter(self._is_wanted, (_Offer(finding, fix) for fix in finding.fixes))
            offer = next((each for each in own if each.key not in self._refused and self._may_edit(each, draft)), None)
            edits = list(map(under_real_name, offer.fix.edits)) if offer else []
            if offer and not any(_clash(edit, other) for edit in edits for other in taken.get(edit.start.path, ())):
                offers.append(offer)
                for edit in edits:
                    taken.setdefault(edit.start.path, set()).add(edit)
        return offers

    def _may_edit(self, offer: _Offer, draft: Draft) -> bool:
        for edit in offer.fix.edits:
            path = under_real_name(edit).start.path
            if path not in self._originals and path not in self._unwritable:
                self._read(edit.start.path, path, draft.project)
            if path in self._unwritable:
                return False
        return True

    def _read(self, name: Path, path: Path, project: Project) -> None:
        """`Files` reads nothing outside the project, and nothing that Ansible Vault has encrypted."""
        try:
            linted, content = project.files.text(name), project.files.content(name)
            if self._is_to_write:
                check_rewritable(path)
        except ParseError as error:
            self._unwritable[path] = error.message
        except OSError as error:
            self._unwritable[path] = error.strerror or str(error)
        else:
            if text_of(content, name) == linted:
                self._originals[path] = content
            else:
                self._unwritable[path] = "it has changed since it was read"


def _clash(one: Edit, other: Edit) -> bool:
    """Edits that only touch clash too, as their order would matter."""
    return one != other and one.start <= other.end and other.start <= one.end


def _check_still_read(before: Report, after: Report) -> None:
    """Findings also go away when lint fails, or no longer knows a file for what it is."""
    if len(after.failures) > len(before.failures):
        raise _HarmError("would make lint fail")
    if len(after.bundles) < len(before.bundles):
        raise _HarmError("would hide a bundle from lint")
