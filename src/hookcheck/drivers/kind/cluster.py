"""A running kind cluster."""

import json
import os
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from hookcheck.drivers.kind.engine import Engine, succeeded
from hookcheck.drivers.kind.home import Home
from hookcheck.drivers.kind.image_facts import BUSYBOX
from hookcheck.drivers.kind.local_images import export, import_command
from hookcheck.model.cluster import VOLUMES
from hookcheck.model.node import Relay
from hookcheck.model.stand_in import StandIn

_VOLUMES = StandIn(
    "a directory for each volume claim, whatever its size, its access mode and its class's provisioner",
    subjects=["object:PersistentVolumeClaim *"],
)


@dataclass(frozen=True, slots=True)
class KindCluster:
    engine: Engine
    kubeconfig: Path
    relay: Relay
    programs: Path
    directory: Path
    stock: bool  # Its node is `kindest/node`, not the image that is built from packages.
    on_load: Callable[[str], None] = lambda _name: None  # Is told of each image that was loaded.

    @property
    def stand_ins(self) -> tuple[str, ...]:
        built = "the cluster's node image, built from packages: one node, and an older etcd and CoreDNS"
        stock = "the cluster's node image, kindest/node, with which hookcheck is not tested"
        return (stock if self.stock else built, _VOLUMES)

    @classmethod
    def at(cls, home: Home) -> "KindCluster":
        facts = json.loads(home.ready.read_text())
        directory = home.path / "shared"
        directory.mkdir(exist_ok=True)
        relay = Relay(facts["port"], home.socket)
        return cls(Engine.load(home.path), home.kubeconfig, relay, Path(facts["programs"]), directory, facts["stock"])

    def answers(self) -> bool:
        argv = [str(self.programs / "kubectl"), f"--kubeconfig={self.kubeconfig}", "get", "--raw=/version"]
        return self.engine.beside(argv, timeout=30).code == 0

    def make_volume(self, name: str) -> str:
        path = f"{VOLUMES}/{name}"
        self._has_volumes.touch()
        succeeded(self.engine.in_node(["install", "-d", "-m", "777", path], timeout=60), "make a volume")
        return path

    def remove_volumes(self) -> None:
        """A Pod that is being killed may still write. What it leaves goes next time, and no other claim gets it."""
        remove = ["rm", "-rf", "--one-file-system", VOLUMES]
        if self._has_volumes.exists() and not self.engine.in_node(remove, timeout=300).code:
            self._has_volumes.unlink(missing_ok=True)

    @property
    def _has_volumes(self) -> Path:
        return self.directory / "has-volumes"

    def load_image(self, name: str) -> bool:
        if name == BUSYBOX:
            return True
        with tempfile.TemporaryDirectory(dir=self.directory) as scratch:
            archive = Path(scratch, "image.tar")
            saved_as = export(name, archive, os.environ)
            if saved_as is None:
                return False
            load = ["exec", "--interactive", self.engine.container, *import_command(name, saved_as)]
            succeeded(self.engine.run_on([archive], load, timeout=900), f"load {name} into the cluster")
        self.on_load(name)
        return True
