"""A node whose commands find the cluster."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from hookcheck.harness.cluster.access import NODE_KUBECONFIG
from hookcheck.harness.workspace import COPY, write
from hookcheck.model.errors import HookcheckError
from hookcheck.model.node import Completed, Node, RebootableNode, Rebooted
from hookcheck.run.causes import bounds

# What kubectl, helm and the Python client remember between calls.
CLIENT_CACHES = ("/root/.kube/cache", "/root/.cache/helm", "/tmp/k8srcp-*.json", "/tmp/osrcp-*.json")
_COPY = 'mkdir -p "${0%/*}/"; rm -f "$0"; cat >"$0"'


def connect(node: Node, kubeconfig: str) -> Node:
    node.run(["mkdir", "-p", NODE_KUBECONFIG.rpartition("/")[0]], timeout=30)
    write(node, NODE_KUBECONFIG, kubeconfig)
    return _Connected(node)


def copy_kubeconfig(node: Node, kubeconfig: str, paths: Iterable[str]) -> None:
    """Any user may read these, as a task may become one. A relative path starts at the node's copy of the bundle."""
    for path in paths:
        place = f"/root{path[1:]}" if path.startswith("~/") else str(COPY / path)
        done = node.run(["sh", "-ec", _COPY, place], stdin=kubeconfig.encode(), timeout=30)
        if done.code:
            cause = f"cannot put the kubeconfig at {path}: {done.stderr.decode(errors='replace').strip()}"
            raise HookcheckError(cause, "Correct `prepare.kubeconfigs` in the case.")


@dataclass(frozen=True, slots=True)
class _Connected:
    node: Node

    @property
    def stand_ins(self) -> Sequence[str]:
        return self.node.stand_ins

    @property
    def running(self) -> bool:
        return self.node.running

    def run(
        self,
        argv: Sequence[str],
        *,
        timeout: float,
        stdin: bytes = b"",
        env: Mapping[str, str] | None = None,
        cwd: str = "/",
    ) -> Completed:
        environment = {"KUBECONFIG": NODE_KUBECONFIG, **(env or {})}
        return self.node.run(argv, timeout=timeout, stdin=stdin, env=environment, cwd=cwd)

    def reboot(self, *, timeout: float, restore: Callable[[], None]) -> Rebooted:
        return cast(RebootableNode, self.node).reboot(timeout=timeout, restore=restore)

    def bounds_reached(self) -> Mapping[str, int]:
        return bounds.reached(self.node)

    def put(self, source: Path, destination: str) -> None:
        self.node.put(source, destination)

    def touched_paths(self) -> Sequence[str]:
        return self.node.touched_paths()

    def original(self, path: str) -> Path:
        return self.node.original(path)

    def keep(self) -> str:
        return self.node.keep()
