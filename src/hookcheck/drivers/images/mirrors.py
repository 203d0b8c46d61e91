"""Where this machine gets its Debian and Python packages."""

import configparser
import re
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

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
