"""Makes a guarded node a member of the cluster, for as long as one case needs it."""

import base64
import os
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from hookcheck.drivers.kind.cluster import KindCluster
from hookcheck.drivers.kind.engine import succeeded
from hookcheck.drivers.kind.local_images import export, import_command
from hookcheck.drivers.process import last_lines
from hookcheck.model.errors import RuntimeUnavailableError
from hookcheck.model.node import Node

_CONFIG = "/var/lib/kubelet/config.yaml"
_READY_SECONDS = 90
# Over the control plane's own configuration.
_SETTINGS = {
    "featureGates": {"KubeletInUserNamespace": True},
    "cgroupDriver": "cgroupfs",
    "cgroupRoot": "",
    "cgroupsPerQOS": False,
    "enforceNodeAllocatable": [],
    "localStorageCapacityIsolation": False,
    "resolvConf": "",
    # These would change the firewall and files while the node is watched.
    "makeIPTablesUtilChains": False,
    "rotateCertificates": False,
    "nodeStatusUpdateFrequency": "1s",
    # A Pod that can run anywhere is better off on the control plane, where it reaches Services.
    "registerWithTaints": [{"key": "hookcheck/no-pod-network", "effect": "PreferNoSchedule"}],
}
# A certificate that the API server's Node authorizer limits to this one Node.
_ISSUE = f'cat {_CONFIG}; echo ---; kubeadm kubeconfig user --org=system:nodes "--client-name=system:node:$0"'
# The taint goes a moment after the Node is Ready.
_START = """
systemctl start kubelet
export KUBECONFIG=/etc/kubernetes/kubelet.conf
state='{.status.conditions[?(@.type=="Ready")].status} {.spec.taints[*].effect}'
until [ "$(kubectl --cache-dir= get node "$0" -o "jsonpath=$state")" = "True PreferNoSchedule" ]; do sleep 0.2; done
"""


@dataclass(frozen=True, slots=True)
class Worker:
    node: Node
    name: str
    cluster: KindCluster

    def join(self) -> None:
        """Returns when the Node is Ready."""
        issued = self.cluster.engine.in_node(["sh", "-ec", _ISSUE, self.name], timeout=60)
        config, kubeconfig = yaml.safe_load_all(succeeded(issued, f"get the kubelet of {self.name} a certificate"))
        server: dict[str, Any] = kubeconfig["clusters"][0]["cluster"]
        server["server"] = f"https://127.0.0.1:{self.cluster.relay.port}"
        self._write("/etc/kubernetes/pki/ca.crt", base64.b64decode(server["certificate-authority-data"]), "644")
        self._write("/etc/kubernetes/kubelet.conf", yaml.safe_dump(kubeconfig).encode(), "600")
        self._write(_CONFIG, yaml.safe_dump(config | _SETTINGS).encode(), "644")
        if self.node.run(["sh", "-ec", _START, self.name], timeout=_READY_SECONDS).code:
            log = self.node.run(["journalctl", "--output=cat", "--unit=kubelet", "--unit=containerd"], timeout=30)
            raise RuntimeUnavailableError(
                f"The node {self.name} did not become Ready in the kind cluster:\n{last_lines(log.stdout, 15)}",
                "Leave out --hookcheck-driver=kind.",
            )

    def load_image(self, name: str) -> None:
        with tempfile.TemporaryDirectory(dir=self.cluster.directory) as scratch:
            archive = Path(scratch, "image.tar")
            if saved_as := export(name, archive, os.environ):
                argv = import_command(name, saved_as)
                succeeded(self.node.run(argv, stdin=archive.read_bytes(), timeout=900), f"load {name} on {self.name}")

    def leave(self) -> None:
        """The node may live on, but its kubelet must not answer for the next Node of that name."""
        self.node.run(["systemctl", "stop", "kubelet"], timeout=30)
        # If this fails, or a finalizer holds the Node back, it goes when the cluster is cleared.
        delete = ["kubectl", "--kubeconfig=/etc/kubernetes/admin.conf", "delete", "node", self.name, "--wait=false"]
        self.cluster.engine.in_node(delete, timeout=30)

    def _write(self, path: str, content: bytes, mode: str) -> None:
        done = self.node.run(["sh", "-c", 'cat > "$0" && chmod "$1" "$0"', path, mode], stdin=content, timeout=30)
        succeeded(done, f"write {path} on {self.name}")
