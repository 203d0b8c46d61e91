"""Finds where this user may make cgroups, on a unified or a hybrid host."""

import os
from dataclasses import dataclass
from pathlib import Path

from hookcheck.model.errors import RuntimeUnavailableError

CONTROLLERS = frozenset({"memory", "pids"})
DELEGATE = "Run the command in a cgroup of your own: systemd-run --user --scope -p Delegate=yes COMMAND"


@dataclass(frozen=True, slots=True)
class Cgroups:
    unified: Path  # Nodes get a cgroup below this one,
    legacy: tuple[Path, ...]  # and below each of these, in cgroup v1.
    controllers: frozenset[str]  # Those of CONTROLLERS that can limit a node.


def find_cgroups(proc: Path) -> Cgroups:
    mounts = [line.split() for line in (proc / "self/mounts").read_text().splitlines()]
    memberships = (line.split(":", 2) for line in (proc / "self/cgroup").read_text().splitlines())
    own = {name: path.lstrip("/") for _, names, path in memberships for name in names.split(",")}
    root = next((Path(mount[1]) for mount in mounts if mount[2] == "cgroup2"), None)
    if root is None or "" not in own:
        raise RuntimeUnavailableError(
            "A sandbox node needs cgroup v2, which is not mounted.",
            "Run: sudo mkdir -p /run/cgroup2 && sudo mount -t cgroup2 none /run/cgroup2",
        )
    unified = _parent_of_nodes(root, root / own[""])
    legacy = {
        name: Path(mount[1], own[name])
        for mount in mounts
        for name in sorted(CONTROLLERS.intersection(mount[3].split(","), own))
        if mount[2] == "cgroup" and os.access(Path(mount[1], own[name]), os.W_OK)
    }
    return Cgroups(unified, tuple(dict.fromkeys(legacy.values())), _handed_down(unified).union(legacy))


def _parent_of_nodes(root: Path, own: Path) -> Path:
    """A cgroup with processes cannot hand controllers down, so the nearest one above it that does is preferred."""
    usable = [cgroup for cgroup in (own, *own.parents) if cgroup.is_relative_to(root) and os.access(cgroup, os.W_OK)]
    if not usable:
        remedy = DELEGATE if os.geteuid() else "A container must be started with --privileged."
        raise RuntimeUnavailableError(f"The cgroup {own} is not writable.", remedy)
    return max(usable, key=lambda cgroup: len(_handed_down(cgroup)))


def _handed_down(cgroup: Path) -> frozenset[str]:
    control = cgroup / "cgroup.subtree_control"
    return CONTROLLERS.intersection(control.read_text().split() if control.exists() else ())
