"""The layer that gives a sandbox node the containerd and the kubelet of the kind node's image."""

import io
import tarfile
from fnmatch import fnmatch
from importlib.resources import files
from pathlib import Path

from hookcheck.drivers.images.cache import Cache
from hookcheck.drivers.images.steps import build_step
from hookcheck.drivers.kind.image import node_image
from hookcheck.drivers.sandbox.layers import Runtime
from hookcheck.model.node import Node, Progress

_TAKEN = (
    *(f"./usr/bin/{name}" for name in ("containerd", "containerd-shim-runc-v2", "ctr", "kubelet", "kubeadm")),
    "./usr/*bin/runc",
    "./usr/lib/cni/host-local",
    "./usr/lib/cni/loopback",
    "./usr/lib/systemd/system/containerd.service",
    "./etc/systemd/system/kind-images.service",
    "./etc/systemd/system/kubelet.service",
    "./etc/containerd/config.toml",
    "./kind/images/*busybox*",
    "./kind/images/*pause*",
)
_STAND_IN = (
    "the kind node: containerd and the kubelet are real, but it runs no control plane and no privileged container, "
    "and its Pods have no network, no resource limits and no `kubectl logs`"
)


def runtime(cache: Cache, progress: Progress) -> Runtime:
    archive = node_image(cache, progress)
    script = files("hookcheck.drivers.kind").joinpath("worker_image.sh").read_text(encoding="utf-8")

    def install(node: Node) -> None:
        progress("Adding containerd and the kubelet to the node's image")
        build_step(node, "add containerd and the kubelet", ["tar", "-xpf", "-"], _excerpt(archive))
        build_step(node, "set up containerd and the kubelet", ["bash", "-euc", script])

    return Runtime("kind-worker", [archive.parent.name, _TAKEN, script], install, _STAND_IN)


def _excerpt(archive: Path) -> bytes:
    excerpt = io.BytesIO()
    with tarfile.open(archive) as whole, tarfile.open(fileobj=excerpt, mode="w") as part:
        for member in whole:
            if any(fnmatch(member.name, glob) for glob in _TAKEN):
                part.addfile(member, whole.extractfile(member))
    return excerpt.getvalue()
