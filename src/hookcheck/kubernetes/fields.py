"""What the API server demands of single fields, and its OpenAPI definitions leave out."""

import re
from collections.abc import Iterator, Mapping

from hookcheck.kubernetes import names
from hookcheck.kubernetes.objects import Fault, Object, Trail, known_text, spelt
from hookcheck.model.errors import nearest

_PROTOCOLS = "TCP UDP SCTP"
_EFFECTS = "NoSchedule PreferNoSchedule NoExecute"
_ACCESS_MODES = "ReadWriteOnce ReadOnlyMany ReadWriteMany ReadWriteOncePod"
_CHOICES = {
    "PodSpec": {
        "restartPolicy": "Always OnFailure Never",
        "dnsPolicy": "ClusterFirst ClusterFirstWithHostNet Default None",
        "preemptionPolicy": "PreemptLowerPriority Never",
    },
    "Container": {
        "imagePullPolicy": "Always IfNotPresent Never",
        "terminationMessagePolicy": "File FallbackToLogsOnError",
    },
    "ContainerPort": {"protocol": _PROTOCOLS},
    "ServicePort": {"protocol": _PROTOCOLS},
    "EndpointPort": {"protocol": _PROTOCOLS},
    "NetworkPolicyPort": {"protocol": _PROTOCOLS},
    "NetworkPolicySpec": {"policyTypes": "Ingress Egress"},
    "ServiceSpec": {
        "type": "ClusterIP NodePort LoadBalancer ExternalName",
        "sessionAffinity": "ClientIP None",
        "externalTrafficPolicy": "Cluster Local",
        "internalTrafficPolicy": "Cluster Local",
        "ipFamilyPolicy": "SingleStack PreferDualStack RequireDualStack",
        "ipFamilies": "IPv4 IPv6",
    },
    "HTTPIngressPath": {"pathType": "Exact Prefix ImplementationSpecific"},
    "HTTPGetAction": {"scheme": "HTTP HTTPS"},
    "Toleration": {"operator": "Exists Equal Lt Gt", "effect": _EFFECTS},
    "Taint": {"effect": _EFFECTS},
    "LabelSelectorRequirement": {"operator": "In NotIn Exists DoesNotExist"},
    "NodeSelectorRequirement": {"operator": "In NotIn Exists DoesNotExist Gt Lt"},
    "TopologySpreadConstraint": {"whenUnsatisfiable": "DoNotSchedule ScheduleAnyway"},
    "HostPathVolumeSource": {"type": "DirectoryOrCreate Directory FileOrCreate File Socket CharDevice BlockDevice"},
    "VolumeMount": {"mountPropagation": "None HostToContainer Bidirectional"},
    "SeccompProfile": {"type": "RuntimeDefault Localhost Unconfined"},
    "JobSpec": {"completionMode": "NonIndexed Indexed", "podReplacementPolicy": "TerminatingOrFailed Failed"},
    "CronJobSpec": {"concurrencyPolicy": "Allow Forbid Replace"},
    "DeploymentStrategy": {"type": "RollingUpdate Recreate"},
    "DaemonSetUpdateStrategy": {"type": "RollingUpdate OnDelete"},
    "StatefulSetUpdateStrategy": {"type": "RollingUpdate OnDelete Recreate"},
    "StatefulSetSpec": {"podManagementPolicy": "OrderedReady Parallel"},
    "PersistentVolumeClaimSpec": {"accessModes": _ACCESS_MODES, "volumeMode": "Filesystem Block"},
    "PersistentVolumeSpec": {
        "accessModes": _ACCESS_MODES,
        "volumeMode": "Filesystem Block",
        "persistentVolumeReclaimPolicy": "Retain Delete Recycle",
    },
    "StorageClass": {"reclaimPolicy": "Retain Delete", "volumeBindingMode": "Immediate WaitForFirstConsumer"},
    "RoleRef": {"kind": "Role ClusterRole"},
    "CustomResourceDefinitionSpec": {"scope": "Namespaced Cluster"},
}
_SPELLINGS = {
    "ObjectMeta": {"namespace": names.DNS_LABEL},
    "Container": {"name": names.DNS_LABEL},
    "Volume": {"name": names.DNS_LABEL},
    "ServicePort": {"name": names.DNS_LABEL},
    "ContainerPort": {"name": names.PORT_NAME},
    "LabelSelectorRequirement": {"key": names.LABEL_KEY},
}
_KEYS = {
    "ObjectMeta": {"annotations": names.ANNOTATION_KEY},
    "ConfigMap": dict.fromkeys(("data", "binaryData"), names.DATA_KEY),
    "Secret": dict.fromkeys(("data", "stringData"), names.DATA_KEY),
}
_LABELS = {"ObjectMeta": "labels", "LabelSelector": "matchLabels", "PodSpec": "nodeSelector", "ServiceSpec": "selector"}
_ENCODED = {"Secret": ("data", "stringData"), "ConfigMap": ("binaryData", "data")}  # With the field for plain text.
_COUNT = (0, 2**31 - 1)
_RANGES = {
    "ContainerPort": {"containerPort": (1, 65535), "hostPort": (0, 65535)},
    "ServicePort": {"port": (1, 65535), "targetPort": (0, 65535), "nodePort": (0, 65535)},
    "JobSpec": dict.fromkeys(("backoffLimit", "completions", "parallelism", "ttlSecondsAfterFinished"), _COUNT),
    **{f"{kind}Spec": {"replicas": _COUNT} for kind in ("Deployment", "StatefulSet", "ReplicaSet")},
    **{f"{kind}VolumeSource": {"defaultMode": (0, 0o777)} for kind in ("ConfigMap", "Secret", "Projected")},
}
_BASE64 = re.compile(r"(?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?")


