"""Advice on installing programs, in the words of this machine's distribution. No advised command removes a package."""

import platform
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

_PODMAN_ITSELF = ("podman", "netavark", "aardvark-dns")
PODMAN = (*_PODMAN_ITSELF, "runc", "iptables")
PODMAN_HELPERS = ("/usr/lib/podman", "/usr/libexec/podman", "/usr/local/lib/podman", "/usr/local/libexec/podman")
# Docker's containerd.io has a runc of its own, and conflicts with the distribution's.
_CONTAINERD_IO = Path("/var/lib/dpkg/info/containerd.io.list")
# Their Podman is older than 4, or absent, and they have no netavark.
_BEFORE_PODMAN_4 = frozenset({"buster", "bullseye", "bionic", "focal", "jammy"})


@dataclass(frozen=True, slots=True)
class Distribution:
    command: str | None  # It stops at a conflict, and does not solve it by removing a package.
    packages: Mapping[str, str]  # By program. One that is not here is not in the release's own repositories.

    @property
    def has_podman(self) -> bool:
        """Whether it packages a Podman that can hold a cluster. If not, advise Docker."""
        return all(program in self.packages for program in _PODMAN_ITSELF)

    def without(self, *programs: str) -> "Distribution":
        return replace(self, packages={name: each for name, each in self.packages.items() if name not in programs})


_USUAL = {name: name for name in (*PODMAN, "crun", "docker", "git", "shellcheck", "tar")}
_USUAL |= dict.fromkeys(("nsenter", "unshare", "setpriv"), "util-linux") | {"nvim": "neovim"}


def _packages(id_maps: str, **others: str) -> dict[str, str]:
    return {**_USUAL, "newuidmap": id_maps, "newgidmap": id_maps, **others}


_DEBIAN = Distribution(
    "sudo apt-get install --no-remove",
    _packages("uidmap", docker="docker.io", mmdebstrap="mmdebstrap", ssh="openssh-client"),
)
_FEDORA = Distribution(
    "sudo dnf install",
    _packages(
        "shadow-utils", docker="moby-engine", mmdebstrap="mmdebstrap", shellcheck="ShellCheck", ssh="openssh-clients"
    ),
)
_RHEL = _FEDORA.without("docker", "mmdebstrap", "nvim", "shellcheck")
_SUSE = Distribution(
    "sudo zypper install --no-force-resolution", _packages("shadow", shellcheck="ShellCheck", ssh="openssh-clients")
)
_UNKNOWN = Distribution(None, {})
_BY_ID = {
    "debian": _DEBIAN,
    "ubuntu": _DEBIAN,
    "fedora": _FEDORA,
    **dict.fromkeys(("rhel", "centos", "ol"), _RHEL),
    "amzn": Distribution(_RHEL.command, {**_RHEL.packages, "docker": "docker"}).without(*_PODMAN_ITSELF),
    # Asked whether to remove a package that conflicts, pacman's own answer is no.
    "arch": Distribution("sudo pacman -S --needed --noconfirm", _packages("shadow", ssh="openssh")),
    "opensuse": _SUSE,
    **dict.fromkeys(("sles", "suse"), _SUSE.without("nvim", "shellcheck")),
    "alpine": Distribution(
        "sudo apk add",
        _packages(
            "shadow-subids",
            nsenter="util-linux-misc",
            unshare="util-linux-misc",
            setpriv="setpriv",
            ssh="openssh-client",
        ),
    ),
}


def os_release() -> Mapping[str, str]:
    try:
        return platform.freedesktop_os_release()
    except (OSError, UnicodeError):
        return {}


def distribution() -> Distribution:
    release = os_release()
    names = [release.get("ID", ""), *release.get("ID_LIKE", "").split()]
    if "opensuse" in names:  # Leap says that it is like suse first.
        return _SUSE
    found = next((_BY_ID[name] for name in names if name in _BY_ID), _UNKNOWN)
    # A derivative has a code name of its own, and gives its base's too.
    if _BEFORE_PODMAN_4 & {release.get(f"{kind}_CODENAME") for kind in ("UBUNTU", "DEBIAN", "VERSION")}:
        return found.without(*_PODMAN_ITSELF)
    if found is _RHEL and release.get("VERSION_ID", "").partition(".")[0] not in ("8", "9"):
        return found.without("runc")  # From 10 on, it has only crun.
    return found


def install_advice(missing: Iterable[str]) -> str:
    """Sentences that say how to get the programs in `missing`. A command comes last, to be copied."""
    known, programs, sentences = distribution(), list(dict.fromkeys(missing)), []
    if "runc" in programs and _CONTAINERD_IO.exists():
        programs.remove("runc")
        sentences.append("Docker's containerd.io package provides runc: install that package again.")
    if unpackaged := ", ".join(program for program in programs if program not in known.packages):
        where = "from upstream or an extra repository" if known.command else "with this system's package manager"
        sentences.append(f"Install {unpackaged} {where}.")
    if packages := sorted({known.packages[program] for program in programs if program in known.packages}):
        sentences.append(f"Run: {known.command} {' '.join(packages)}")
    return " ".join(sentences)
