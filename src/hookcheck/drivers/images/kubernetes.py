"""What a node needs to talk to a cluster: kubectl and helm, and the Python client that `kubernetes.core` imports."""

import os
from dataclasses import dataclass
from pathlib import Path

from hookcheck.drivers.images import mirrors, pypi
from hookcheck.drivers.images.steps import build_step, script
from hookcheck.model.errors import RuntimeUnavailableError
from hookcheck.model.node import Node, Progress

_PROBES = {"kubectl": ("version", "--client"), "helm": ("version",)}
_WHEELS = "kubernetes_client.sha256"
# It has kubernetes.core 6.1.0. The collections that come with the series have 2.4.0, which lacks options in common use.
_COLLECTION = pypi.Pinned(
    "ansible", "ansible-12.0.0-py3-none-any.whl", "1a17f8c593a973e6d81f10ebfe7eac53e799616f745d57b99bd36b34f79f16a2"
)
COLLECTION_SERIES = "2.16"  # The only one that is new enough for it.


@dataclass(frozen=True, slots=True)
class Programs:
    directory: Path

    @property
    def recipe(self) -> object:
        """Hashing the programs would take longer than starting a node."""
        try:
            found = {name: (self.directory / name).stat() for name in _PROBES}
        except OSError as error:
            raise RuntimeUnavailableError(
                f"Cannot read {error.filename}: {error.strerror}.", "Run: hookcheck setup"
            ) from error
        return {name: [status.st_size, status.st_mtime_ns] for name, status in found.items()}

    def install(self, node: Node, progress: Progress) -> None:
        progress(f"Adding {' and '.join(_PROBES)} to the node's image")
        for name, probe in _PROBES.items():
            node.put((self.directory / name).resolve(), f"/usr/local/bin/{name}")
            remedy = f"The image needs the C library that {self.directory / name} was built for."
            build_step(node, f"run {name}", ["env", "HOME=/run", name, *probe], remedy=remedy)


def client_recipe() -> object:
    return [script(_WHEELS), script("kubernetes_client.sh")]


def install_client(node: Node, progress: Progress) -> None:
    progress("Adding the Python client for Kubernetes to the node's image")
    index = mirrors.python_index(os.environ)
    for sha256, filename in map(str.split, script(_WHEELS).splitlines()):
        wheel = pypi.Pinned(filename.partition("-")[0].replace("_", "-"), filename, sha256)
        save = 'mkdir -p /run/downloads && cat > "/run/downloads/$0"'
        build_step(node, f"copy {filename}", ["sh", "-c", save, filename], pypi.download(wheel, index))
    build_step(node, "install the Kubernetes client", ["sh", "-euc", script("kubernetes_client.sh")])


def collection_recipe() -> object:
    return [_COLLECTION.sha256, script("kubernetes_core.sh")]


def install_collection(node: Node, progress: Progress) -> None:
    progress(f"Taking kubernetes.core from {_COLLECTION.filename}")
    wheel = pypi.download(_COLLECTION, mirrors.python_index(os.environ))
    build_step(node, "install kubernetes.core", ["sh", "-euc", script("kubernetes_core.sh")], wheel)
