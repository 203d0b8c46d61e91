"""The other objects without which a Pod does not start."""

from collections.abc import Iterator
from dataclasses import dataclass

from hookcheck.kubernetes.objects import Trail, dig, known_text, pod_trail, position
from hookcheck.model.source import Span
from hookcheck.syntax.data import Map

_EACH = "*"
_OF_A_CONTAINER = {
    ("envFrom", _EACH, "configMapRef", "name"): "ConfigMap",
    ("envFrom", _EACH, "secretRef", "name"): "Secret",
    ("env", _EACH, "valueFrom", "configMapKeyRef", "name"): "ConfigMap",
    ("env", _EACH, "valueFrom", "secretKeyRef", "name"): "Secret",
}
# Not `imagePullSecrets`: the kubelet tries to pull without one that is missing.
_REFERENCES: dict[Trail, str] = {
    ("serviceAccountName",): "ServiceAccount",
    ("serviceAccount",): "ServiceAccount",
    ("priorityClassName",): "PriorityClass",
    ("runtimeClassName",): "RuntimeClass",
    ("volumes", _EACH, "configMap", "name"): "ConfigMap",
    ("volumes", _EACH, "secret", "secretName"): "Secret",
    ("volumes", _EACH, "persistentVolumeClaim", "claimName"): "PersistentVolumeClaim",
    ("volumes", _EACH, "projected", "sources", _EACH, "configMap", "name"): "ConfigMap",
    ("volumes", _EACH, "projected", "sources", _EACH, "secret", "name"): "Secret",
    **{
        (field, _EACH, *trail): kind
        for field in ("initContainers", "containers")
        for trail, kind in _OF_A_CONTAINER.items()
    },
}
_IN_EVERY_NAMESPACE = {("ServiceAccount", "default"), ("ConfigMap", "kube-root-ca.crt")}


@dataclass(frozen=True, slots=True)
class Need:
    kind: str
    name: str
    span: Span  # Where the Pod first names it.


def pod_needs(document: Map) -> list[Need]:
    """What the Pods of an object wait for, each once. An `optional` reference is no need."""
    if (pod := pod_trail(document)) is None:
        return []
    found: dict[tuple[str, str], Need] = {}
    for pattern, kind in _REFERENCES.items():
        for trail in _trails(document, pod, pattern):
            name = known_text(dig(document, *trail))
            if name and dig(document, *trail[:-1], "optional") is not True and (kind, name) not in _IN_EVERY_NAMESPACE:
                found.setdefault((kind, name), Need(kind, name, position(document, trail, document.span)))
    return list(found.values())


def _trails(document: Map, done: Trail, pattern: Trail) -> Iterator[Trail]:
    if not pattern:
        yield done
    elif pattern[0] != _EACH:
        yield from _trails(document, (*done, pattern[0]), pattern[1:])
    elif isinstance(items := dig(document, *done), list):
        for index in range(len(items)):
            yield from _trails(document, (*done, index), pattern[1:])
