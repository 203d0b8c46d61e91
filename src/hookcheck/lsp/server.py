"""The messages of the Language Server Protocol, and what each sets off."""

import sys
from contextlib import suppress
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from lsprotocol import types
from pygls.exceptions import PyglsError
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from hookcheck.lint.session import UNUSED_SUPPRESSION, Session, SessionOptions
from hookcheck.lsp import completion
from hookcheck.lsp.actions import FIX_ALL, WRITE_REASON, Actions
from hookcheck.lsp.diagnostics import SOURCE, Diagnostics, positions_in
from hookcheck.lsp.documents import Document, Documents, View
from hookcheck.lsp.hover import hover
from hookcheck.lsp.protocol import Protocol
from hookcheck.lsp.scheduler import Scheduler
from hookcheck.lsp.worker import private_output
from hookcheck.model.errors import HookcheckError
from hookcheck.report.escaping import printable_lines
from hookcheck.syntax.files import normal


def serve(options: SessionOptions) -> int:
    """Until the editor ends it. The protocol asks for the exit code 1 if that came without a shutdown."""
    # A key passes between threads several times, and would wait for the one that lints each time.
    sys.setswitchinterval(0.0002)
    server = Server(Session(options))
    try:
        server.start_io(sys.stdin.buffer, private_output())
    finally:
        server.scheduler.stop()
    return 0 if server.is_shut_down else 1


