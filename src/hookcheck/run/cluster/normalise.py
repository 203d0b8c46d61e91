"""What of a cluster is state: the objects that somebody asked for, without what the cluster adds by itself."""

import json
import math
import re
from typing import Any

from hookcheck.harness.cluster.access import Object
from hookcheck.harness.cluster.api import Stored
from hookcheck.harness.cluster.pods import MAPPED, written_image

_CONTROL_PLANE = {"kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubelet"}
_BOOKKEEPING = re.compile(
    r"kubectl\.kubernetes\.io/last-applied-configuration|deployment\.kubernetes\.io/revision"
    r"|deprecated\.daemonset\.template\.generation|(batch\.kubernetes\.io/)?controller-uid"
    r"|kubernetes\.io/service-account\.uid|(pv|volume|volume\.beta)\.kubernetes\.io/.*"
    rf"|{re.escape(MAPPED)}.*"
)
_TOKEN_VOLUME = re.compile(r"kube-api-access-\w{5}")
_OWN_FINALIZER = re.compile(r"orphan|foregroundDeletion|([\w.-]+\.)?(kubernetes|k8s)\.io(/.*)?")
_SHORT_LIFE_SECONDS = 60


def is_transient(stored: Stored) -> bool:
    """Whether it comes, goes or changes without anybody asking."""
    key = stored.key
    return (
        any(owner.get("controller") for owner in stored.metadata.get("ownerReferences", ()))
        or key.kind in ("Lease", "CertificateSigningRequest", "IPAddress")
        or (key.kind in ("Endpoints", "EndpointSlice") and is_automatic(stored))
        or stored.body.get("type") == "bootstrap.kubernetes.io/token"
        or (key.kind, key.namespace, key.name) == ("ConfigMap", "kube-public", "cluster-info")
        or (key.kind == "Job" and stored.body["spec"].get("ttlSecondsAfterFinished", math.inf) <= _SHORT_LIFE_SECONDS)
    )


def is_held(stored: Stored) -> bool:
    """Whether its deletion waits for something other than Kubernetes itself."""
    return not all(map(_OWN_FINALIZER.fullmatch, stored.metadata.get("finalizers", ())))


def outlives_its_maker(stored: Stored) -> bool:
    """Of what controllers make and do not own: an orphan, or a StatefulSet's first claim. Later ones come in time."""
    key = stored.key
    return key.kind in ("Pod", "ReplicaSet", "Job") or (key.kind == "PersistentVolumeClaim" and key.name.endswith("-0"))


def is_automatic(stored: Stored) -> bool:
    """Whether only the control plane has written to it."""
    writers = {entry.get("manager") for entry in stored.metadata.get("managedFields", ())}
    if not writers:
        return (stored.key.kind, stored.key.name) == ("ServiceAccount", "default")
    return writers <= _CONTROL_PLANE or "pv.kubernetes.io/provisioned-by" in stored.metadata.get("annotations", ())


def normalise(stored: Stored) -> dict[str, Any]:
    """Equal for two objects that were asked for in the same words."""
    kind, metadata = stored.key.kind, stored.metadata
    body: dict[str, Any] = {name: value for name, value in stored.body.items() if name not in ("status", "metadata")}
    body["metadata"] = {
        **{name: metadata[name] for name in ("name", "namespace", "labels", "annotations") if name in metadata},
        "generateName": metadata.get("generateName"),
        "finalizers": metadata.get("finalizers", []),
        "ownerReferences": [f"{owner['kind']}/{owner['name']}" for owner in metadata.get("ownerReferences", ())],
    }
    body = dict(_without_bookkeeping(body, _allocated(stored)))
    body["metadata"] = {name: value for name, value in body["metadata"].items() if value}
    if kind == "ClusterRole" and "aggregationRule" in body:
        body.pop("rules", None)
    elif kind == "Node":
        body["spec"]["taints"] = chosen_taints(body)
    elif kind == "Secret" and body.get("type") == "kubernetes.io/service-account-token":
        body.pop("data", None)
    elif kind == "Pod":
        body["spec"].pop("nodeName", None)
        body["spec"] = json.loads(_TOKEN_VOLUME.sub("kube-api-access", json.dumps(body["spec"])))
        for container in (*body["spec"].get("initContainers", ()), *body["spec"]["containers"]):
            if (written := written_image(stored.body, container)) != container["image"]:
                container["image"] = written
                del container["imagePullPolicy"]
    return body


def chosen_taints(node: Object) -> list[Object]:
    """Not those that mirror the node's conditions."""
    return [taint for taint in node["spec"].get("taints", ()) if not taint["key"].startswith("node.kubernetes.io/")]


def _allocated(stored: Stored) -> set[str]:
    """The fields whose values the cluster picked."""
    asked = (entry for entry in stored.metadata.get("managedFields", ()) if entry.get("manager") not in _CONTROL_PLANE)
    fields = {
        "Service": ("clusterIP", "clusterIPs", "nodePort", "healthCheckNodePort"),
        "PersistentVolumeClaim": ("volumeName",),
        "PersistentVolume": ("claimRef",),
        "Node": ("podCIDR", "podCIDRs"),
    }.get(stored.key.kind, ())
    written = json.dumps(list(asked)) if fields else ""
    return {field for field in fields if f'"f:{field}"' not in written}


def _without_bookkeeping(value: Any, allocated: set[str], parent: str = "") -> Any:
    if isinstance(value, list):
        return [_without_bookkeeping(item, allocated) for item in value]
    if not isinstance(value, dict):
        return value
    is_tags = parent in ("labels", "annotations", "matchLabels")
    return {
        name: _without_bookkeeping(item, allocated, name)
        for name, item in value.items()
        if name not in allocated and not (is_tags and _BOOKKEEPING.fullmatch(name))
    }
