"""The cached layers of a node's root file system. Each is rebuilt only when its own recipe changes."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from hookcheck.drivers.images import debian
from hookcheck.drivers.images.ansible import Series
from hookcheck.drivers.images.cache import RELOCATE, Cache
from hookcheck.drivers.images.steps import build_step, script
from hookcheck.drivers.process import execute, last_lines, system_env
from hookcheck.drivers.sandbox.host import Host
from hookcheck.drivers.sandbox.lifecycle import unbooted_node
from hookcheck.model.errors import RuntimeUnavailableError
from hookcheck.model.node import Node, Progress


@dataclass(frozen=True, slots=True)
class Layers:
    host: Host
    cache: Cache
    progress: Progress

    def stack(self, ansible: Series | None) -> tuple[Path, ...]:
        """The directories to overlay, topmost first."""
        system = self._unpacked(debian.archive(self.cache, self.progress))
        layers = (self._derived("stand-ins", script("stand_ins.sh"), system, self._add_stand_ins), system)
        if ansible is None:
            return layers
        name = f"ansible-{ansible.name}"
        return (self._derived(name, ansible.recipe, system, lambda node: ansible.install(node, self.progress)), *layers)

    def _unpacked(self, archive: Path) -> Path:
        def build(into: Path) -> None:
            self.progress("Unpacking the node's image")
            root = into / "root"
            root.mkdir()
            argv = ["tar", "-xpf", str(archive), "--numeric-owner", "--anchored", "--exclude=./dev/*", "-C", str(root)]
            result = execute(argv, timeout=900, env=system_env())
            if result.code:
                raise RuntimeUnavailableError(f"Cannot unpack {archive}:\n{last_lines(result.stderr)}", RELOCATE)
            self.host.ids.adopt(root)

        return self.cache.entry("system", [archive.parent.name, self.host.ids.first], build, self.progress) / "root"

    def _derived(self, name: str, recipe: object, base: Path, change: Callable[[Node], None]) -> Path:
        """What `change` does to a node that has only `base`."""

        def build(into: Path) -> None:
            with unbooted_node(self.host, self.cache, (base,), keep_changes_in=into / "root") as node:
                change(node)

        return self.cache.entry(name, [base.parent.name, recipe], build, self.progress) / "root"

    def _add_stand_ins(self, node: Node) -> None:
        self.progress("Adding the node's stand-ins")
        build_step(node, "add the stand-ins", ["sh", "-euc", script("stand_ins.sh")])
