"""kind, kubectl, helm and the programs of a Kubernetes node, from conda-forge."""

import os
import platform
import sys
import tempfile
from pathlib import Path

from hookcheck.drivers.images.cache import Cache
from hookcheck.drivers.images.mirrors import without_credentials
from hookcheck.drivers.images.uses import record_use
from hookcheck.drivers.process import execute, last_lines
from hookcheck.model.errors import RuntimeUnavailableError
from hookcheck.model.node import Progress

KUBERNETES = "1.34.3"
COREDNS = "1.8.4"
_HELM = "kubernetes-helm ==3.19.0"
_PACKAGES = (
    "kubernetes-kind ==0.31.0",
    _HELM,
    *(f"kubernetes-{part} =={KUBERNETES}" for part in ("client", "node", "server")),
    f"coredns =={COREDNS}",
)
PROGRAMS = (
    *("kind", "kubectl", "helm", "kubeadm", "kubelet", "coredns"),
    *("kube-apiserver", "kube-controller-manager", "kube-scheduler", "kube-proxy"),
)
_NAME = "kubernetes-tools"
_REMEDY = "Check the network and the free disk space, or set HOOKCHECK_CONDA_CHANNEL to a mirror of conda-forge."


def has_kubernetes() -> bool:
    """For Linux, conda-forge builds Kubernetes, kubectl and CoreDNS on x86-64 only. It has helm for the others."""
    return sys.platform == "linux" and platform.machine() == "x86_64"


def require_kubernetes() -> None:
    if sys.platform != "linux":
        raise RuntimeUnavailableError("A cluster needs Linux.", "Run this in a Linux virtual machine on x86-64.")
    if not has_kubernetes():
        raise RuntimeUnavailableError(
            f"A cluster needs x86-64, and this machine is {platform.machine()}: "
            "conda-forge has no Kubernetes or CoreDNS for it.",
            "Run the bundles that need a cluster on an x86-64 machine or runner. Lint works here.",
        )


def tools(cache: Cache, progress: Progress) -> Path:
    """The directory that holds the programs, and nothing else. Where no cluster can run, it has only helm."""
    return cache.entry(_NAME, _recipe(), lambda into: _fetch(into, progress), progress) / "bin"


def tools_are_cached(cache: Cache) -> bool:
    return cache.place(_NAME, _recipe()).is_dir()


def fetched_program(name: str, cache: Cache) -> Path | None:
    """Without making the cache, if there is none."""
    if not os.path.isdir(cache.root / "images"):  # noqa: PTH112 (`Path.is_dir` can raise)
        return None
    program = cache.place(_NAME, _recipe()) / "bin" / name
    if not os.access(program, os.X_OK):
        return None
    record_use(program.parents[1])
    return program


def _wanted() -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The packages, and the programs to take from them."""
    return (_PACKAGES, PROGRAMS) if has_kubernetes() else ((_HELM,), ("helm",))


def _recipe() -> object:
    return [platform.machine(), *_wanted()]


def _fetch(into: Path, progress: Progress) -> None:
    channel = os.environ.get("HOOKCHECK_CONDA_CHANNEL") or "conda-forge"
    packages, programs = _wanted()
    described = f"kind, kubectl, helm and Kubernetes {KUBERNETES}" if has_kubernetes() else "helm"
    progress(f"Downloading {described}. This happens once")
    with tempfile.TemporaryDirectory(dir=into) as scratch:
        installer = [sys.executable, "-P", str(Path(__file__).with_name("tools_install.py"))]
        result = execute([*installer, scratch, channel, *packages], timeout=1800, env=os.environ)
        if result.code:
            detail = "It did not finish in 30 minutes." if result.timed_out else last_lines(result.stderr)
            message = f"Could not get the Kubernetes programs from {channel}:\n{detail}"
            raise RuntimeUnavailableError(without_credentials(message), _REMEDY)
        (into / "bin").mkdir()
        for name in programs:
            Path(scratch, "prefix/bin", name).resolve().rename(into / "bin" / name)
            (into / "bin" / name).chmod(0o755)
