"""Which of a chart's objects Helm takes for hooks, and in what order it runs them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from hookcheck.formats.helm.documents import Document

HOOK = "helm.sh/hook"
WEIGHT = "helm.sh/hook-weight"
DELETE_POLICY = "helm.sh/hook-delete-policy"

TEST = "test"
SCENARIOS = {  # With the events of each, in order. Helm changes the release between a `pre-` and a `post-`.
    "install": ("pre-install", "post-install"),
    "upgrade": ("pre-upgrade", "post-upgrade"),
    "rollback": ("pre-rollback", "post-rollback"),
    TEST: (TEST,),
    "delete": ("pre-delete", "post-delete"),
}
EVENTS = {event: event for events in SCENARIOS.values() for event in events} | {"test-success": TEST}

BEFORE_CREATION, SUCCEEDED, FAILED = POLICIES = ("before-hook-creation", "hook-succeeded", "hook-failed")

_INTEGER = re.compile(r"[+-]?[0-9]{1,18}")
_INSTALL_ORDER = (
    *("PriorityClass", "Namespace", "NetworkPolicy", "ResourceQuota", "LimitRange", "PodSecurityPolicy"),
    *("PodDisruptionBudget", "ServiceAccount", "Secret", "SecretList", "ConfigMap", "StorageClass"),
    *("PersistentVolume", "PersistentVolumeClaim", "CustomResourceDefinition", "ClusterRole", "ClusterRoleList"),
    *("ClusterRoleBinding", "ClusterRoleBindingList", "Role", "RoleList", "RoleBinding", "RoleBindingList", "Service"),
    *("DaemonSet", "Pod", "ReplicationController", "ReplicaSet", "Deployment", "HorizontalPodAutoscaler"),
    *("StatefulSet", "Job", "CronJob", "IngressClass", "Ingress", "APIService"),
)


@dataclass(frozen=True, slots=True, eq=False)
class ChartHook:
    document: Document
    events: tuple[str, ...]
    weight: int
    delete_policies: tuple[str, ...]  # Any word takes the place of the default, even one that Helm does not know.

    @property
    def name(self) -> str:
        return self.document.name

    @property
    def is_awaited(self) -> bool:
        """Helm waits for it to end before it goes on. Any other hook is done once it exists."""
        return self.document.kind in ("Job", "Pod")


def words(document: Document, annotation: str) -> tuple[str, ...]:
    """The entries of a list with commas, as Helm reads them. An annotation that is absent has none."""
    if annotation not in document.annotations:
        return ()
    value = document.annotations[annotation]
    return tuple(word.strip().lower() for word in ("" if value is None else str(value)).split(","))


def is_ordinary(document: Document) -> bool:
    return HOOK not in document.annotations


def unknown_events(document: Document) -> list[str]:
    """With any of these, Helm drops the whole object."""
    return [word for word in words(document, HOOK) if word not in EVENTS]


def weight_of(document: Document) -> int | None:
    """None for one that Helm cannot read, and takes for 0."""
    written = str(document.annotations.get(WEIGHT, 0))
    return int(written) if _INTEGER.fullmatch(written) else None


def hooks_among(documents: Iterable[Document]) -> list[ChartHook]:
    return [
        ChartHook(
            document,
            tuple(dict.fromkeys(EVENTS[word] for word in words(document, HOOK))),
            weight_of(document) or 0,
            words(document, DELETE_POLICY) or (BEFORE_CREATION,),
        )
        for document in documents
        if not is_ordinary(document) and not unknown_events(document)
    ]


def firing(hooks: Iterable[ChartHook], event: str) -> list[ChartHook]:
    """By weight, then by name. The kind only decides between equal names, although Helm's guide puts it first."""
    own = (hook for hook in hooks if event in hook.events)
    return sorted(own, key=lambda hook: (hook.weight, hook.name, kind_order(hook.document)))


def kind_order(document: Document) -> tuple[int, str, str]:
    kind = document.kind
    return _INSTALL_ORDER.index(kind) if kind in _INSTALL_ORDER else len(_INSTALL_ORDER), kind, document.source
