"""What the kernel announces about addresses, routes, rules, links, IPsec and nftables."""

from __future__ import annotations

import errno
import socket
import struct
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from .log import Log

ROUTE, XFRM, NETFILTER = 0, 6, 12
HEADER = struct.Struct("IHHII")
_SOL_NETLINK, _ADD_MEMBERSHIP = 270, 1
_LINKS, _ADDRESSES, _ROUTES, _RULES, _NEXT_HOPS = (16, 17), (20, 21), (24, 25), (32, 33), (104, 105)
_AUTOMATIC_ROUTES = (1, 2, 9, 16)  # From a redirect, the kernel, a router advertisement or DHCP.
_PERMANENT = 0x80
_LINK_NAME, _LINK_EVENT, _NEW_FEATURES = 3, 44, struct.pack("I", 2)
_NEW_GENERATION = 15


class Announcements:
    """`describe` is given a message's type, sender and payload. It says what has changed, if anything has."""

    def __init__(
        self,
        log: Log,
        resource: str,
        protocol: int,
        groups: tuple[int, ...],
        describe: Callable[[int, int, bytes], str],
    ) -> None:
        self._log, self._resource, self._describe = log, resource, describe
        self._socket = socket.socket(socket.AF_NETLINK, socket.SOCK_RAW | socket.SOCK_NONBLOCK, protocol)
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2**22)
        self._socket.bind((0, 0))
        for group in groups:
            try:
                self._socket.setsockopt(_SOL_NETLINK, _ADD_MEMBERSHIP, group)
            except OSError as error:
                if error.errno != errno.EINVAL:  # An older kernel lacks the group, and what it announces.
                    raise

    def fileno(self) -> int:
        return self._socket.fileno()

    def read(self) -> None:
        while True:
            try:
                data = self._socket.recv(2**17)
            except BlockingIOError:
                return
            except OSError as error:
                if error.errno != errno.ENOBUFS:
                    raise
                self._log.add("change", self._resource, f"more {self._resource} settings than can be listed")
                continue
            for kind, sender, payload in messages(data):
                if name := self._describe(kind, sender, payload):
                    self._log.add("change", self._resource, name)


def listen(log: Log) -> Iterator[Announcements]:
    for subject in (
        ("network", ROUTE, (1, 5, 7, 8, 9, 11, 19, 32), _routing),
        ("network", XFRM, (3, 4), lambda *message: "IPsec state"),
        ("firewall", NETFILTER, (7,), _nftables),
    ):
        try:
            yield Announcements(log, *subject)
        except OSError as error:
            if error.errno != errno.EPROTONOSUPPORT:  # What the kernel lacks, no hook can change.
                raise


def messages(data: bytes) -> Iterator[tuple[int, int, bytes]]:
    offset = 0
    while offset + HEADER.size <= len(data):
        length, kind, _, _, sender = HEADER.unpack_from(data, offset)
        yield kind, sender, data[offset + HEADER.size : offset + length]
        offset += max(HEADER.size, (length + 3) & ~3)


def _attributes(data: bytes) -> dict[int, bytes]:
    found, offset = {}, 0
    while offset + 4 <= len(data):
        length, kind = struct.unpack_from("HH", data, offset)
        found[kind & 0x3FFF] = data[offset + 4 : offset + length]
        offset += max(4, (length + 3) & ~3)
    return found


def _routing(kind: int, sender: int, payload: bytes) -> str:
    """Leaves out what the kernel does by itself, as when a sysctl switches IPv6 off or forwarding on."""
    family = payload[0]
    if kind in _LINKS:
        link = _attributes(payload[16:])
        is_side_effect = family != socket.AF_UNSPEC or link.get(_LINK_EVENT) == _NEW_FEATURES
        return "" if is_side_effect else f"the link {_string(link.get(_LINK_NAME, b''))}"
    if kind in _ADDRESSES:
        address = _prefix(family, _attributes(payload[8:]).get(1), payload[1])
        # The sysctl is read later than the message was sent, so it must not excuse an address that was added.
        is_switched_off = kind == _ADDRESSES[1] and _lacks_ipv6(payload)
        is_automatic = family == socket.AF_INET6 and (
            address.startswith(("::1/", "fe80:")) or not payload[2] & _PERMANENT or is_switched_off
        )
        return "" if is_automatic else f"the address {address}"
    if kind in _ROUTES:
        if not sender and (payload[5] in _AUTOMATIC_ROUTES or (family == socket.AF_INET6 and kind == _ROUTES[1])):
            return ""
        return f"the route to {_prefix(family, _attributes(payload[12:]).get(1), payload[1])}"
    return "a routing rule" if kind in _RULES else "a next hop" if kind in _NEXT_HOPS else ""


def _lacks_ipv6(address_message: bytes) -> bool:
    with suppress(OSError):
        link = socket.if_indextoname(struct.unpack_from("I", address_message, 4)[0])
        return Path(f"/proc/sys/net/ipv6/conf/{link}/disable_ipv6").read_bytes().strip() != b"0"
    return False


def _nftables(kind: int, sender: int, payload: bytes) -> str:
    operation = kind & 0xFF
    if operation == _NEW_GENERATION:
        return ""
    table = _string(_attributes(payload[4:]).get(1, b""))
    return f"the packet filter's table {table}"


def _prefix(family: int, address: bytes | None, length: int) -> str:
    if not address or family not in (socket.AF_INET, socket.AF_INET6):
        return "default"
    return f"{socket.inet_ntop(family, address)}/{length}"


def _string(value: bytes) -> str:
    return value.rstrip(b"\0").decode(errors="replace")
