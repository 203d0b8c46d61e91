"""As much of D-Bus as a monitor needs. A node's Python has no library for it."""

from __future__ import annotations

import socket
import struct
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

_ADDRESS = "/run/dbus/system_bus_socket"
_BUS = "org.freedesktop.DBus"
_NUMBERS = dict(zip("ybnqiuxtdh", "BIhHiIqQdI"))  # noqa: B905
_PATH, _INTERFACE, _MEMBER, _DESTINATION, _SIGNATURE = 1, 2, 3, 6, 8
_CALL, _RETURN, _ERROR, _SIGNAL = 1, 2, 3, 4
_OWN_INTERFACE, _MARK = "hookcheck.Watcher", "Mark"
_PATIENCE_SECONDS = 10


class Call(NamedTuple):
    path: str
    member: str
    arguments: list[Any]


class Monitor:
    """Overhears the calls to some destinations. Raises `OSError` if there is no bus, or once it has gone."""

    def __init__(self, destinations: tuple[str, ...]) -> None:
        self._unread = b""
        self.socket = _connect()
        self._speaker = _connect()  # A monitor may not send.
        matches = [f"type='method_call',destination='{destination}'" for destination in destinations]
        rules = b""
        for match in (*matches, f"type='signal',interface='{_OWN_INTERFACE}'"):
            rules = _padded(rules, 4) + _string(match)
        body = _padded(struct.pack("<I", len(rules)) + rules, 4) + bytes(4)
        self.socket.sendall(_message(_CALL, 2, f"{_BUS}.Monitoring", "BecomeMonitor", "asu", body))
        answers: list[int] = []
        while len(answers) < 2:
            answers += [kind for kind, _ in self._receive() if kind in (_RETURN, _ERROR)]
        if _ERROR in answers:
            raise ConnectionRefusedError
        self.socket.setblocking(False)

    def calls(self) -> Iterator[Call]:
        try:
            while True:
                yield from (call for kind, call in self._receive() if kind == _CALL)
        except BlockingIOError:
            return

    def calls_until_now(self) -> Iterator[Call]:
        """Also those that the bus still holds for a slow monitor. It keeps their order, so a mark comes after them."""
        with suppress(ConnectionError):  # What a bus sent before it went is still to be read.
            self._speaker.sendall(_message(_SIGNAL, 2, _OWN_INTERFACE, _MARK))
        self.socket.settimeout(_PATIENCE_SECONDS)
        is_marked = False
        while not is_marked:
            for kind, call in self._receive():
                is_marked |= kind == _SIGNAL and call.member == _MARK
                if kind == _CALL:
                    yield call
        self.socket.setblocking(False)

    def _receive(self) -> Iterator[tuple[int, Call]]:
        data = self.socket.recv(2**18)
        if not data:
            raise ConnectionResetError
        self._unread += data
        while len(self._unread) >= 16:
            order = "<" if self._unread.startswith(b"l") else ">"
            body, _, header = struct.unpack_from(f"{order}III", self._unread, 4)
            length = 16 + header + -header % 8 + body
            if len(self._unread) < length:
                return
            message, self._unread = self._unread[:length], self._unread[length:]
            reader = _Reader(message, order, 12)
            fields = dict(reader.value("a(yv)"))
            arguments = reader.value(f"({fields.get(_SIGNATURE, '')})")
            yield message[1], Call(fields.get(_PATH, ""), fields.get(_MEMBER, ""), arguments)


class _Reader:
    def __init__(self, data: bytes, order: str, offset: int) -> None:
        self._data, self._order, self._offset = data, order, offset

    def value(self, signature: str) -> Any:
        code = signature[0]
        if code in _NUMBERS:
            layout = self._order + _NUMBERS[code]
            self._align(struct.calcsize(layout))
            return struct.unpack(layout, self._take(struct.calcsize(layout)))[0]
        if code in "sog":
            return self._take(self.value("y" if code == "g" else "u") + 1)[:-1].decode(errors="replace")
        if code == "v":
            return self.value(self.value("g"))
        if code == "a":
            length = self.value("u")
            self._align(8 if signature[1] in "({xtd" else 1)
            end, items = self._offset + length, []
            while self._offset < end:
                items.append(self.value(signature[1:]))
            return items
        self._align(8)
        return [self.value(member) for member in _members(signature[1:-1])]

    def _align(self, size: int) -> None:
        self._offset += -self._offset % size

    def _take(self, size: int) -> bytes:
        self._offset += size
        return self._data[self._offset - size : self._offset]


def _members(signature: str) -> Iterator[str]:
    start = depth = 0
    for index, code in enumerate(signature):
        depth += (code in "({") - (code in ")}")
        if not depth and code != "a":
            yield signature[start : index + 1]
            start = index + 1


def _connect() -> socket.socket:
    bus = socket.socket(socket.AF_UNIX)
    bus.settimeout(_PATIENCE_SECONDS)
    bus.connect(_ADDRESS)
    bus.sendall(b"\0AUTH EXTERNAL 30\r\n")
    if not bus.recv(256).startswith(b"OK"):
        raise ConnectionRefusedError
    bus.sendall(b"BEGIN\r\n" + _message(_CALL, 1, _BUS, "Hello"))
    return bus


def _message(kind: int, serial: int, interface: str, member: str, signature: str = "", body: bytes = b"") -> bytes:
    fields = b""
    for field, code, value in (
        (_PATH, b"o", _string("/org/freedesktop/DBus")),
        (_INTERFACE, b"s", _string(interface)),
        (_MEMBER, b"s", _string(member)),
        (_DESTINATION, b"s", _string(_BUS)),
        (_SIGNATURE, b"g", bytes([len(signature)]) + signature.encode() + b"\0"),
    ):
        if kind == _CALL or field != _DESTINATION:
            fields = _padded(fields, 8) + bytes([field, 1]) + code + b"\0" + value
    return struct.pack("<cBBBIII", b"l", kind, 0, 1, len(body), serial, len(fields)) + _padded(fields, 8) + body


def _string(text: str) -> bytes:
    return struct.pack("<I", len(text)) + text.encode() + b"\0"


def _padded(data: bytes, size: int) -> bytes:
    return data + bytes(-len(data) % size)
