"""The kind node's default image, which is made from packages and so needs no image registry.

It is put together in a sandbox node, so the build needs no container engine.
"""

from collections.abc import Sequence
from dataclasses import replace
from importlib.resources import files
from pathlib import Path

from hookcheck.drivers.images import packages
from hookcheck.drivers.images.cache import Cache
from hookcheck.drivers.images.steps import build_step
from hookcheck.drivers.kind import image_facts as facts
from hookcheck.drivers.kind.tools import tools
from hookcheck.drivers.sandbox import network
from hookcheck.drivers.sandbox.host import SandboxHost, inspect_host
from hookcheck.drivers.sandbox.layers import Layers
from hookcheck.drivers.sandbox.lifecycle import unbooted_node
from hookcheck.drivers.sandbox.node_config import NodeConfig
from hookcheck.model.node import Node, Progress

_PACKAGES = ("busybox", "conntrack", "containerd", "containernetworking-plugins", "etcd-server", "runc")
_NODE_PROGRAMS = ("kubeadm", "kubelet", "kubectl")
_POD_PROGRAMS = ("kube-apiserver", "kube-controller-manager", "kube-scheduler", "kube-proxy", "coredns")
_SETTINGS = (
    f"VERSION={facts.VERSION}",
    f"BUSYBOX={facts.BUSYBOX}",
    f"PAUSE={facts.PAUSE}",
    f"ETCD_TAG={facts.ETCD_TAG}",
    f"COREDNS_TAG={facts.COREDNS_TAG}",
    f"POD_SUBNET={facts.POD_SUBNET}",
)
_STEPS = {"pack the control plane's images": "image_pods.sh", "set up containerd and kubelet": "image_node.sh"}
_ENTRYPOINT = "image_entrypoint.sh"
_APPLETS = {"wget": "image_wget.sh", "nc": "image_nc.sh"}  # They add the options that Debian's BusyBox lacks.
_ARCHIVE = "node.tar"
_PACK = (
    *("tar", "-cf", f"/{_ARCHIVE}", "--numeric-owner", "--anchored", "-C", "/"),
    *(f"--exclude=./{path}" for path in (_ARCHIVE, "build", "proc/*", "sys/*", "dev/*", "run/*", "tmp/*")),
    # The engine gives a node these.
    *(f"--exclude=./etc/{name}" for name in ("hostname", "hosts", "resolv.conf")),
    "--warning=no-file-changed",
)


def node_image(cache: Cache, progress: Progress) -> Path:
    """An uncompressed root file system, to be imported with `image_facts.IMPORT_CHANGES`.

    The name of its directory changes whenever its recipe does.
    """
    programs = tools(cache, progress)
    host = inspect_host()
    cache = replace(cache, as_owner=host.ids.as_owner)
    # Without the sandbox's stand-ins: here containerd and kubelet are real.
    system = Layers(host, cache, progress).stack(None)[-1]
    layers = (_with_packages(host, cache, system, progress), system)

    def build(into: Path) -> None:
        progress("Building the kind node's image. This happens once")
        with unbooted_node(host, cache, layers, keep_changes_in=into / "root") as node:
            _assemble(node, programs)
        (into / "root" / _ARCHIVE).rename(into / _ARCHIVE)

    scripts = [_script(name) for name in (*_STEPS.values(), *_APPLETS.values(), _ENTRYPOINT)]
    recipe = [_names((*layers, programs)), _NODE_PROGRAMS, _POD_PROGRAMS, _SETTINGS, scripts, _PACK]
    return cache.entry("kind-node", recipe, build, progress) / _ARCHIVE


def _with_packages(host: SandboxHost, cache: Cache, system: Path, progress: Progress) -> Path:
    def build(into: Path) -> None:
        progress("Installing containerd and etcd in the kind node's image")
        plain = NodeConfig()
        with (
            network.connected(plain, plain.hostname, mirror_only=True) as config,
            unbooted_node(host, cache, [system], config, keep_changes_in=into / "root") as node,
        ):
            packages.install(node, _PACKAGES)

    return cache.entry("kind-packages", [_names([system]), _PACKAGES], build, progress) / "root"


def _assemble(node: Node, programs: Path) -> None:
    for directory, names in (("/usr/bin", _NODE_PROGRAMS), ("/build", _POD_PROGRAMS)):
        for name in names:
            _add_program(node, f"{directory}/{name}", (programs / name).read_bytes())
    _add_program(node, facts.ENTRYPOINT, _script(_ENTRYPOINT).encode())
    for applet, script in _APPLETS.items():
        _add_program(node, f"/build/applets/{applet}", _script(script).encode())
    for purpose, script in _STEPS.items():
        build_step(node, purpose, ["env", *_SETTINGS, "bash", "-euo", "pipefail", "-c", _script(script)])
    # The archive exists beforehand, or tar would see the root directory change as it reads.
    build_step(node, "create the archive", ["touch", f"/{_ARCHIVE}"])
    build_step(node, "pack the files", [*_PACK, "."])
    build_step(node, "drop what is packed", ["rm", "-r", "/build", "/kind", *(f"/usr/bin/{n}" for n in _NODE_PROGRAMS)])


def _add_program(node: Node, path: str, content: bytes) -> None:
    build_step(
        node, f"add {path}", ["sh", "-euc", 'mkdir -p "${0%/*}"; cat > "$0"; chmod 755 "$0"', path], stdin=content
    )


def _script(name: str) -> str:
    return files("hookcheck.drivers.kind").joinpath(name).read_text(encoding="utf-8")


def _names(parts: Sequence[Path]) -> list[str]:
    return [part.parent.name for part in parts]
