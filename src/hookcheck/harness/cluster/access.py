"""How a platform, or an author's own test, reaches the cluster."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from hookcheck.model.cluster import Cluster

if TYPE_CHECKING:
    from kubernetes.dynamic import DynamicClient

    from hookcheck.harness.cluster.api import Api

Object = Mapping[str, Any]  # As the API server's JSON has it.

# Where a node finds the cluster. kubectl, helm and Ansible all look here unless they are told otherwise.
NODE_KUBECONFIG = "/root/.kube/config"
ADMIN_CONF = "/etc/kubernetes/admin.conf"


@dataclass(frozen=True, slots=True)
class ClusterAccess:
    api: "Api"  # An administrator's, on this machine.
    provided: Cluster

    @property
    def client(self) -> "DynamicClient":
        return self.api.dynamic_client()

    def load_image(self, name: str) -> bool:
        """Copies an image in from the user's container engine. False if that does not have it."""
        return self.provided.load_image(name)
