"""Where a node's request may go, and by which way."""

import base64
import errno
import ipaddress
import re
import socket
import struct
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit

from hookcheck.drivers.images import mirrors

_PORTS = {"http": 80, "https": 443}
# From rtnetlink(7).
_RTM_NEWROUTE, _RTM_GETROUTE, _NLM_F_REQUEST, _RTA_DST, _RTN_UNICAST = 24, 26, 1, 1, 1


class RefusedError(Exception):
    """The message is shown to the node."""


@dataclass(frozen=True, slots=True)
class Routes:
    mirror: str  # Stands in for Debian's public mirror. It may hold a login.
    mirror_proxy: str | None = None
    proxies: Mapping[str, str] = field(default_factory=dict)  # By scheme.
    unproxied: tuple[str, ...] = ()
    mirror_only: bool = False

    @classmethod
    def of_this_machine(cls, environ: Mapping[str, str], *, mirror_only: bool) -> "Routes":
        def setting(name: str) -> str:
            return environ.get(name) or environ.get(name.upper(), "")

        named = {scheme: url for scheme in ("http", "https") if (url := setting(f"{scheme}_proxy"))}
        proxies = {scheme: url if "://" in url else f"http://{url}" for scheme, url in named.items()}
        unproxied = tuple(setting("no_proxy").replace(",", " ").split())
        mirror = mirrors.with_apt_login(mirrors.debian_mirror(environ))
        home = urlsplit(mirror)
        general = cls(mirror, None, proxies, unproxied).proxy_for(home.scheme, home.hostname or "", home.port)
        return cls(mirror, mirrors.apt_proxy(mirror, general), proxies, unproxied, mirror_only)

    def on_mirror(self, url: str) -> str | None:
        """The same file on this machine's mirror, without the login."""
        if not url.startswith(f"{mirrors.PUBLIC_DEBIAN}/"):
            return None
        path = url.removeprefix(mirrors.PUBLIC_DEBIAN)
        # The login must open nothing else on that server.
        if not re.fullmatch(r"(/+\w[\w.+~:-]*)*/?", unquote(path), re.ASCII):
            raise RefusedError("that is not a file of the package mirror")
        return mirrors.without_credentials(self.mirror).rstrip("/") + path

    def proxy_for(self, scheme: str, host: str, port: int | None = None) -> str | None:
        direct = any(_exempts(entry, host, port or _PORTS.get(scheme)) for entry in self.unproxied)
        return None if direct else self.proxies.get(scheme)

    def addresses(self, host: str, *, proxied: bool) -> list[str]:
        """The caller connects to these, not to the name, which could resolve differently a second time."""
        if self.mirror_only:
            raise RefusedError("only the package mirror can be reached")
        try:
            found = [str(entry[4][0]) for entry in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]
        except socket.gaierror:
            if not proxied:
                raise
            found = []  # Behind some proxies, only the proxy can resolve names.
        if any(map(is_local, found)):
            raise RefusedError(f"{host} is this machine or on its link, which a node may not reach")
        return found


def _exempts(entry: str, host: str, port: int | None) -> bool:
    """An entry of `no_proxy` is `*`, a domain, an address or a network. A domain or an address may have a port."""
    if with_port := re.fullmatch(r"(\[.*\]|[^:]*):(\d{1,5})", entry):
        if int(with_port[2]) != port:
            return False
        entry = with_port[1]
    try:
        return ipaddress.ip_address(host) in ipaddress.ip_network(entry.strip("[]"), strict=False)
    except ValueError:
        return entry == "*" or f".{host}".lower().endswith(f".{entry.lstrip('*.').lower()}")


def is_local(text: str) -> bool:
    """Link-local addresses count, as clouds serve a machine's credentials there."""
    address = ipaddress.ip_address(text)
    address = getattr(address, "ipv4_mapped", None) or address
    if address.is_loopback or address.is_link_local or address.is_unspecified or address.is_multicast:
        return True
    if str(address) in ("fd00:ec2::254", "fd20:ce::254", "100.100.100.200", "168.63.129.16"):  # Other such services.
        return True
    try:
        with socket.socket(socket.AF_INET if address.version == 4 else socket.AF_INET6) as probe:
            probe.bind((str(address), 0))
    except OSError:
        return False
    return _is_routed_here(address)  # With `ip_nonlocal_bind`, any address can be bound.


def _is_routed_here(address: ipaddress.IPv4Address | ipaddress.IPv6Address) -> bool:
    """Asks the kernel, as `ip route get` does. If it cannot be asked, the address counts as this machine's."""
    family = socket.AF_INET if address.version == 4 else socket.AF_INET6
    route = struct.pack("=BB10x", family, address.max_prefixlen)
    route += struct.pack("=HH", 4 + len(address.packed), _RTA_DST) + address.packed
    try:
        with socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, socket.NETLINK_ROUTE) as kernel:
            kernel.send(struct.pack("=IHH8x", 16 + len(route), _RTM_GETROUTE, _NLM_F_REQUEST) + route)
            answer = kernel.recv(4096)
    except OSError:
        return True
    kind, route_type = struct.unpack_from("=4xH10x7xB", answer)
    if kind == _RTM_NEWROUTE:
        return bool(route_type != _RTN_UNICAST)
    # Behind a proxy, there may be no route to it at all.
    return -struct.unpack_from("=16xi", answer)[0] not in (errno.ENETUNREACH, errno.EHOSTUNREACH)


def login(url: str, header: str) -> dict[str, str]:
    parts = urlsplit(url)
    if not parts.username:
        return {}
    secret = f"{unquote(parts.username)}:{unquote(parts.password or '')}"
    return {header: f"Basic {base64.b64encode(secret.encode()).decode()}"}
