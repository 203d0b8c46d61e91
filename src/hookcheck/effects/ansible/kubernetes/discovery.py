"""The modules ask the cluster what a kind and a version mean, so they accept more spellings than a manifest may use."""

from hookcheck.kubernetes.catalogue import catalogue
from hookcheck.model.holes import Hole

_SHORT_NAMES = {
    "cj": "CronJob",
    "cm": "ConfigMap",
    "crd": "CustomResourceDefinition",
    "deploy": "Deployment",
    "ds": "DaemonSet",
    "ep": "Endpoints",
    "hpa": "HorizontalPodAutoscaler",
    "ing": "Ingress",
    "limits": "LimitRange",
    "netpol": "NetworkPolicy",
    "no": "Node",
    "ns": "Namespace",
    "pc": "PriorityClass",
    "pdb": "PodDisruptionBudget",
    "po": "Pod",
    "pv": "PersistentVolume",
    "pvc": "PersistentVolumeClaim",
    "quota": "ResourceQuota",
    "rc": "ReplicationController",
    "rs": "ReplicaSet",
    "sa": "ServiceAccount",
    "sc": "StorageClass",
    "sts": "StatefulSet",
    "svc": "Service",
}


def discovered(api_version: str, kind: str, *, is_default: bool) -> tuple[str, str]:
    """A version without a group matches any group, and a kind may be a resource's singular, plural or short name."""
    if "/" in api_version and not kind.islower():
        return api_version, kind
    served = catalogue().kinds
    versions = [api_version, *(each for each in served if each.endswith(f"/{api_version}"))]
    for version in versions:
        for name in served.get(version, ()):
            if name in (kind, _SHORT_NAMES.get(kind)) or kind in _resource_names(name):
                return version, name
    # It may be a custom resource, of a group that only the cluster knows.
    return Hole.UNKNOWN.named("apiVersion") if is_default else api_version, kind


def _resource_names(kind: str) -> tuple[str, ...]:
    singular = kind.lower()
    return singular, f"{singular}s", f"{singular}es", f"{singular.removesuffix('y')}ies"
