"""The cached layers of a node's root file system. Each is rebuilt only when its own recipe changes."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from hookcheck.drivers.images import debian, furniture, kernel, kubernetes, packages
from hookcheck.drivers.images.ansible import Series, warm_recipe, warm_up
from hookcheck.drivers.images.cache import RELOCATE, Cache
from hookcheck.drivers.images.steps import build_step, script
from hookcheck.drivers.process import execute, last_lines, system_env
from hookcheck.drivers.sandbox import network, rootfs
from hookcheck.drivers.sandbox.host import SandboxHost
from hookcheck.drivers.sandbox.lifecycle import unbooted_node
from hookcheck.drivers.sandbox.node_config import NodeConfig
from hookcheck.model.errors import RuntimeUnavailableError, UsageError
from hookcheck.model.node import Node, Progress


@dataclass(frozen=True, slots=True)
class Runtime:
    """A layer with a real containerd and kubelet, in place of the units that stand in for them."""

    name: str
    recipe: object
    install: Callable[[Node], None]
    stand_in: str  # What is still not real, for the report.


@dataclass(frozen=True, slots=True)
class Layers:
    host: SandboxHost
    cache: Cache
    progress: Progress

    def stack(
        self,
        ansible: Series | None,
        wanted: Sequence[str] = (),
        own: Path | None = None,
        kubernetes_tools: Path | None = None,
        runtime: Runtime | None = None,
    ) -> tuple[Path, ...]:
        """The directories to overlay, topmost first. `own` is a team's archive, in place of Debian's."""
        system = self._own_system(own.absolute()) if own else self.debian()
        layers = [system]
        if not own:
            server = self._derived("server", furniture.server_recipe(), layers, self._add_server, with_mirror=True)
            layers.insert(0, server)
        layers.insert(0, self._derived("stand-ins", script("stand_ins.sh"), layers, self._add_stand_ins))
        if runtime:
            layers.insert(0, self._derived(runtime.name, runtime.recipe, layers, runtime.install))
        # Below the furniture, whose grub.cfg depends on the kernel's configuration in /boot.
        layers.insert(0, self._derived("kernel-modules", kernel.modules_recipe(), [system], kernel.install_modules))
        furnish = partial(furniture.install, is_own_image=bool(own))
        layers.insert(0, self._derived("furniture", furniture.recipe(is_own_image=bool(own)), layers, furnish))
        if wanted:
            recipe, install = [wanted, script("packages.sh")], partial(self._add_packages, wanted)
            layers.insert(0, self._derived("packages", recipe, layers, install, with_mirror=True))
        layers.insert(0, self._derived("kernel-programs", kernel.programs_recipe(), layers, kernel.install_programs))
        if ansible:
            layers[:0] = self.ansible(ansible, system)
        if kubernetes_tools and ansible:
            layers[:0] = self._for_kubernetes_tasks(ansible, layers[1], system)
        if kubernetes_tools:
            programs = kubernetes.Programs(kubernetes_tools)
            add_programs = partial(programs.install, progress=self.progress)
            layers.insert(0, self._derived("kubernetes-programs", programs.recipe, [system], add_programs))
        return tuple(layers)

    def ansible(self, series: Series, system: Path) -> tuple[Path, Path]:
        """Topmost first."""
        install = partial(self._add_ansible, series)
        installed = self._derived(f"ansible-{series.name}", series.recipe, [system], install)
        return self._derived("ansible-warm", warm_recipe(), [installed, system], self._warm_up), installed

    def _for_kubernetes_tasks(self, ansible: Series, installed: Path, system: Path) -> Iterator[Path]:
        add_client = partial(kubernetes.install_client, progress=self.progress)
        yield self._derived("kubernetes-client", kubernetes.client_recipe(), [system], add_client)
        if ansible.name == kubernetes.COLLECTION_SERIES:
            add_collection = partial(kubernetes.install_collection, progress=self.progress)
            yield self._derived("kubernetes-core", kubernetes.collection_recipe(), [installed, system], add_collection)

    def debian(self) -> Path:
        archive = debian.archive(self.cache, self.progress)

        def build(into: Path) -> None:
            if complaint := self._unpack(archive, into / "root"):
                raise RuntimeUnavailableError(f"Cannot unpack {archive}:\n{complaint}", RELOCATE)

        return self.cache.entry("system", [archive.parent.name, self.host.ids.recipe], build, self.progress) / "root"

    def _own_system(self, archive: Path) -> Path:
        def build(into: Path) -> None:
            if complaint := self._unpack(archive, into / "root"):
                raise UsageError(f"Cannot unpack {archive}:\n{complaint}", rootfs.REPACK)
            rootfs.require_a_system(into / "root", archive)

        return self.cache.entry("rootfs", [rootfs.digest(archive), self.host.ids.recipe], build, self.progress) / "root"

    def _unpack(self, archive: Path, root: Path) -> str | None:
        """Returns what went wrong."""
        self.progress("Unpacking the node's image")
        root.mkdir()
        options = ["--numeric-owner", "--force-local", "--anchored", "--exclude=./dev/*", "--exclude=dev/*"]
        argv = [*self.host.ids.as_owner, "tar", "-xpf", str(archive), *options, "-C", str(root)]
        result = execute(argv, timeout=900, env=system_env())
        if result.code:
            return last_lines(result.stderr) or "tar did not finish."
        self.host.ids.adopt(root)
        return None

    def _derived(
        self, name: str, recipe: object, base: Sequence[Path], change: Callable[[Node], None], with_mirror: bool = False
    ) -> Path:
        """What `change` does to a node that has only `base`, and so no code under test."""

        def build(into: Path) -> None:
            with ExitStack() as stack:
                config = NodeConfig()
                if with_mirror:
                    config = stack.enter_context(network.connected(config, config.hostname, mirror_only=True))
                node = unbooted_node(self.host, self.cache, base, config, keep_changes_in=into / "root")
                change(stack.enter_context(node))

        return self.cache.entry(name, [*(layer.parent.name for layer in base), recipe], build, self.progress) / "root"

    def _add_packages(self, wanted: Sequence[str], node: Node) -> None:
        self.progress(f"Installing {', '.join(wanted)} in the node's image")
        packages.install(node, wanted)

    def _add_ansible(self, ansible: Series, node: Node) -> None:
        remedy = "Ansible needs PyYAML, Jinja2, cryptography and packaging. Install them in the image."
        imports = ["python3", "-Bc", "import yaml, jinja2, cryptography, packaging"]
        build_step(node, "find Ansible's libraries", imports, remedy=remedy)
        ansible.install(node, self.progress)

    def _warm_up(self, node: Node) -> None:
        self.progress("Warming Ansible up")
        warm_up(node)

    def _add_server(self, node: Node) -> None:
        self.progress("Adding a server's packages to the node's image")
        furniture.install_server(node)

    def _add_stand_ins(self, node: Node) -> None:
        self.progress("Adding the node's stand-ins")
        build_step(node, "add the stand-ins", ["sh", "-euc", script("stand_ins.sh")])
