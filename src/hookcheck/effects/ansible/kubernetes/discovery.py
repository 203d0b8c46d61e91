"""The modules ask the cluster what a kind and a version mean, so they accept more spellings than a manifest may use."""

from hookcheck.kubernetes.catalogue import catalogue
from hookcheck.model.errors import nearest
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
    may_be_custom = is_default or ("/" not in api_version and not _resembles_built_in(kind))
    return Hole.UNKNOWN.named("apiVersion") if may_be_custom else api_version, kind


def _resembles_built_in(kind: str) -> bool:
    """`Deploymnet` does, and `DeploymentConfig` does not."""
    names = (name for kinds in catalogue().kinds.values() for name in kinds)
    return nearest(kind, (name for name in names if abs(len(name) - len(kind)) <= 1)) is not None


def _resource_names(kind: str) -> tuple[str, ...]:
    singular = kind.lower()
    return singular, f"{singular}s", f"{singular}es", f"{singular.removesuffix('y')}ies"
