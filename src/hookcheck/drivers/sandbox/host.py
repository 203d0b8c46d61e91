"""What a sandbox needs of this machine, and what to do where it is missing."""

import os
import platform
import re
import sys
from dataclasses import dataclass
from pathlib import Path

from hookcheck.drivers.host_packages import install_advice
from hookcheck.drivers.process import find_program
from hookcheck.drivers.sandbox.cgroups import Cgroups, find_cgroups
from hookcheck.drivers.sandbox.ids import IdRange
from hookcheck.model.errors import RuntimeUnavailableError

NEEDS_PRIVILEGES = "Run as root on a Linux machine or virtual machine. A container must be started with --privileged."
_PROGRAMS = ("nsenter", "unshare", "setpriv", "tar")
_ROOTLESS_PROGRAMS = ("newuidmap", "newgidmap")
# Switches that keep user namespaces from ordinary users, and the value that allows them.
_ROOTLESS_SYSCTLS = {"unprivileged_userns_clone": "1", "apparmor_restrict_unprivileged_userns": "0"}
NAMESPACES = ("user", "mnt", "pid", "net", "uts", "ipc", "cgroup")
_ARCHITECTURES = ("x86_64", "aarch64")  # The watcher reads kernel structures as these two lay them out.
_OLDEST_KERNEL = (5, 14)  # For cgroup.kill. Overlays in a user namespace came in 5.11.
_BOUNDED_DISK_KERNEL = (6, 6)  # From here on, a tmpfs holds the attributes that an overlay needs.


@dataclass(frozen=True, slots=True)
class SandboxHost:
    ids: IdRange
    cgroups: Cgroups
    bounds_disk: bool


def inspect_host(proc: Path = Path("/proc"), etc: Path = Path("/etc")) -> SandboxHost:
    require_linux()
    require_programs()
    require_namespaces(proc)
    return SandboxHost(choose_ids(proc, etc), find_cgroups(proc), _kernel() >= _BOUNDED_DISK_KERNEL)


def choose_ids(proc: Path, etc: Path) -> IdRange:
    return IdRange.subordinate(etc) if os.geteuid() else IdRange.choose((proc / "self/uid_map").read_text())


def require_programs() -> None:
    programs = _PROGRAMS + _ROOTLESS_PROGRAMS if os.geteuid() else _PROGRAMS
    if missing := [program for program in programs if not find_program(program)]:
        raise RuntimeUnavailableError(
            f"A sandbox node needs {', '.join(missing)}, which this machine lacks.", install_advice(missing)
        )


def _kernel() -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", platform.release())[:2]))


def require_linux() -> None:
    if platform.system() != "Linux":
        raise RuntimeUnavailableError(
            f"A sandbox node needs Linux namespaces, and this is {platform.system() or sys.platform}.",
            "Run in a Linux virtual machine or in CI. `hookcheck lint` works here.",
        )
    if platform.machine() not in _ARCHITECTURES:
        raise RuntimeUnavailableError(
            f"A sandbox node needs x86-64 or arm64, and this machine is {platform.machine()}.",
            "Run on such a machine, or in CI. `hookcheck lint` works here.",
        )
    if _kernel() < _OLDEST_KERNEL:
        raise RuntimeUnavailableError(
            f"A sandbox node needs Linux 5.14 or later, and this is {platform.release()}.",
            "Boot a newer kernel, or run in a virtual machine that has one.",
        )


def require_namespaces(proc: Path) -> None:
    for kind in NAMESPACES:
        if not os.path.lexists(proc / "self/ns" / kind):
            raise RuntimeUnavailableError(
                f"This kernel was built without {kind} namespaces.", "Boot your distribution's standard kernel."
            )
        limit = proc / f"sys/user/max_{kind}_namespaces"
        if limit.exists() and int(limit.read_text()) == 0:
            raise RuntimeUnavailableError(
                f"This machine has {kind} namespaces switched off.",
                f"Run: sudo sysctl user.max_{kind}_namespaces=15000",
            )
    for name, allowing in _ROOTLESS_SYSCTLS.items():
        switch = proc / "sys/kernel" / name
        if os.geteuid() and switch.exists() and switch.read_text().strip() != allowing:
            raise RuntimeUnavailableError(
                "This machine keeps user namespaces from ordinary users.",
                f'Run as root, with sudo env "PATH=$PATH" COMMAND, or allow them: sudo sysctl kernel.{name}={allowing}',
            )
