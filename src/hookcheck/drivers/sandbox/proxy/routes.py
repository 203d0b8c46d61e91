"""Where a node's request may go, and by which way."""

import base64
import ipaddress
import re
import socket
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit

from hookcheck.drivers.images import mirrors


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
        general = cls(mirror, None, proxies, unproxied).proxy_for(home.scheme, home.hostname or "")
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

    def proxy_for(self, scheme: str, host: str) -> str | None:
        direct = any(name == "*" or f".{host}".endswith(f".{name.lstrip('*.')}") for name in self.unproxied)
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
            probe.bind((str(address), 0))  # Only an address of this machine can be bound.
    except OSError:
        return False
    return True


def login(url: str, header: str) -> dict[str, str]:
    parts = urlsplit(url)
    if not parts.username:
        return {}
    secret = f"{unquote(parts.username)}:{unquote(parts.password or '')}"
    return {header: f"Basic {base64.b64encode(secret.encode()).decode()}"}
