"""What changes for a case when its machines are Nodes of the cluster."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from hookcheck.harness.cluster.access import ADMIN_CONF, NODE_KUBECONFIG
from hookcheck.harness.cluster.api import Key
from hookcheck.model.cluster import VOLUMES
from hookcheck.model.errors import HookcheckError
from hookcheck.model.node import Node

if TYPE_CHECKING:
    from hookcheck.harness.platform import Machine

# What containerd and the kubelet write by themselves.
OWN_FILES = (
    VOLUMES,
    *("/var/lib/containerd", "/run/containerd", "/var/lib/cni", "/run/cni-ipam", "/run/netns", "/run/runc"),
    *(f"/var/lib/kubelet/{name}" for name in ("pods", "pki", "*plugins", "plugins_registry", "*_state", "checkpoints")),
)


def named_apart(machines: Iterable["Machine"]) -> list["Machine"]:
    """A host name is also the name of a Node, of which a cluster can have only one."""
    seen: Counter[str] = Counter()
    named = []
    for machine in machines:
        seen[machine.hostname] += 1
        count = seen[machine.hostname]
        named.append(replace(machine, hostname=f"{machine.hostname}-{count}") if count > 1 else machine)
    return named


def keys(machines: Sequence["Machine"]) -> list[Key]:
    return [Key("", "Node", "", machine.hostname) for machine in machines]


def give_admin_conf(nodes: Iterable[Node]) -> None:
    for node in nodes:
        done = node.run(["install", "-m", "600", NODE_KUBECONFIG, ADMIN_CONF], timeout=30)
        if done.code:
            raise HookcheckError(f"cannot write {ADMIN_CONF}: {done.stderr.decode(errors='replace').strip()}")
