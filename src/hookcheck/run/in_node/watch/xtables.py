"""iptables-legacy and ipset announce nothing. They are read whenever their programs start or end, and after a step."""

from __future__ import annotations

import ctypes
import socket
import struct
from contextlib import suppress
from pathlib import Path

from . import inotify, netlink
from .filter_calls import REAL_PROGRAMS
from .log import Log

_PROGRAMS = ("xtables-legacy-multi", "xtables-multi", "ipset")
_TABLES = ("filter", "nat", "mangle", "raw", "security")
# The socket's family and level, the list of tables in use, and where an entry has its length and its counters.
_FAMILIES = {
    "iptables": (socket.AF_INET, socket.IPPROTO_IP, "/proc/net/ip_tables_names", 90, 96),
    "ip6tables": (socket.AF_INET6, socket.IPPROTO_IPV6, "/proc/net/ip6_tables_names", 142, 152),
}
_GET_INFO, _GET_ENTRIES = 64, 65
_INFO = struct.Struct("32sI40xII")
_ENTRIES = struct.Struct("32sI4x")
_ACCEPT = struct.pack("i4x", -2)
_LIST_SETS, _DUMP, _ENDS = 6 << 8 | 7, 0x301, (2, 3)


class Xtables:
    def __init__(self, log: Log) -> None:
        self._log = log
        self._inotify = inotify.Inotify()
        for program in _PROGRAMS:
            for directory in ("/sbin", "/usr/sbin", REAL_PROGRAMS):
                self._inotify.watch(f"{directory}/{program}", inotify.OPEN | inotify.CLOSE_NOWRITE)
        self._libc = ctypes.CDLL(None, use_errno=True)
        self._legacy_has_run = False
        self._known = self._contents()

    def fileno(self) -> int:
        return self._inotify.fd

    def read(self) -> None:
        self._legacy_has_run |= any("xtables" in path for _, path in list(self._inotify.events()))
        before, self._known = self._known, self._contents()
        for name in sorted(before.keys() | self._known.keys()):
            if before.get(name, b"") != self._known.get(name, b""):
                self._log.add("change", "firewall", name)

    def _contents(self) -> dict[str, bytes]:
        found = {"an IP set": _sets()}
        for program, (family, level, listing, length_at, counters_at) in _FAMILIES.items():
            for table in self._tables(listing):
                with suppress(OSError), socket.socket(family, socket.SOCK_RAW, socket.IPPROTO_RAW) as kernel:
                    rules = self._rules(kernel.fileno(), level, table, length_at, counters_at)
                    found[f"the {program}-legacy table {table}"] = rules
        return found

    def _tables(self, listing: str) -> tuple[str, ...]:
        """Asking for a table creates it, so all are tried only where a user namespace hides the list."""
        try:
            return tuple(Path(listing).read_text(encoding="ascii").split())
        except OSError:
            return _TABLES if self._legacy_has_run else ()

    def _rules(self, fd: int, level: int, table: str, length_at: int, counters_at: int) -> bytes:
        """Without counters. Nothing for a table that only accepts, as listing one creates it like that."""
        _, hooks, count, size = _INFO.unpack(self._ask(fd, level, _GET_INFO, _INFO.pack(table.encode(), 0, 0, 0)))
        data = self._ask(fd, level, _GET_ENTRIES, _ENTRIES.pack(table.encode(), size) + bytes(size))
        entries, offset = [], _ENTRIES.size
        for _ in range(count):
            entry = data[offset : offset + struct.unpack_from("H", data, offset + length_at)[0]]
            entries.append(entry[: length_at + 2] + entry[counters_at + 16 :])
            offset += len(entry)
        is_blank = count == bin(hooks).count("1") + 1 and all(entry.endswith(_ACCEPT) for entry in entries[:-1])
        return b"" if is_blank else b"".join(entries)

    def _ask(self, fd: int, level: int, option: int, question: bytes) -> bytes:
        """Python's own getsockopt cannot send a question."""
        buffer, size = ctypes.create_string_buffer(question, len(question)), ctypes.c_uint(len(question))
        if self._libc.getsockopt(fd, level, option, buffer, ctypes.byref(size)):
            raise OSError(ctypes.get_errno(), "getsockopt")
        return buffer.raw


def _sets() -> bytes:
    request = struct.pack("B3xHHB3x", socket.AF_INET, 5, 1, 6)  # Its one attribute is the protocol's version.
    listed = b""
    with suppress(OSError), socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, netlink.NETFILTER) as kernel:
        kernel.send(netlink.HEADER.pack(netlink.HEADER.size + len(request), _LIST_SETS, _DUMP, 0, 0) + request)
        while True:
            for kind, _, payload in netlink.messages(kernel.recv(2**17)):
                if kind in _ENDS:
                    return listed
                listed += payload
    return listed
