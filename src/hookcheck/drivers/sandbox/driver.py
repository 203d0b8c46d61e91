"""Puts an image and a node together."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from hookcheck.drivers.images import ansible, kernel, packages, repository
from hookcheck.drivers.images.cache import Cache
from hookcheck.drivers.images.furniture import stand_ins as furniture
from hookcheck.drivers.images.identity import identity_files, release_stand_ins
from hookcheck.drivers.process import last_lines
from hookcheck.drivers.sandbox import diagnosis, network
from hookcheck.drivers.sandbox.bounds import Bounds
from hookcheck.drivers.sandbox.host import SandboxHost, choose_ids, inspect_host
from hookcheck.drivers.sandbox.layers import Layers, Runtime
from hookcheck.drivers.sandbox.lifecycle import boot, unbooted_node
from hookcheck.drivers.sandbox.node import SandboxNode
from hookcheck.drivers.sandbox.node_config import NodeConfig
from hookcheck.drivers.sandbox.repository import Repositories
from hookcheck.model.maintenance import Diagnosis
from hookcheck.model.node import Capability, NodeSpec, Progress
from hookcheck.model.stand_in import StandIn

_IDLE_UNITS = StandIn(
    "the containerd, kubelet and docker units, which run but do nothing",
    subjects=[
        f"{kind}{name}.service*" for kind in ("unit:", "file:*/system/") for name in ("containerd", "kubelet", "docker")
    ],
    words=r"(?<![\w/.-])(?:containerd|kubelet|dockerd?)(?:\.service)?(?![\w/.-])",
)
_STAND_INS = (
    StandIn("the disk /dev/hookcheck-disk, a sparse file", subjects=["*:/dev/hookcheck-disk"], words="hookcheck-disk"),
    *kernel.STAND_INS,
    StandIn(
        "grub-probe and the kernel in /boot, under the real update-grub",
        subjects=["file:/boot/grub/*"],
        words=r"update-grub|grub-(?:mkconfig|probe)|/boot/vmlinuz",
    ),
)
_FETCH_LISTS = "! command -v apt-get || apt-get update -qq --error-on=any -o Acquire::Languages=none"


class SandboxDriver:
    name = "sandbox"
    throwaway = True
    hookcheck_capabilities = frozenset({Capability.CLUSTER_ACCESS, Capability.REBOOT})

    def __init__(self, cache: Cache | None = None, runtime: Runtime | None = None) -> None:
        self._cache = cache
        self._runtime = runtime

    @contextmanager
    def node(self, spec: NodeSpec, progress: Progress) -> Iterator[SandboxNode]:
        if spec.rootfs:  # A team's own system presents itself as what it is.
            spec = replace(spec, release=None)
        config = NodeConfig(
            spec.hostname,
            identity_files(spec),
            relays=spec.relays,
            bounds=Bounds.read(os.environ),
            stand_ins=(
                self._runtime.stand_in if self._runtime else _IDLE_UNITS,
                *_STAND_INS,
                *furniture.stand_ins(has_real_runtime=bool(self._runtime)),
                *release_stand_ins(spec),
                *([network.STAND_IN] if spec.network else []),
            ),
        )
        host, cache, layers = self._image(spec, progress)
        repositories = Repositories(host, cache, progress, layers)
        if not spec.network and repositories.fits():
            layers = (repositories.layer(spec.demand, spec.release or ""), *layers)
            config = replace(config, stand_ins=(*config.stand_ins, *repository.stand_ins(layers[0])))
        with ExitStack() as stack:
            if spec.network:
                config = stack.enter_context(network.connected(config, spec.hostname))
            node = stack.enter_context(unbooted_node(host, cache, layers, config))
            if failed := boot(node, strictly=not (spec.packages or spec.rootfs)):
                node.stand_ins = (*node.stand_ins, f"{', '.join(failed)}, which did not start in the sandbox")
            if spec.network:
                _fetch_package_lists(node, progress)
            yield node

    def diagnose(self) -> Iterator[Diagnosis]:
        return diagnosis.diagnose(self._located_cache())

    def set_up(self, spec: NodeSpec, progress: Progress) -> None:
        with self.node(spec, progress):
            pass

    def clean(self, *, kept: bool) -> Iterator[str]:
        cache = self._located_cache()
        if not any(cache.root.glob("nodes/*")) and not any(cache.root.glob("images/.*.partial")):
            return
        from hookcheck.drivers.sandbox.leftovers import sweep_nodes  # It cannot be imported on Windows.

        cache = replace(cache, as_owner=choose_ids(Path("/proc"), Path("/etc")).as_owner)
        yield from sweep_nodes(cache.directory("nodes"), cache.as_owner, kept=kept)
        yield from (f"Removed the unfinished image {partial}." for partial in cache.sweep())

    def _image(self, spec: NodeSpec, progress: Progress) -> tuple[SandboxHost, Cache, tuple[Path, ...]]:
        series = ansible.series(spec.ansible) if spec.ansible else None
        wanted = packages.checked(spec.packages)
        host = inspect_host()
        cache = replace(self._located_cache(), as_owner=host.ids.as_owner)
        layers = Layers(host, cache, progress).stack(series, wanted, spec.rootfs, spec.kubernetes_tools, self._runtime)
        return host, cache, layers

    def _located_cache(self) -> Cache:
        return self._cache or Cache.locate(os.environ)


def _fetch_package_lists(node: SandboxNode, progress: Progress) -> None:
    """A real node has them. Cached ones would name versions that the mirror has dropped."""
    progress("Fetching the node's package lists")
    result = node.run(["sh", "-c", _FETCH_LISTS], timeout=300)
    if result.code:
        progress(f"The node has no package lists: {last_lines(result.stderr, 3)}")
