"""Names the fields behind a refused update. The API server decides, but for a StatefulSet or a claim it names none."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from hookcheck.harness.cluster.access import Object
from hookcheck.kubernetes.objects import dig
from hookcheck.run.checks.release_upgrade.objects import differing_fields

_MAX_FIELDS = 4
_SIZE = "spec.resources.requests.storage"
_SELECTOR = ("spec.selector",)
_IMMUTABLE = {
    "Deployment": _SELECTOR,
    "DaemonSet": _SELECTOR,
    "ReplicaSet": _SELECTOR,
    "StatefulSet": (*_SELECTOR, "spec.volumeClaimTemplates", "spec.serviceName", "spec.podManagementPolicy"),
    "Job": (*_SELECTOR, "spec.template", "spec.completions", "spec.completionMode", "spec.podFailurePolicy"),
    "PersistentVolumeClaim": ("spec",),
    "PersistentVolume": ("spec.csi", "spec.hostPath", "spec.local", "spec.nfs", "spec.nodeAffinity", "spec.volumeMode"),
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
# As in `Deployment.apps "web" is invalid`, which kubectl words as `The Deployment "web" is invalid`.
_REFUSAL = re.compile(r'(\w+)[\w.]* "([^"]+)" is (invalid|forbidden): ')


@dataclass(frozen=True, slots=True)
class Refused:
    name: str
    fields: tuple[str, ...]  # Empty if no immutable field is known to have changed.
    only_grows: bool = False  # A claim. Whether it may grow depends on the storage class.

    @property
    def told(self) -> str:
        more = len(self.fields) - _MAX_FIELDS
        fields = ", ".join(f"`{each}`" for each in self.fields[:_MAX_FIELDS]) + (f" and {more} more" * (more > 0))
        return f"{self.name}: {fields} cannot be {'made smaller' if self.fields == (_SIZE,) else 'changed'}"


def refused(output: str, installed: Mapping[str, Object], wanted: Mapping[str, Object]) -> list[Refused]:
    """The objects that the API server refused in this output. `wanted` has those of a fresh install."""
    found = []
    for said, name in dict.fromkeys((match[1].lower(), match[2]) for match in _REFUSAL.finditer(output)):
        alike = (key for key, each in installed.items() if _is_called(each, said, name) and key in wanted)
        changed = (_refused(key, installed[key], wanted[key]) for key in alike)
        found += [each for each in changed if each.fields] or [Refused(name, ())]
    return found


def _is_called(item: Object, kind_or_plural: str, name: str) -> bool:
    return kind_or_plural.startswith(item["kind"].lower()) and item["metadata"].get("name") == name


def _refused(name: str, old: Object, new: Object) -> Refused:
    fields = tuple(_changed_fields(old, new))
    return Refused(name, fields, only_grows=fields == (_SIZE,) and _size(new) > _size(old))


def _changed_fields(old: Object, new: Object) -> Iterator[str]:
    for path in (*_IMMUTABLE.get(old["kind"], ()), *(_SEALED if old.get("immutable") is True else ())):
        yield from differing_fields(dig(old, *path.split(".")), dig(new, *path.split(".")), path)


def _size(claim: Object) -> float:
    from kubernetes.utils.quantity import parse_quantity  # A run with a cluster has loaded the client.

    return float(parse_quantity(dig(claim, *_SIZE.split("."))))
