"""Wraps a third party's drivers and cluster sources, so that whatever goes wrong in them carries the plugin's name."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import Any, cast

from hookcheck.model.cluster import ClusterSource
from hookcheck.model.errors import RuntimeUnavailableError
from hookcheck.model.maintenance import Diagnosis, Maintained
from hookcheck.model.node import (
    Capability,
    Completed,
    Driver,
    DriverOption,
    Rebooted,
    Relay,
    capabilities_of,
    options_of,
)
from hookcheck.plugins.blame import Part
from hookcheck.plugins.conformance import conforming, each_conforming

_Types = Mapping[str, type]  # What each member gives.

_NODE_PROPERTIES: _Types = {"stand_ins": Sequence, "running": bool}
_NODE_METHODS: _Types = {"run": Completed, "put": object, "touched_paths": Iterable, "original": Path, "keep": str}
_CLUSTER_PROPERTIES: _Types = {
    "kubeconfig": Path,
    "relay": Relay,
    "programs": Path,
    "directory": Path,
    "stand_ins": Sequence,
}
_CLUSTER_METHODS: _Types = {"load_image": bool}


def guarded_driver(plugin: str, driver: Driver) -> Driver:
    guarded, part = _guarded_provider(plugin, "driver", driver)
    guarded.throwaway = conforming(driver.throwaway, bool, "Driver.throwaway")
    guarded.hookcheck_capabilities = each_conforming(capabilities_of(driver), Capability)
    guarded.hookcheck_options = each_conforming(options_of(driver), DriverOption)
    guarded.node = _guarded_context(part, driver, "node", _NODE_PROPERTIES, {**_NODE_METHODS, "reboot": Rebooted})
    if Capability.CLUSTER_NODES in guarded.hookcheck_capabilities:
        guarded.cluster = guarded_cluster_source(plugin, cast(ClusterSource, driver)).cluster
    return cast(Driver, guarded)


def guarded_cluster_source(plugin: str, source: ClusterSource) -> ClusterSource:
    conforming(source, ClusterSource, "a cluster source")
    guarded, part = _guarded_provider(plugin, "cluster source", source)
    guarded.cluster = _guarded_context(part, source, "cluster", _CLUSTER_PROPERTIES, _CLUSTER_METHODS)
    return cast(ClusterSource, guarded)


def _guarded_provider(plugin: str, noun: str, provider: Driver | ClusterSource) -> tuple[SimpleNamespace, Part]:
    name = conforming(provider.name, str, f"the name of a {noun}")
    part = Part(plugin, f"{noun} {name}", expected=(RuntimeUnavailableError,))
    guarded = SimpleNamespace(name=name)
    if isinstance(provider, Maintained):
        guarded.diagnose = part.yielding(Diagnosis, provider.diagnose)
        guarded.set_up = part.returning(object, provider.set_up)
        guarded.clean = part.yielding(str, provider.clean)
    return guarded, part


def _guarded_context(part: Part, provider: object, method: str, properties: _Types, methods: _Types) -> Any:
    @contextmanager
    def enter(*arguments: object, **keywords: object) -> Iterator[_Guarded]:
        stack = ExitStack()
        with part.running():
            made = stack.enter_context(getattr(provider, method)(*arguments, **keywords))
        try:  # What else fails while it is in use is not the provider's fault.
            yield _Guarded(made, part, properties, methods)
        finally:
            with part.running():
                stack.close()

    return enter


class _Guarded:
    """A node or a cluster."""

    def __init__(self, made: object, part: Part, properties: _Types, methods: _Types) -> None:
        self._made = made
        self._part = part
        self._properties = properties
        self._methods = methods

    def __getattr__(self, name: str) -> Any:
        if name not in self._properties and name not in self._methods:
            return getattr(self._made, name)
        member = self._part.returning(self._properties.get(name, object), getattr)(self._made, name)
        return self._part.returning(self._methods[name], member) if name in self._methods else member
