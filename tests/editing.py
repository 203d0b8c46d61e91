"""An editor that talks to a language server in this process."""

import os
import threading
from contextlib import contextmanager

from benchmarks.lsp_client import Client

from hookcheck.lint.session import Session, SessionOptions
from hookcheck.lsp.server import Server

ROLE = {
    "roles/web/defaults/main.yml": "unit: nginx\n",
    "roles/web/tasks/main.yml": "- ansible.builtin.service:\n    name: '{{ unit }}'\n    state: restarted\n",
}


class Editor(Client):
    def __init__(self, to_server, from_server):
        super().__init__(to_server, from_server)
        self.patience = 120
        self.texts = {}

    def open(self, path, text=None):
        self.texts[path] = path.read_bytes().decode() if text is None else text
        super().open(path, self.texts[path])

    def change(self, path, text):
        self.texts[path] = text
        super().change(path, text)

    def opened(self, path, text=None):
        self.open(path, text)
        return self.answer(path)

    def changed(self, path, text):
        self.change(path, text)
        return self.answer(path)

    def wait_for(self, path, *expected):
        """Until the file has findings of just these rules."""
        while rules(self.diagnostics.get(path.as_uri(), [])) != list(expected):
            self.until(lambda _: True)
        return self.diagnostics.get(path.as_uri(), [])

    def ask(self, method, path, line, character, **more):
        place = {"line": line, "character": character}
        return self.request(f"textDocument/{method}", textDocument={"uri": path.as_uri()}, position=place, **more)

    def actions(self, path, line, **context):
        place = {"line": line, "character": 0}
        return self.request(
            "textDocument/codeAction",
            textDocument={"uri": path.as_uri()},
            range={"start": place, "end": place},
            context={"diagnostics": [], **context},
        )

    def published(self, path):
        sent = (each["params"] for each in self.received if each.get("method") == "textDocument/publishDiagnostics")
        return [each for each in sent if each["uri"] == path.as_uri()]

    def told(self):
        return [each["params"]["message"] for each in self.received if each.get("method") == "window/showMessage"]


@contextmanager
def editing(*folders, capabilities=None, session=None):
    (server_input, to_server), (from_server, server_output) = (
        (os.fdopen(reading, "rb"), os.fdopen(writing, "wb")) for reading, writing in (os.pipe(), os.pipe())
    )
    server = Server(session or Session(SessionOptions()))
    thread = threading.Thread(target=server.start_io, args=(server_input, server_output), daemon=True)
    thread.start()
    editor = Editor(to_server, from_server)
    with server_input, to_server:
        editor.start(*folders, capabilities=capabilities)
        try:
            yield editor
        finally:
            editor.stop()
            thread.join()


def rules(diagnostics):
    return sorted(each.get("code", "") for each in diagnostics)


def corners(place):
    return tuple(place[end][unit] for end in ("start", "end") for unit in ("line", "character"))


def applied(text, edits):
    """As an editor that counts in UTF-16 would."""
    lines = [line.encode("utf-16-le") for line in (*text.splitlines(keepends=True), "")]

    def offset(place):
        return sum(map(len, lines[: place["line"]])) + 2 * place["character"]

    whole = b"".join(lines)
    for edit in sorted(edits, key=lambda each: corners(each["range"]), reverse=True):
        start, end = offset(edit["range"]["start"]), offset(edit["range"]["end"])
        whole = whole[:start] + edit["newText"].encode("utf-16-le") + whole[end:]
    return whole.decode("utf-16-le")
