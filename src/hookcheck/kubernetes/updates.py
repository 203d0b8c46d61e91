"""What the API server refuses to change in an object that exists."""

from collections.abc import Iterator, Mapping

from hookcheck.kubernetes.objects import Object, Trail, dig, spelt
from hookcheck.kubernetes.quantities import amount, exceeds
from hookcheck.model.holes import is_known

SIZE = "spec.resources.requests.storage"
_SELECTOR = ("spec.selector",)
_VOLUME_SOURCES = (
    *("csi", "hostPath", "local", "nfs", "iscsi", "fc", "cephfs", "rbd", "glusterfs", "flexVolume", "cinder"),
    *("awsElasticBlockStore", "gcePersistentDisk", "azureDisk", "azureFile", "vsphereVolume"),
)
_OF_A_CLAIM = ("accessModes", "storageClassName", "volumeMode", "volumeName", "selector")
_IMMUTABLE = {
    "Deployment": _SELECTOR,
    "DaemonSet": _SELECTOR,
    "ReplicaSet": _SELECTOR,
    "StatefulSet": (*_SELECTOR, "spec.volumeClaimTemplates", "spec.serviceName", "spec.podManagementPolicy"),
    "Job": (*_SELECTOR, "spec.template", "spec.completions", "spec.completionMode", "spec.podFailurePolicy"),
    "PersistentVolumeClaim": (*(f"spec.{field}" for field in _OF_A_CLAIM), SIZE),
    "PersistentVolume": tuple(f"spec.{field}" for field in (*_VOLUME_SOURCES, "nodeAffinity", "volumeMode")),
    "Service": ("spec.clusterIP",),
    "Secret": ("type",),
    "RoleBinding": ("roleRef",),
    "ClusterRoleBinding": ("roleRef",),
    "StorageClass": ("provisioner", "parameters", "reclaimPolicy", "volumeBindingMode"),
    "PriorityClass": ("value", "preemptionPolicy"),
    "IngressClass": ("spec.controller",),
    "CustomResourceDefinition": ("spec.scope", "spec.names.kind"),
}
_SEALED = ("data", "binaryData", "immutable")  # With `immutable: true`.
_DEFAULTS: dict[object, object] = {  # By a field's name, wherever it is.
    "volumeMode": "Filesystem",
    "podManagementPolicy": "OrderedReady",
    "type": "Opaque",
    "reclaimPolicy": "Delete",
    "volumeBindingMode": "Immediate",
    "preemptionPolicy": "PreemptLowerPriority",
    "completions": 1,
    "completionMode": "NonIndexed",
    "apiGroup": "rbac.authorization.k8s.io",
    "protocol": "TCP",
    "dnsPolicy": "ClusterFirst",
    "schedulerName": "default-scheduler",
    "terminationGracePeriodSeconds": 30,
    "terminationMessagePath": "/dev/termination-log",
    "terminationMessagePolicy": "File",
    "defaultMode": 0o644,
    "scheme": "HTTP",
}
# Where only one side has such a field, the server may have given the other the same.
_DERIVED = frozenset(
    {"apiVersion", "kind", "status", "imagePullPolicy", "serviceAccount", "serviceAccountName", "clusterIP", "path"}
    | {"timeoutSeconds", "periodSeconds", "successThreshold", "failureThreshold", "expirationSeconds"}
    | {"controllerExpandSecretRef", "iscsiInterface", "cachingMode", "fsType", "pool", "user", "keyring"}
)
_MAY_BE_ADDED = (("spec", "storageClassName"), ("spec", "volumeName"), ("spec", "nodeAffinity"))
_OLD_VERSIONS = ("extensions/v1beta1", "apps/v1beta1")  # Their selectors could change.


def immutable_fields(installed: Object) -> tuple[str, ...]:
    return (*_IMMUTABLE.get(installed["kind"], ()), *(_SEALED if installed.get("immutable") is True else ()))


def refused_fields(old: Object, new: Object) -> list[str]:
    """Between two manifests, which lack the server's defaults and may have holes. Only what is certain."""
    group = str(new.get("apiVersion")).rpartition("/")[0]
    if ("." in group and not group.endswith(".k8s.io")) or new.get("apiVersion") in _OLD_VERSIONS:
        return []
    found = []
    for path in immutable_fields(old):
        trail = tuple(path.split("."))
        before, after = dig(old, *trail), dig(new, *trail)
        if path == SIZE:
            found += [SIZE] * exceeds(before, after)
        elif not _is_exempt(path, old, new):
            found += map(spelt, _differences(before, after, trail))
    return found


def _is_exempt(path: str, old: Object, new: Object) -> bool:
    if path == "spec.selector":  # A Job's is generated, as was that of an old API version.
        return not (dig(old, "spec", "selector") and dig(new, "spec", "selector"))
    if path == "spec.completions":
        return bool(dig(old, "spec", "completionMode") == "Indexed")
    if path == "spec.template":
        return dig(old, "spec", "suspend") is True
    if path == "spec.clusterIP":
        return "ExternalName" in (dig(old, "spec", "type"), dig(new, "spec", "type"))
    return path == "data" and bool(old.get("stringData") or new.get("stringData"))


def _differences(old: object, new: object, trail: Trail) -> Iterator[Trail]:
    if any(isinstance(each, str) and not is_known(each) for each in (old, new)):
        return
    if (not old or not new) and (trail[-1] in _DERIVED or (not old and trail in _MAY_BE_ADDED)):
        return
    if all(isinstance(each, Mapping) or not each for each in (old, new)):
        keys = dict.fromkeys(key for each in (old, new) if isinstance(each, Mapping) for key in each)
        for key in keys if all(is_known(str(key)) for key in keys) else ():
            yield from _differences(dig(old, key), dig(new, key), (*trail, key))
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from _differences(*pair, (*trail, index))
    elif "resources" in trail and amount(old) is not None:
        yield from [trail] * (amount(old) != amount(new))
    elif str(old or _DEFAULTS.get(trail[-1])) != str(new or _DEFAULTS.get(trail[-1])):
        yield trail
