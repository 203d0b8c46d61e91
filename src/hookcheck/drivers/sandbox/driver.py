"""Puts an image and a node together."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from hookcheck.drivers.images import ansible
from hookcheck.drivers.images.cache import Cache
from hookcheck.drivers.images.identity import identity_files, release_stand_ins
from hookcheck.drivers.sandbox.host import inspect_host
from hookcheck.drivers.sandbox.layers import Layers
from hookcheck.drivers.sandbox.lifecycle import boot, unbooted_node
from hookcheck.drivers.sandbox.node import SandboxNode
from hookcheck.model.node import NodeSpec, Progress

_STAND_INS = (
    "the containerd, kubelet and docker units, which run but do nothing",
    "the disk /dev/hookcheck-disk, a sparse file",
    "host-wide sysctls, which keep their values but do not reach the kernel",
    "grub-probe and the kernel in /boot, under the real update-grub",
)


class SandboxDriver:
    name = "sandbox"
    throwaway = True

    def __init__(self, cache: Cache | None = None) -> None:
        self._cache = cache

    @contextmanager
    def node(self, spec: NodeSpec, progress: Progress) -> Iterator[SandboxNode]:
        files = identity_files(spec)
        series = ansible.series(spec.ansible) if spec.ansible else None
        host = inspect_host()
        cache = self._cache or Cache.locate(os.environ)
        layers = Layers(host, cache, progress).stack(series)
        stand_ins = _STAND_INS + release_stand_ins(spec)
        with unbooted_node(host, cache, layers, hostname=spec.hostname, files=files, stand_ins=stand_ins) as node:
            boot(node)
            yield node
