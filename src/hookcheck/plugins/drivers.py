"""Wraps a third party's driver and its nodes, so that whatever goes wrong in them carries the plugin's name."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import Any, cast

from hookcheck.model.errors import RuntimeUnavailableError
from hookcheck.model.maintenance import Diagnosis, Maintained
from hookcheck.model.node import Capability, Completed, Driver, Node, NodeSpec, Progress, capabilities_of
from hookcheck.plugins.blame import Part
from hookcheck.plugins.conformance import conforming, each_conforming

_PROPERTIES = {"stand_ins": Sequence, "running": bool}
_METHODS = {"run": Completed, "put": object, "touched_paths": Iterable, "original": Path, "keep": str}


def guarded_driver(plugin: str, driver: Driver) -> Driver:
    name = conforming(driver.name, str, "Driver.name")
    part = Part(plugin, f"driver {name}", expected=(RuntimeUnavailableError,))

    @contextmanager
    def node(spec: NodeSpec, progress: Progress) -> Iterator[_GuardedNode]:
        stack = ExitStack()
        with part.running():
            made = stack.enter_context(driver.node(spec, progress))
        try:  # What else fails while the node is in use is not the driver's fault.
            yield _GuardedNode(made, part)
        finally:
            with part.running():
                stack.close()

    guarded = SimpleNamespace(name=name, throwaway=conforming(driver.throwaway, bool, "Driver.throwaway"), node=node)
    guarded.capabilities = each_conforming(capabilities_of(driver), Capability)
    if isinstance(driver, Maintained):
        guarded.diagnose = part.yielding(Diagnosis, driver.diagnose)
        guarded.set_up = part.returning(object, driver.set_up)
        guarded.clean = part.yielding(str, driver.clean)
    return cast(Driver, guarded)


class _GuardedNode:
    def __init__(self, node: Node, part: Part) -> None:
        self._node = node
        self._part = part

    def __getattr__(self, name: str) -> Any:
        if name not in _PROPERTIES | _METHODS:
            return getattr(self._node, name)
        member = self._part.returning(_PROPERTIES.get(name, object), getattr)(self._node, name)
        return self._part.returning(_METHODS[name], member) if name in _METHODS else member