class Server(LanguageServer):
    def __init__(self, session: Session) -> None:
        # The protocol's lines are not Python's, by which pygls would apply a change to a range.
        super().__init__(SOURCE, version("hookcheck"), types.TextDocumentSyncKind.Full, protocol_cls=Protocol)
        self.session, self.documents = session, Documents()
        self.scheduler = Scheduler(self.documents, session, self._checked)
        self.is_shut_down = False
        self._published: dict[str, list[types.Diagnostic]] = {}
        self._told: set[str] = set()
        kinds = types.CodeActionOptions([types.CodeActionKind.QuickFix, FIX_ALL])
        handlers: list[tuple[str, Any, object]] = [
            (types.INITIALIZE, self._read_folders, None),
            (types.SHUTDOWN, self._shut_down, None),
            (types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS, self._change_folders, None),
            (types.WORKSPACE_DID_CHANGE_WATCHED_FILES, lambda _: self.scheduler.look_at_disk(), None),
            (types.WORKSPACE_DID_CHANGE_CONFIGURATION, lambda _: None, None),
            (types.TEXT_DOCUMENT_DID_OPEN, self._open, None),
            (types.TEXT_DOCUMENT_DID_CHANGE, self._change, None),
            (types.TEXT_DOCUMENT_DID_SAVE, lambda _: self.scheduler.look_at_disk(), None),
            (types.TEXT_DOCUMENT_DID_CLOSE, self._close, None),
            (types.TEXT_DOCUMENT_HOVER, self._hover, None),
            (types.TEXT_DOCUMENT_COMPLETION, self._complete, types.CompletionOptions(completion.TRIGGERS)),
            (types.TEXT_DOCUMENT_CODE_ACTION, self._actions, kinds),
        ]
        for method, handler, options in handlers:
            self.feature(method, options)(partial(handler))  # pygls marks a handler, and a method takes no mark.
        self.command(WRITE_REASON)(lambda *place: self._move_cursor(*place))

    @property
    def _encoding(self) -> str:
        return types.PositionEncodingKind(self.workspace.position_encoding).value

    def _shown(self) -> Diagnostics:
        return Diagnostics(View(self.documents), self._encoding)

    def _read_folders(self, _: object) -> None:
        uris = [folder.uri for folder in self.workspace.folders.values()]
        self.documents.folders = list(filter(None, map(_path_of, uris or [self.workspace.root_uri or ""])))

    def _change_folders(self, params: object) -> None:
        self._read_folders(params)
        self.scheduler.recheck()

    def _shut_down(self, _: object) -> None:
        self.is_shut_down = True
        self.scheduler.stop()

    def _open(self, params: types.DidOpenTextDocumentParams) -> None:
        item = params.text_document
        if path := _path_of(item.uri):
            document = self.documents.by_uri[item.uri] = Document(item.uri, path, item.text, item.version)
            self.scheduler.changed(path, document)

    def _change(self, params: types.DidChangeTextDocumentParams) -> None:
        if document := self.documents.by_uri.get(params.text_document.uri):
            for change in params.content_changes:
                if isinstance(change, types.TextDocumentContentChangePartial):  # Some send it unasked.
                    document.text = positions_in(document.text, self._encoding).replaced(change.range, change.text)
                else:
                    document.text = change.text
            document.version, document.is_checked = params.text_document.version, False
            self.scheduler.changed(document.path, document)
        # pygls keeps a future for every notification that it has handled, which would be one for each key.
        futures = self.protocol._request_futures
        for name in [name for name, future in futures.items() if future.done()]:
            del futures[name]

    def _close(self, params: types.DidCloseTextDocumentParams) -> None:
        if document := self.documents.by_uri.pop(params.text_document.uri, None):
            self.scheduler.changed(document.path)
            self._publish()

    def _checked(self, document: Document, is_answer: bool) -> None:
        try:
            self._publish(document if is_answer else None)
        except Exception as error:  # Or the files that wait would not be linted.
            self.report_server_error(error, PyglsError)
        if document.is_wide_newer:
            message = f"Checked {document.uri}, version {document.version}, with every bundle that uses it."
            self.window_log_message(types.LogMessageParams(types.MessageType.Log, message))

    def _publish(self, checked: Document | None = None) -> None:
        """Sends what has changed. A document that was just `checked` gets its answer even if that is the same."""
        shown = self._shown().by_uri
        uris = {*shown, *self._published, *([checked.uri] if checked else [])}
        # Clearing comes first: an editor may spell a file's URI in its own way, and still take ours for the same file.
        for uri in sorted(uris, key=lambda uri: bool(shown.get(uri))):
            diagnostics = [diagnostic for diagnostic, _ in shown.get(uri, ())]
            document = self.documents.by_uri.get(uri)
            if document and document is not checked and self.scheduler.is_due(document):
                continue  # Its own answer follows.
            if diagnostics != self._published.get(uri, []) or (checked and document is checked):
                number = document.version if document else None
                self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, diagnostics, number))
            self._published[uri] = diagnostics
        self._published = {uri: diagnostics for uri, diagnostics in self._published.items() if diagnostics}
        errors = {error for document in self.documents for error in document.errors}
        for error in sorted(errors - self._told):
            message = printable_lines(f"hookcheck: {error}")
            self.window_show_message(types.ShowMessageParams(types.MessageType.Error, message))
        self._told = errors

    def _hover(self, params: types.HoverParams) -> types.Hover | None:
        with suppress(HookcheckError):  # The findings say so.
            if document := self.documents.by_uri.get(params.text_document.uri):
                return hover(document, params.position, self._shown(), self.session.plugins.rules)
        return None

    def _complete(self, params: types.CompletionParams) -> list[types.CompletionItem]:
        with suppress(HookcheckError):
            if document := self.documents.by_uri.get(params.text_document.uri):
                request = self.documents.request_for(document)
                return completion.complete(request, params.position, self.session, self._encoding)
        return []

    async def _actions(self, params: types.CodeActionParams) -> list[types.CodeAction]:
        if not (document := self.documents.by_uri.get(params.text_document.uri)):
            return []
        asked_about, context = document.text, params.context
        await self.scheduler.checked(document)
        actions = Actions(self._shown(), self.client_capabilities)
        found = actions.at(document, params.range) if _wants(types.CodeActionKind.QuickFix, context) else []
        # It takes a lint or two, so it is left out where an editor asks by itself, at each move of the cursor.
        is_unasked = not context.only and context.trigger_kind == types.CodeActionTriggerKind.Automatic
        if _wants(FIX_ALL, context) and not is_unasked and (fixable := actions.safely_fixable(document)):
            unused = {each.span.line for each in fixable if each.rule == UNUSED_SUPPRESSION}
            with suppress(HookcheckError):
                work = partial(self.session.fixed, self.documents.request_for(document), unused)
                found += actions.fix_all(document, await self.scheduler.run_next(work))
        return found if document.text == asked_about else []

    def _move_cursor(self, uri: str, line: int, character: int) -> None:
        place = types.Position(line, character)
        self.window_show_document(types.ShowDocumentParams(uri, take_focus=True, selection=types.Range(place, place)))


def _wants(kind: str, context: types.CodeActionContext) -> bool:
    return not context.only or any(kind == each or kind.startswith(each + ".") for each in context.only)


def _path_of(uri: str) -> Path | None:
    """None for what is no file, such as an untitled buffer or the other side of a diff."""
    path = to_fs_path(uri.replace(";", "%3B"))  # pygls would drop what follows it.
    return normal(Path(path)) if path and "\0" not in path else None
