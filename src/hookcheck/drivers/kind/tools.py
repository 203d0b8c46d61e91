"""kind, kubectl, helm and the programs of a Kubernetes node, from conda-forge."""

import os
import platform
import sys
import tempfile
from pathlib import Path

from hookcheck.drivers.images.cache import Cache
from hookcheck.drivers.images.mirrors import without_credentials
from hookcheck.drivers.process import execute, last_lines
from hookcheck.model.errors import RuntimeUnavailableError
from hookcheck.model.node import Progress

KUBERNETES = "1.34.3"
COREDNS = "1.8.4"
_PACKAGES = (
    "kubernetes-kind ==0.31.0",
    "kubernetes-helm ==3.19.0",
    *(f"kubernetes-{part} =={KUBERNETES}" for part in ("client", "node", "server")),
    f"coredns =={COREDNS}",
)
PROGRAMS = (
    *("kind", "kubectl", "helm", "kubeadm", "kubelet", "coredns"),
    *("kube-apiserver", "kube-controller-manager", "kube-scheduler", "kube-proxy"),
)
_NAME = "kubernetes-tools"
_REMEDY = "Check the network and the free disk space, or set HOOKCHECK_CONDA_CHANNEL to a mirror of conda-forge."


def tools(cache: Cache, progress: Progress) -> Path:
    """The directory that holds the programs, and nothing else."""
    return cache.entry(_NAME, _recipe(), lambda into: _fetch(into, progress), progress) / "bin"


def tools_are_cached(cache: Cache) -> bool:
    return cache.place(_NAME, _recipe()).is_dir()


def fetched_program(name: str, cache: Cache) -> Path | None:
    """Without making the cache, if there is none."""
    if not os.path.isdir(cache.root / "images"):  # noqa: PTH112 (`Path.is_dir` can raise)
        return None
    program = cache.place(_NAME, _recipe()) / "bin" / name
    return program if os.access(program, os.X_OK) else None


def _recipe() -> object:
    return [platform.machine(), _PACKAGES, PROGRAMS]


def _fetch(into: Path, progress: Progress) -> None:
    channel = os.environ.get("HOOKCHECK_CONDA_CHANNEL") or "conda-forge"
    progress(f"Downloading kind, kubectl, helm and Kubernetes {KUBERNETES}. This happens once")
    with tempfile.TemporaryDirectory(dir=into) as scratch:
        installer = [sys.executable, "-P", str(Path(__file__).with_name("tools_install.py"))]
        result = execute([*installer, scratch, channel, *_PACKAGES], timeout=1800, env=os.environ)
        if result.code:
            detail = "It did not finish in 30 minutes." if result.timed_out else last_lines(result.stderr)
            message = f"Could not get the Kubernetes programs from {channel}:\n{detail}"
            raise RuntimeUnavailableError(without_credentials(message), _REMEDY)
        (into / "bin").mkdir()
        for name in PROGRAMS:
            Path(scratch, "prefix/bin", name).resolve().rename(into / "bin" / name)
            (into / "bin" / name).chmod(0o755)
