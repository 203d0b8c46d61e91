"""Code actions: a finding's fixes, and a comment that suppresses it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from lsprotocol import types

from hookcheck.lint.policy.new_comment import suppression_for
from hookcheck.lint.session import Outcome
from hookcheck.lsp.diagnostics import Diagnostics, positions_in
from hookcheck.lsp.documents import Document, Standing
from hookcheck.lsp.positions import as_linted, touches
from hookcheck.model import limits
from hookcheck.model.finding import Finding
from hookcheck.model.fix import Edit
from hookcheck.model.source import FileText
from hookcheck.report.escaping import printable_lines
from hookcheck.syntax.data import ParseError
from hookcheck.syntax.decoding import decode_as_saved
from hookcheck.syntax.files import Files

FIX_ALL = f"{types.CodeActionKind.SourceFixAll.value}.hookcheck"
WRITE_REASON = "hookcheck.writeReason"
_QUICK_FIX = types.CodeActionKind.QuickFix


class Actions:
    def __init__(self, shown: Diagnostics, capabilities: types.ClientCapabilities) -> None:
        self._shown, self._view = shown, shown.view
        edits = capabilities.workspace and capabilities.workspace.workspace_edit
        self._has_versions = bool(edits and edits.document_changes)
        showing = capabilities.window and capabilities.window.show_document
        self._moves_cursor = bool(showing and showing.support)

    def at(self, document: Document, place: types.Range) -> list[types.CodeAction]:
        """Safe fixes come first, and suppressions last."""
        fixes: list[types.CodeAction] = []
        suppressions: dict[object, types.CodeAction] = {}
        for diagnostic, found in self._shown.by_uri[document.uri]:
            # Editors ask about the cursor, which may be anywhere on the line.
            if not touches(diagnostic.range, place) and diagnostic.range.start.line != place.start.line:
                continue
            for each in found:
                fixes += self._fixes(each, diagnostic)
                if (edit := self._comment(each)) and edit not in suppressions:
                    suppressions[edit] = self._suppression(each, edit, diagnostic, document)
        return [*sorted(fixes, key=lambda action: not action.is_preferred), *suppressions.values()]

    def safely_fixable(self, document: Document) -> list[Finding]:
        return [
            each.finding
            for each in self._view.standing
            if each.document is document
            and self._view.real(each.finding.span.path) == self._view.real(document.path)
            and self._view.is_unchanged(document.path, each.outcome)
            and any(fix.is_safe for fix in each.finding.fixes)
        ]

    def fix_all(self, document: Document, fixed: str) -> Iterator[types.CodeAction]:
        if edits := positions_in(document.text, self._shown.encoding).changes_to(fixed):
            yield types.CodeAction("Apply all safe fixes", FIX_ALL, edit=self._workspace_edit({document.path: edits}))

    def _fixes(self, each: Standing, diagnostic: types.Diagnostic) -> Iterator[types.CodeAction]:
        best = next((fix for fix in each.finding.fixes if fix.is_safe), None)
        for fix in each.finding.fixes:
            paths = {each.finding.span.path, *(edit.start.path for edit in fix.edits)}
            if all(self._is_as_linted(path, each.outcome) for path in paths):
                title = printable_lines(fix.title if fix.is_safe else f"{fix.title} (unsafe)")
                edit = self._edit(fix.edits, each.outcome)
                yield types.CodeAction(title, _QUICK_FIX, [diagnostic], is_preferred=fix is best, edit=edit)

    def _comment(self, each: Standing) -> Edit | None:
        rule, span = each.finding.rule, each.finding.span
        text = self._view.text(span.path, each.outcome)
        is_open = self._view.real(span.path) in self._view.open
        if (
            text is None
            or rule.endswith("-suppression")
            or not (is_open or self._is_as_linted(span.path, each.outcome))
        ):
            return None
        return suppression_for(rule, span, FileText(as_linted(text), span.path))

    def _suppression(
        self, each: Standing, edit: Edit, diagnostic: types.Diagnostic, document: Document
    ) -> types.CodeAction:
        path, line = edit.start.path, edit.start.line
        where = "" if self._view.real(path) == self._view.real(document.path) else f" in {path.name}:{line}"
        title = printable_lines(f"Suppress {each.finding.rule}{where} with a reason")
        cursor = [self._shown.uri(path), line - 1, len(edit.text) - 1]
        command = types.Command("Write the reason", WRITE_REASON, arguments=cursor) if self._moves_cursor else None
        return types.CodeAction(title, _QUICK_FIX, [diagnostic], edit=self._edit([edit], each.outcome), command=command)

    def _is_as_linted(self, path: Path, outcome: Outcome) -> bool:
        target = self._view.real(path)
        if target in self._view.open:
            return self._view.is_unchanged(path, outcome)
        try:
            return decode_as_saved(Files([target.parent]).head(target, limits.FILE_BYTES)) == outcome.texts.get(target)
        except ParseError:
            return False

    def _edit(self, edits: Iterable[Edit], outcome: Outcome) -> types.WorkspaceEdit:
        by_file: dict[Path, list[types.TextEdit]] = defaultdict(list)
        for edit in edits:
            positions = positions_in(self._view.text(edit.start.path, outcome) or "", self._shown.encoding)
            by_file[edit.start.path].append(positions.edit(edit))
        return self._workspace_edit(by_file)

    def _workspace_edit(self, by_file: dict[Path, list[types.TextEdit]]) -> types.WorkspaceEdit:
        """With its version, an editor refuses an edit to a text that has changed since."""
        if not self._has_versions:
            return types.WorkspaceEdit(changes={self._shown.uri(path): edits for path, edits in by_file.items()})
        changes = []
        for path, edits in by_file.items():
            document = self._view.open.get(self._view.real(path))
            name = types.OptionalVersionedTextDocumentIdentifier(
                self._shown.uri(path), document.version if document else None
            )
            changes.append(types.TextDocumentEdit(name, edits))
        return types.WorkspaceEdit(document_changes=changes)
