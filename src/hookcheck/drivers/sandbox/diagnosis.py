"""The sandbox's part of `hookcheck doctor`."""

import os
import platform
from collections.abc import Callable, Iterator
from pathlib import Path

from hookcheck.drivers.images import debian
from hookcheck.drivers.images.cache import Cache
from hookcheck.drivers.sandbox import host
from hookcheck.drivers.sandbox.bounds import Bounds
from hookcheck.drivers.sandbox.cgroups import DELEGATE, find_cgroups
from hookcheck.drivers.sandbox.layers import Layers
from hookcheck.drivers.sandbox.lifecycle import boot, unbooted_node
from hookcheck.model.errors import HookcheckError
from hookcheck.model.maintenance import Diagnosis, Health


class _UnbuiltError(Exception):
    pass


def diagnose(cache: Cache, proc: Path = Path("/proc"), etc: Path = Path("/etc")) -> Iterator[Diagnosis]:
    system = _tried(f"Linux {platform.release()}", host.require_linux)
    yield system
    if system.health is Health.MISSING:
        return
    ids = "Subordinate ids, so root is not needed" if os.geteuid() else "Unprivileged ids for a node's accounts"
    needs = [
        _tried("The programs that start a node", host.require_programs),
        _tried("Namespaces", lambda: host.require_namespaces(proc)),
        _tried(ids, lambda: host.choose_ids(proc, etc)),
        _tried("A writable cgroup", lambda: find_cgroups(proc)),
        _tried(f"The cache, {cache.root}", lambda: cache.directory("nodes")),
    ]
    yield from needs
    if all(need.health is Health.OK for need in needs):
        machine = host.inspect_host(proc, etc)
        yield from _bounds(machine, Bounds.read(os.environ))
        yield from _trial(machine, cache)


def _tried(success: str, attempt: Callable[[], object]) -> Diagnosis:
    try:
        attempt()
    except HookcheckError as error:
        return Diagnosis(Health.MISSING, error.cause, error.remedy)
    return Diagnosis(Health.OK, success)


def _bounds(machine: host.SandboxHost, bounds: Bounds) -> Iterator[Diagnosis]:
    controllers = machine.cgroups.controllers
    remedy = f"This needs cgroup v2 alone, or root. {DELEGATE}" if os.geteuid() else "Enable its cgroup controller."
    for what, amount, bounded, how in (
        ("memory", f"{bounds.memory // 2**20} MiB", "memory" in controllers, remedy),
        ("process count", bounds.processes, "pids" in controllers, remedy),
        ("disk", f"{bounds.disk // 2**20} MiB", machine.bounds_disk, "Boot Linux 6.6 or later."),
    ):
        if bounded:
            yield Diagnosis(Health.OK, f"A node's {what} is limited to {amount}")
        else:
            yield Diagnosis(Health.LIMITED, f"A node's {what} cannot be limited.", how)


def _trial(machine: host.SandboxHost, cache: Cache) -> Iterator[Diagnosis]:
    def start() -> None:
        layers = Layers(machine, _Built(cache.root), lambda _: None).stack(None)
        with unbooted_node(machine, cache, layers) as node:
            boot(node)

    try:
        yield _tried("A node passed the isolation probes and booted", start)
    except _UnbuiltError:
        yield _tried("The programs that build the image", debian.require_mmdebstrap)
        yield Diagnosis(Health.LIMITED, "The image is not built, so no node was tried.", "Run: hookcheck setup")


class _Built(Cache):
    """Gives only what it already has."""

    def entry(self, name: str, recipe: object, *_: object, **__: object) -> Path:
        if not (entry := self.place(name, recipe)).is_dir():
            raise _UnbuiltError
        return entry
