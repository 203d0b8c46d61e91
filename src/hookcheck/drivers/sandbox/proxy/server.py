"""Serves a node's HTTP requests and CONNECT tunnels on a Unix socket, one request to a connection."""

import http.client
import os
import shutil
import socket
import socketserver
import tempfile
import threading
import urllib.error
import urllib.request
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from hookcheck.drivers.sandbox.proxy import upstream
from hookcheck.drivers.sandbox.proxy.routes import RefusedError, Routes, login

_TIMEOUT = 120
_LINE_BYTES = 8192
_HOP_BY_HOP = {"connection", "keep-alive", "proxy-connection", "proxy-authorization", "transfer-encoding", "upgrade"}
_FOR_THE_MIRROR = ("Range", "If-Range", "If-Modified-Since", "User-Agent")


@contextmanager
def serving(routes: Routes) -> Iterator[Path]:
    """Gives the socket's path. It is a descriptor's, so that even a killed run leaves no file."""
    with ExitStack() as stack:
        with tempfile.TemporaryDirectory() as private:
            server = stack.enter_context(_Server(f"{private}/socket", _Handler))
            held = os.open(f"{private}/socket", os.O_PATH)
        stack.callback(os.close, held)
        server.routes = routes
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        stack.callback(server.shutdown)
        yield Path(f"/proc/{os.getpid()}/fd/{held}")


class _Server(socketserver.ThreadingUnixStreamServer):
    daemon_threads = True
    request_queue_size = 128
    routes: Routes


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    rbufsize = 0  # What follows a CONNECT request belongs to the tunnel.
    _answered = False

    def handle(self) -> None:
        with suppress(OSError):
            self.handle_one_request()

    def log_message(self, *_: Any) -> None:
        pass

    def _serve(self) -> None:
        try:
            if self.command == "CONNECT":
                self._tunnel()
            elif self.command in ("GET", "HEAD") and (url := self.server.routes.on_mirror(self.path)):
                self._fetch_from_mirror(url)
            else:
                self._forward()
        except RefusedError as error:
            self.send_error(HTTPStatus.FORBIDDEN, "Refused by hookcheck", str(error))
        except (OSError, ValueError, http.client.HTTPException) as error:
            if not self._answered:  # Only the kind of error is told: its text can quote a login.
                cause = getattr(error, "reason", error)
                self.send_error(HTTPStatus.BAD_GATEWAY, f"hookcheck could not reach it ({type(cause).__name__})")

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_OPTIONS = do_CONNECT = _serve

    def _fetch_from_mirror(self, url: str) -> None:
        routes = self.server.routes
        headers = {name: self.headers[name] for name in _FOR_THE_MIRROR if name in self.headers}
        request = urllib.request.Request(url, headers=headers, method=self.command)
        for name, value in login(routes.mirror, "Authorization").items():
            request.add_unredirected_header(name, value)
        proxies = dict.fromkeys(("http", "https"), routes.mirror_proxy) if routes.mirror_proxy else {}
        try:
            response = urllib.request.build_opener(urllib.request.ProxyHandler(proxies)).open(request, timeout=_TIMEOUT)
        except urllib.error.HTTPError as error:
            response = error
        with response:
            self._answer(response, hidden={"set-cookie"})

    def _forward(self) -> None:
        target = urlsplit(self.path)
        if target.scheme != "http" or not target.hostname:
            raise RefusedError("a request needs an absolute http:// address")
        codings = [each.strip().lower() for each in self.headers.get_all("Transfer-Encoding", ())]
        if codings and (codings != ["chunked"] or "Content-Length" in self.headers):
            raise RefusedError("a body needs either a Content-Length or the transfer coding `chunked` alone")
        proxy = self.server.routes.proxy_for("http", target.hostname, target.port)
        headers = {name.title(): value for name, value in self.headers.items() if name.lower() not in _HOP_BY_HOP}
        headers |= {"Host": target.netloc.rpartition("@")[2], **login(proxy or "", "Proxy-Authorization")}
        path = target._replace(scheme="", netloc="").geturl() or "/"
        with closing(self._connect(target.hostname, target.port or 80, proxy)) as connection:
            body = self._chunks() if codings else None  # Without a length, it is sent on in chunks.
            if "Content-Length" in headers:
                body = self._body(int(headers["Content-Length"]))
            connection.request(self.command, f"http://{headers['Host']}{path}" if proxy else path, body, headers)
            with connection.getresponse() as response:
                self._answer(response, hidden=set())

    def _tunnel(self) -> None:
        target = urlsplit(f"//{self.path}")
        host, port = target.hostname or "", target.port or 443
        proxy = self.server.routes.proxy_for("https", host, port)
        with closing(self._connect(host, port, proxy)) as connection:
            if proxy:
                upstream.open_tunnel(connection.sock, host, port, proxy)
            connection.sock.settimeout(None)
            self._answered = True
            self.wfile.write(b"HTTP/1.1 200 Connection established\r\n\r\n")
            upstream.relay(self.connection, connection.sock)

    def _connect(self, host: str, port: int, proxy: str | None) -> http.client.HTTPConnection:
        addresses = self.server.routes.addresses(host, proxied=bool(proxy))
        if proxy:
            return upstream.connect(proxy, _TIMEOUT)
        connection = http.client.HTTPConnection(host, port)
        for address in addresses[:-1]:
            with suppress(OSError):
                connection.sock = socket.create_connection((address, port), _TIMEOUT)
                return connection
        connection.sock = socket.create_connection((addresses[-1], port), _TIMEOUT)
        return connection

    def _chunks(self) -> Iterator[bytes]:
        """Extensions and trailers are dropped. Raises `ValueError` if a chunk is malformed or cut short."""
        while size := int(self.rfile.readline(_LINE_BYTES).partition(b";")[0], 16):
            yield from self._body(size)
            if size < 0 or self.rfile.readline(_LINE_BYTES) != b"\r\n":
                raise ValueError("a chunk does not end where its size says")
        while self.rfile.readline(_LINE_BYTES).strip():
            pass

    def _body(self, left: int) -> Iterator[bytes]:
        while left > 0 and (chunk := self.rfile.read(min(left, 65536))):
            left -= len(chunk)
            yield chunk

    def _answer(self, response: http.client.HTTPResponse, hidden: set[str]) -> None:
        self._answered = True
        self.send_response_only(response.status, response.reason)
        for name, value in response.headers.items():
            if name.lower() not in _HOP_BY_HOP | hidden:
                self.send_header(name, value)
        self.send_header("Connection", "close")
        self.end_headers()
        shutil.copyfileobj(response, self.wfile)
