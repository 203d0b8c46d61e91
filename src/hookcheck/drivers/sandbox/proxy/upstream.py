"""Speaks to this machine's own proxy, over TLS if its address starts with `https://`."""

import http.client
import select
import socket
import ssl
from contextlib import suppress
from urllib.parse import urlsplit

from hookcheck.drivers.sandbox.keeper.relay import splice
from hookcheck.drivers.sandbox.proxy.routes import login

_HEAD_BYTES = 2**16
_BLOCK_BYTES = 2**16  # More than a TLS record, so a read leaves nothing decrypted behind.


def connect(proxy: str, timeout: float) -> http.client.HTTPConnection:
    via = urlsplit(proxy)
    kind = http.client.HTTPSConnection if via.scheme == "https" else http.client.HTTPConnection
    connection = kind(via.hostname or "", via.port or kind.default_port, timeout=timeout)
    connection.connect()
    return connection


def open_tunnel(sock: socket.socket, host: str, port: int, proxy: str) -> None:
    """`http.client` would ask for the tunnel before it starts TLS, and so show the login."""
    authority = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
    headers = {"Host": authority, **login(proxy, "Proxy-Authorization")}
    lines = [f"CONNECT {authority} HTTP/1.1", *(f"{name}: {value}" for name, value in headers.items()), "", ""]
    sock.sendall("\r\n".join(lines).encode("ascii"))
    head = b""
    while not head.endswith((b"\r\n\r\n", b"\n\n")):
        if len(head) > _HEAD_BYTES or not (byte := sock.recv(1)):  # What follows belongs to the tunnel.
            raise ConnectionError("the proxy gave no answer")
        head += byte
    if not head.partition(b" ")[2].startswith(b"2"):
        raise ConnectionRefusedError("the proxy refused the tunnel")


def relay(node: socket.socket, far: socket.socket) -> None:
    if isinstance(far, ssl.SSLSocket):
        with suppress(OSError):
            _relay_over_tls(node, far)
    else:
        splice(node, far)


def _relay_over_tls(node: socket.socket, far: ssl.SSLSocket) -> None:
    """In one thread, as two may not share a TLS connection. It cannot be half closed, so the far end ends it."""
    far.setblocking(False)
    outgoing, is_node_sending = b"", True
    while True:
        waiting = select.poll()
        waiting.register(far, select.POLLIN | (select.POLLOUT if outgoing else 0))
        waiting.register(node, select.POLLIN if is_node_sending and not outgoing else 0)
        events = dict(waiting.poll(0 if far.pending() else None))
        if events.get(node.fileno(), 0) & select.POLLIN:
            outgoing = node.recv(_BLOCK_BYTES)
            is_node_sending = bool(outgoing)
        elif node.fileno() in events:  # It has hung up.
            return
        with suppress(ssl.SSLWantReadError, ssl.SSLWantWriteError):
            outgoing = outgoing[far.send(outgoing) :] if outgoing else b""
        with suppress(ssl.SSLWantReadError, ssl.SSLWantWriteError):
            if not (incoming := far.recv(_BLOCK_BYTES)):
                return
            node.sendall(incoming)
