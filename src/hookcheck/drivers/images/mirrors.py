"""Where this machine gets its Debian and Python packages."""

import configparser
import re
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, urlsplit

from hookcheck.drivers.process import execute, find_program, system_env

PUBLIC_DEBIAN = "http://deb.debian.org/debian"
PUBLIC_INDEX = "https://pypi.org/simple"
_APT_TRANSPORT = re.compile(r"Acquire::(https?::|Check-|Retries|ForceIPv)", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class PythonIndex:
    url: str
    certificates: str | None = None


def without_credentials(text: str) -> str:
    return re.sub(r"(?<=://)[^/\s]*@", "", text)


def debian_mirror(environ: Mapping[str, str]) -> str:
    if chosen := environ.get("HOOKCHECK_DEBIAN_MIRROR"):
        return chosen
    known = _ask_apt("apt-get", "indextargets", "--format", "$(REPO_URI)", "Origin: Debian", "Label: Debian")
    # A mirror+file: address names a list of mirrors, which means nothing in another root.
    return next((uri for uri in known if uri.startswith(("http://", "https://"))), PUBLIC_DEBIAN)


def apt_transport_settings() -> str:
    """The part of this machine's apt configuration that says how to reach a mirror."""
    settings = [line for line in _ask_apt("apt-config", "dump") if _APT_TRANSPORT.match(line)]
    logins = ['Dir::Etc::netrc "/etc/apt/auth.conf";', 'Dir::Etc::netrcparts "/etc/apt/auth.conf.d";']
    return "\n".join([*settings, *logins, ""])


def apt_proxy(url: str, otherwise: str | None) -> str | None:
    """The proxy through which this machine's apt fetches `url`."""
    parts = urlsplit(url)
    lines = (line.partition(" ") for line in _ask_apt("apt-config", "dump"))
    settings = {key.lower(): value.strip('";') for key, _, value in lines}
    keys = (
        f"acquire::{scheme}::proxy{end}" for end in (f"::{parts.hostname}", "") for scheme in (parts.scheme, "http")
    )
    chosen = next(filter(None, map(settings.get, keys)), otherwise)
    return None if chosen == "DIRECT" else chosen


def with_apt_login(url: str, apt: Path = Path("/etc/apt")) -> str:
    """`url` with the login that apt has for it, if this user may read that."""
    parts = urlsplit(url)
    # As in apt, an entry that names no scheme is not sent in the clear.
    forms = (url, url.removeprefix("https://"))
    for file in () if parts.username else (apt / "auth.conf", *sorted(apt.glob("auth.conf.d/*.conf"))):
        with suppress(OSError, UnicodeError):
            entries = re.findall(r"machine\s+(\S+)\s+login\s+(\S+)\s+password\s+(\S+)", file.read_text())
            for machine, user, password in entries:
                if any(f"{form}/".startswith(f"{machine.rstrip('/')}/") for form in forms):
                    return url.replace("://", f"://{quote(user, safe='')}:{quote(password, safe='')}@", 1)
    return url


def python_index(environ: Mapping[str, str]) -> PythonIndex:
    """The index that pip would use. pip is not asked, as many virtual environments have none."""
    home = Path(environ.get("HOME", "/"))
    files = configparser.RawConfigParser(strict=False)
    for path in (
        "/etc/xdg/pip/pip.conf",
        "/etc/pip.conf",
        home / ".pip/pip.conf",
        Path(environ.get("XDG_CONFIG_HOME") or home / ".config") / "pip/pip.conf",
        Path(sys.prefix) / "pip.conf",
        environ.get("PIP_CONFIG_FILE", ""),
    ):
        try:
            files.read(path, encoding="utf-8")
        except (configparser.Error, UnicodeError):
            continue

    def setting(name: str) -> str | None:
        configured = files.get("install", name, fallback=None) or files.get("global", name, fallback=None)
        return environ.get(f"PIP_{name.upper().replace('-', '_')}") or configured

    return PythonIndex(setting("index-url") or environ.get("UV_DEFAULT_INDEX") or PUBLIC_INDEX, setting("cert"))


def _ask_apt(program: str, *arguments: str) -> list[str]:
    if not find_program(program):
        return []
    return execute([program, *arguments], timeout=60, env=system_env()).stdout.decode(errors="replace").splitlines()
