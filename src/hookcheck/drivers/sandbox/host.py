"""What a sandbox needs of this machine, and what to do where it is missing."""

import os
import platform
import re
import sys
from dataclasses import dataclass
from pathlib import Path

from hookcheck.drivers.process import find_program
from hookcheck.drivers.sandbox.ids import IdRange
from hookcheck.model.errors import RuntimeUnavailableError

NEEDS_PRIVILEGES = "Run as root on a Linux machine or virtual machine. A container must be started with --privileged."
_PROGRAMS = {"nsenter": "util-linux", "unshare": "util-linux", "setpriv": "util-linux", "tar": "tar"}
NAMESPACES = ("user", "mnt", "pid", "net", "uts", "ipc", "cgroup")
_OLDEST_KERNEL = (5, 14)  # For cgroup.kill. Overlays in a user namespace came in 5.11.


@dataclass(frozen=True, slots=True)
class Host:
    ids: IdRange
    cgroup: Path  # Nodes get a cgroup below this one.


def inspect_host(proc: Path = Path("/proc")) -> Host:
    _require_linux()
    if missing := [program for program in _PROGRAMS if not find_program(program)]:
        packages = " ".join(sorted({_PROGRAMS[program] for program in missing}))
        raise RuntimeUnavailableError(
            f"A sandbox node needs {', '.join(missing)}, which this machine lacks.",
            f"On Debian or Ubuntu, run: sudo apt-get install {packages}",
        )
    if os.geteuid() != 0:
        raise RuntimeUnavailableError(
            "A sandbox node can only be started by root. (Code inside it runs without root's rights on this machine.)",
            'Run the same command with: sudo env "PATH=$PATH" COMMAND',
        )
    _require_namespaces(proc)
    return Host(IdRange.choose((proc / "self/uid_map").read_text()), _own_cgroup(proc))


def _require_linux() -> None:
    if platform.system() != "Linux":
        raise RuntimeUnavailableError(
            f"A sandbox node needs Linux namespaces, and this is {platform.system() or sys.platform}.",
            "Run in a Linux virtual machine or in CI. `hookcheck lint` works here.",
        )
    if tuple(map(int, re.findall(r"\d+", platform.release())[:2])) < _OLDEST_KERNEL:
        raise RuntimeUnavailableError(
            f"A sandbox node needs Linux 5.14 or later, and this is {platform.release()}.",
            "Boot a newer kernel, or run in a virtual machine that has one.",
        )


def _require_namespaces(proc: Path) -> None:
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


def _own_cgroup(proc: Path) -> Path:
    mounts = [line.split() for line in (proc / "self/mounts").read_text().splitlines()]
    root = next((Path(mount[1]) for mount in mounts if mount[2] == "cgroup2"), None)
    own = re.search(r"^0::/(.*)$", (proc / "self/cgroup").read_text(), re.MULTILINE)
    if root is None or own is None:
        raise RuntimeUnavailableError(
            "A sandbox node needs cgroup v2, which is not mounted.",
            "Run: sudo mkdir -p /run/cgroup2 && sudo mount -t cgroup2 none /run/cgroup2",
        )
    if not os.access(root / own[1], os.W_OK):
        raise RuntimeUnavailableError(f"The cgroup {root / own[1]} is not writable.", NEEDS_PRIVILEGES)
    return root / own[1]
