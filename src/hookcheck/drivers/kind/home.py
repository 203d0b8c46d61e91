"""A cluster's directory, whose files and locks say who keeps the cluster and who uses it.

The kernel drops a lock when its process dies, so a killed run counts as one that has left.
"""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from hookcheck.drivers.kind import docker
from hookcheck.drivers.kind.engine import Engine
from hookcheck.drivers.locks import is_locked, locked
from hookcheck.drivers.process import execute, system_env

_CGROUPS = Path("/sys/fs/cgroup")


@dataclass(frozen=True, slots=True)
class Home:
    """The keeper locks `path`. Whoever starts, joins or leaves a cluster locks its parent, the gate."""

    path: Path

    @property
    def users(self) -> Path:
        """Every user has a shared lock on it."""
        return self.path / "users"

    @property
    def ready(self) -> Path:
        """Describes the cluster, once that is up."""
        return self.path / "ready.json"

    @property
    def kept(self) -> Path:
        return self.path / "kept"

    @property
    def dismissed(self) -> Path:
        return self.path / "dismissed"

    @property
    def socket(self) -> Path:
        return self.path / "api"

    @property
    def kubeconfig(self) -> Path:
        return self.path / "kubeconfig"

    @property
    def wanted(self) -> bool:
        return self.kept.exists() or is_locked(self.users)

    def dismiss(self) -> None:
        """Returns when the cluster has gone, whether or not it still had a keeper."""
        with suppress(FileNotFoundError):
            self.dismissed.touch()
            with locked(self.path):
                self.remove()

    def remove(self) -> None:
        """What the end of the namespaces does not take with it. The directory stays while a cgroup does."""
        self.ready.unlink(missing_ok=True)
        with suppress(FileNotFoundError):
            if (engine := Engine.load(self.path)).program == "docker":
                docker.remove(engine)
        for top in self._cgroups():
            for cgroup, _, _ in os.walk(top, topdown=False):
                with suppress(OSError):
                    Path(cgroup).rmdir()
        if not self._cgroups():
            execute(["rm", "-rf", "--", self.path], timeout=900, env=system_env())

    def _cgroups(self) -> list[Path]:
        return [*_CGROUPS.glob(self.path.name), *_CGROUPS.glob(f"*/{self.path.name}")]


def homes(gate: Path) -> list[Home]:
    named = (path for path in sorted(gate.iterdir()) if re.fullmatch("hookcheck-[0-9a-f]{8}", path.name))
    return [Home(path) for path in named if not path.is_symlink()]
