"""A node's cgroups. The outer one of each hierarchy holds the limits, out of sight of the node in the inner one."""

import os
import time
from pathlib import Path

INNER = "node"
_DELEGATED = (".", "cgroup.procs", "cgroup.threads", "cgroup.subtree_control")


def create(cgroups: list[Path], limits: dict[str, int]) -> None:
    """The first of `cgroups` is in cgroup v2. Each takes the `limits` that it has a file for."""
    for cgroup in cgroups:
        cgroup.mkdir()
        for name, limit in limits.items():
            if (cgroup / name).exists():
                (cgroup / name).write_text(str(limit))
    for cgroup in cgroups[1:]:
        (cgroup / INNER).mkdir()


def delegate(cgroup: Path, owner: tuple[int, int]) -> None:
    """Makes the inner cgroup of cgroup v2, which belongs to one boot's systemd."""
    (cgroup / INNER).mkdir()
    for name in _DELEGATED:
        os.chown(cgroup / INNER / name, *owner)


def join(cgroups: list[Path], pid: int) -> None:
    for cgroup in cgroups:
        (cgroup / INNER / "cgroup.procs").write_text(str(pid))


def empty(cgroup: Path) -> None:
    if not (cgroup / "cgroup.kill").exists():
        return
    (cgroup / "cgroup.kill").write_text("1")
    deadline = time.monotonic() + 60
    while "populated 1" in (cgroup / "cgroup.events").read_text() and time.monotonic() < deadline:
        time.sleep(0.002)
