"""An editor's side of the Language Server Protocol, as plain JSON. The tests use it too."""

import json
import threading
from collections.abc import Callable
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import IO, Any

from benchmarks.timing import BenchmarkError

Message = dict[str, Any]
_PUBLISH = "textDocument/publishDiagnostics"
_PATIENCE_SECONDS = 600


class Client:
    def __init__(self, to_server: IO[bytes], from_server: IO[bytes]) -> None:
        self._output = to_server
        self._inbox: SimpleQueue[Message | None] = SimpleQueue()
        self._requests = 0
        self.patience: float = _PATIENCE_SECONDS
        self.received: list[Message] = []
        self.diagnostics: dict[str, list[Message]] = {}  # The latest, by URI.
        self.versions: dict[Path, int] = {}
        threading.Thread(target=self._read, args=(from_server,), daemon=True).start()

    def start(self, *folders: Path, capabilities: Message | None = None) -> Message:
        named = [{"uri": folder.as_uri(), "name": folder.name} for folder in folders]
        result: Message = self.request(
            "initialize", processId=None, rootUri=None, capabilities=capabilities or {}, workspaceFolders=named
        )
        self.notify("initialized")
        return result

    def stop(self) -> None:
        self.request("shutdown")
        self.notify("exit")

    def open(self, path: Path, text: str) -> None:
        self.versions[path] = 1
        item = {"uri": path.as_uri(), "languageId": "yaml", "version": 1, "text": text}
        self.notify("textDocument/didOpen", textDocument=item)

    def change(self, path: Path, text: str) -> None:
        self.versions[path] += 1
        name = {"uri": path.as_uri(), "version": self.versions[path]}
        self.notify("textDocument/didChange", textDocument=name, contentChanges=[{"text": text}])

    def close(self, path: Path) -> None:
        self.notify("textDocument/didClose", textDocument={"uri": path.as_uri()})

    def answer(self, path: Path) -> list[Message]:
        """The next diagnostics of the latest text."""
        wanted = {"uri": path.as_uri(), "version": self.versions[path]}
        self.until(lambda message: message.get("method") == _PUBLISH and wanted.items() <= message["params"].items())
        return self.diagnostics[path.as_uri()]

    def final_answer(self, path: Path) -> list[Message]:
        """The diagnostics after the next lint of all the bundles that use it."""
        start = f"Checked {path.as_uri()}, version {self.versions[path]},"
        self.until(lambda each: each.get("method") == "window/logMessage" and start in each["params"]["message"])
        return self.diagnostics[path.as_uri()]

    def notify(self, method: str, **params: object) -> None:
        self._send({"method": method, "params": params})

    def request(self, method: str, **params: object) -> Any:
        self._requests += 1
        self._send({"id": self._requests, "method": method, "params": params or None})
        response = self.until(lambda message: message.get("id") == self._requests and "method" not in message)
        if "error" in response:
            raise BenchmarkError(f"{method} failed: {response['error']}")
        return response["result"]

    def until(self, is_awaited: Callable[[Message], bool]) -> Message:
        while True:
            try:
                message = self._inbox.get(timeout=self.patience)
            except Empty:
                raise BenchmarkError(f"The server is silent. It last sent {self.received[-3:]}.") from None
            if message is None:
                raise BenchmarkError("The server has ended, or has sent what is no message.")
            self.received.append(message)
            if message.get("method") == _PUBLISH:
                self.diagnostics[message["params"]["uri"]] = message["params"]["diagnostics"]
            if is_awaited(message):
                return message

    def _send(self, message: Message) -> None:
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self._output.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self._output.flush()

    def _read(self, stream: IO[bytes]) -> None:
        with stream:
            while (header := stream.readline()).startswith(b"Content-Length: "):
                while stream.readline().strip():
                    pass
                self._inbox.put(json.loads(stream.read(int(header.split()[1]))))
        self._inbox.put(None)
