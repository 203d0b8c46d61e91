"""Puts the programs, an image and an engine together."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from hookcheck.drivers.images.cache import Cache
from hookcheck.drivers.kind import docker_daemon
from hookcheck.drivers.kind.base import base_is_cached, find_base, wants_stock
from hookcheck.drivers.kind.choice import usable_engines
from hookcheck.drivers.kind.guard import prove_guard
from hookcheck.drivers.kind.tools import has_kubernetes, require_kubernetes, tools, tools_are_cached
from hookcheck.drivers.kind.worker_image import runtime
from hookcheck.drivers.locks import locked
from hookcheck.drivers.sandbox import SandboxDriver
from hookcheck.drivers.sandbox.host import inspect_host
from hookcheck.model.errors import HookcheckError, RuntimeUnavailableError, UsageError
from hookcheck.model.maintenance import Diagnosis, Health
from hookcheck.model.node import Capability, Node, NodeSpec, Progress

if TYPE_CHECKING:
    from hookcheck.drivers.kind.cluster import KindCluster
    from hookcheck.drivers.kind.home import Home
    from hookcheck.drivers.kind.worker import Worker

_GATE = "clusters"
_LONGEST_GATE = 84  # A Unix socket's path has at most 107 bytes.


class KindDriver:
    name = "kind"
    throwaway = True
    hookcheck_capabilities = frozenset({Capability.CLUSTER_ACCESS, Capability.CLUSTER_NODES})

    def __init__(self, cache: Cache | None = None) -> None:
        self._cache = cache
        self._workers: dict[str, Worker] = {}  # Those in the cluster, by name.
        self._images: set[str] = set()  # Those loaded so far, which each later worker gets too.

    @contextmanager
    def cluster(self, progress: Progress, *, keep: bool) -> Iterator["KindCluster"]:
        preferred, fallbacks = _engines()
        cache = self._located_cache()
        gate = _gate(cache)
        # These cannot be imported on Windows.
        from hookcheck.drivers.kind.cluster import KindCluster
        from hookcheck.drivers.kind.creation import create
        from hookcheck.drivers.kind.sharing import shared

        programs, base = tools(cache, progress), find_base(cache, preferred, os.environ, progress)

        def start(home: "Home") -> None:
            create(home, _first_working([preferred, *fallbacks], gate, progress), programs, base, cache, progress)

        with shared(gate, create=start, answers=lambda home: KindCluster.at(home).answers(), keep=keep) as home:
            yield replace(KindCluster.at(home), on_load=self._share_image)

    @contextmanager
    def node(self, spec: NodeSpec, progress: Progress) -> Iterator[Node]:
        """A fresh Node of the cluster, never its privileged control plane. It replaces one of the same name."""
        cache = self._located_cache()
        if spec.workstation:
            with SandboxDriver(cache).node(spec, progress) as node:
                yield node
            return
        if spec.rootfs:
            raise UsageError(
                "A kind node cannot be made from your own image.",
                "Leave out --hookcheck-rootfs or --hookcheck-driver=kind.",
            )
        with self.cluster(progress, keep=False) as cluster:
            from hookcheck.drivers.kind.worker import Worker

            spec = replace(spec, relays=tuple({*spec.relays, cluster.relay}), kubernetes_tools=cluster.programs)
            sandbox = SandboxDriver(cache, runtime(cache, progress))
            with sandbox.node(spec, progress) as node:
                prove_guard(lambda argv: node.run(argv, timeout=60))
                with self._joined(Worker(node, spec.hostname, cluster)):
                    yield node

    def diagnose(self) -> Iterator[Diagnosis]:
        cache = self._located_cache()
        try:
            (preferred, fallbacks), gate = _engines(), _gate(cache)
        except HookcheckError as error:
            yield Diagnosis(Health.MISSING, error.cause, error.remedy)
            return
        from hookcheck.drivers.kind.trial import try_engine

        engines, failure = [preferred, *fallbacks], None
        passed_over: list[str] = []
        with locked(gate):
            program = _first_working(engines, gate, passed_over.append)
            try:
                if program == engines[-1]:
                    try_engine(gate, program)
            except RuntimeUnavailableError as error:
                failure = Diagnosis(Health.MISSING, error.cause, error.remedy)
        yield from (Diagnosis(Health.LIMITED, reason) for reason in passed_over)
        if failure:
            yield failure
            return
        yield Diagnosis(Health.OK, f"{program.capitalize()} started a privileged container on a network of its own.")
        if program == "docker":
            yield from docker_daemon.limits(os.environ)
        if wants_stock(os.environ):
            finding = "The node image is kindest/node, with which hookcheck is not tested."
            yield Diagnosis(Health.LIMITED, finding, "To use the tested one, unset HOOKCHECK_KIND_IMAGE.")
        if tools_are_cached(cache) and base_is_cached(cache, program, os.environ):
            yield Diagnosis(Health.OK, "kind, kubectl, helm and the node image are in the cache.")
        else:
            finding = "The first run will fetch kind, kubectl, helm and the node image."
            yield Diagnosis(Health.LIMITED, finding, "To do that now, run: hookcheck setup --driver kind")

    def set_up(self, spec: NodeSpec, progress: Progress) -> None:
        preferred, _ = _engines()
        cache = self._located_cache()
        tools(cache, progress)
        find_base(cache, preferred, os.environ, progress)
        SandboxDriver(cache).set_up(spec, progress)  # Hooks reach the cluster from a sandbox node.

    def prefetch(self, progress: Progress) -> None:
        names, verb = ("kind, kubectl and helm", "are") if has_kubernetes() else ("helm", "is")
        try:
            programs = tools(self._located_cache(), progress)
        except RuntimeUnavailableError as error:
            progress(f"Skipped {names}. {error}")
            return
        progress(f"{names} {verb} in {programs}.")
        try:
            _engines()
        except HookcheckError as error:
            progress(f"Skipped the cluster's node image. {error}")
        else:
            progress("Skipped the cluster's node image. To get it now, run: hookcheck setup --driver kind")

    def clean(self, *, kept: bool) -> Iterator[str]:
        gate = self._located_cache().root / _GATE
        if sys.platform == "linux" and gate.is_dir():
            from hookcheck.drivers.kind.sharing import sweep

            yield from sweep(gate, kept=kept)

    @contextmanager
    def _joined(self, worker: "Worker") -> Iterator[None]:
        if namesake := self._workers.pop(worker.name, None):
            namesake.leave()
        self._workers[worker.name] = worker
        try:
            for name in sorted(self._images):
                worker.load_image(name)
            worker.join()
            yield
        finally:
            if self._workers.get(worker.name) is worker:
                self._workers.pop(worker.name).leave()

    def _share_image(self, name: str) -> None:
        self._images.add(name)
        for worker in list(self._workers.values()):
            worker.load_image(name)

    def _located_cache(self) -> Cache:
        return self._cache or Cache.locate(os.environ)


def _engines() -> tuple[str, Iterator[str]]:
    """The preferred engine and its fallbacks. Refuses what cannot give a cluster, before anything is fetched."""
    wants_stock(os.environ)
    require_kubernetes()
    engines = usable_engines(os.environ)
    preferred = next(engines)
    inspect_host()  # The image is built in a sandbox node, and hooks run in one.
    return preferred, engines


def _gate(cache: Cache) -> Path:
    if len(os.fsencode(cache.root / _GATE)) > _LONGEST_GATE:
        raise RuntimeUnavailableError(
            f"The path {cache.root} is too long for a cluster's socket.", "Set HOOKCHECK_CACHE to a shorter one."
        )
    return cache.directory(_GATE)


def _first_working(engines: list[str], gate: Path, progress: Progress) -> str:
    """The last is not tried, as there is nothing to fall back on. The caller has locked `gate`."""
    from hookcheck.drivers.kind.trial import try_engine

    for program in engines[:-1]:
        try:
            try_engine(gate, program)
        except RuntimeUnavailableError as error:
            progress(f"{program.capitalize()} is passed over. {error.cause}")
        else:
            return program
    return engines[-1]