def field_faults(trail: Trail, type_name: str, value: object) -> Iterator[Fault]:
    if type_name == "Quantity":
        yield from names.QUANTITY.faults(trail, value)
    if not isinstance(value, Mapping):
        return
    for field, choices in _CHOICES.get(type_name, {}).items():
        yield from _choice((*trail, field), value.get(field), choices.split())
    for field, spelling in _SPELLINGS.get(type_name, {}).items():
        yield from spelling.faults((*trail, field), value.get(field))
    for field, spelling in _KEYS.get(type_name, {}).items():
        yield from spelling.key_faults((*trail, field), value.get(field))
    for field, (least, most) in _RANGES.get(type_name, {}).items():
        if type(number := value.get(field)) is int and not least <= number <= most:
            remedy = "Write a mode in octal, with a leading zero." if field == "defaultMode" else ""
            yield Fault((*trail, field), f"`{spelt((*trail, field))}` is {number}, outside {least} to {most}", remedy)
    if type_name in _LABELS:
        yield from names.label_faults((*trail, _LABELS[type_name]), value.get(_LABELS[type_name]))
    if type_name in _ENCODED:
        yield from _encoding(trail, value, *_ENCODED[type_name])


def _choice(trail: Trail, value: object, choices: list[str]) -> Iterator[Fault]:
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from _choice((*trail, index), item, choices)
    elif (text := known_text(value)) and text not in choices:
        close = nearest(text, choices)
        remedy = f"Did you mean `{close}`?" if close else "Use one of those values."
        message = f"`{spelt(trail)}` is `{text[:60]}`, not one of {', '.join(choices)}"
        yield Fault(trail, message, remedy, right_value=close)


def _encoding(trail: Trail, value: Object, field: str, plain_field: str) -> Iterator[Fault]:
    for key, item in value[field].items() if isinstance(value.get(field), Mapping) else ():
        if (text := known_text(item)) and not _BASE64.fullmatch(re.sub(r"[\r\n]", "", text)):
            at = (*trail, field, key)  # The value may be a secret, so it is not quoted.
            yield Fault(at, f"`{spelt(at)}` is not valid base64", f"Encode it, or move it to `{plain_field}`.")
