"""The kinds that Kubernetes itself serves, in which releases, and their definitions."""

import gzip
import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from hookcheck.kubernetes.objects import Fault
from hookcheck.model.errors import nearest

# From the Deprecated API Migration Guide: the first minor release without it, the API version, its kinds, and what
# replaces it. Later removals can be read from the definitions.
_REMOVALS = (
    (16, "extensions/v1beta1", "Deployment DaemonSet ReplicaSet", "apps/v1"),
    (16, "extensions/v1beta1", "NetworkPolicy", "networking.k8s.io/v1"),
    (16, "extensions/v1beta1", "PodSecurityPolicy", ""),
    (16, "apps/v1beta1", "Deployment StatefulSet ReplicaSet ControllerRevision", "apps/v1"),
    (16, "apps/v1beta2", "Deployment StatefulSet DaemonSet ReplicaSet ControllerRevision", "apps/v1"),
    (21, "batch/v2alpha1", "CronJob", "batch/v1"),
    (22, "extensions/v1beta1", "Ingress", "networking.k8s.io/v1"),
    (22, "networking.k8s.io/v1beta1", "Ingress IngressClass", "networking.k8s.io/v1"),
    (
        22,
        "admissionregistration.k8s.io/v1beta1",
        "MutatingWebhookConfiguration ValidatingWebhookConfiguration",
        "admissionregistration.k8s.io/v1",
    ),
    (22, "apiextensions.k8s.io/v1beta1", "CustomResourceDefinition", "apiextensions.k8s.io/v1"),
    (22, "apiregistration.k8s.io/v1beta1", "APIService", "apiregistration.k8s.io/v1"),
    (22, "authentication.k8s.io/v1beta1", "TokenReview", "authentication.k8s.io/v1"),
    (
        22,
        "authorization.k8s.io/v1beta1",
        "LocalSubjectAccessReview SelfSubjectAccessReview SelfSubjectRulesReview SubjectAccessReview",
        "authorization.k8s.io/v1",
    ),
    (22, "certificates.k8s.io/v1beta1", "CertificateSigningRequest", "certificates.k8s.io/v1"),
    (22, "coordination.k8s.io/v1beta1", "Lease", "coordination.k8s.io/v1"),
    (
        22,
        "rbac.authorization.k8s.io/v1beta1",
        "ClusterRole ClusterRoleBinding Role RoleBinding",
        "rbac.authorization.k8s.io/v1",
    ),
    (22, "scheduling.k8s.io/v1beta1", "PriorityClass", "scheduling.k8s.io/v1"),
    (22, "storage.k8s.io/v1beta1", "CSIDriver CSINode StorageClass VolumeAttachment", "storage.k8s.io/v1"),
    (25, "batch/v1beta1", "CronJob", "batch/v1"),
    (25, "discovery.k8s.io/v1beta1", "EndpointSlice", "discovery.k8s.io/v1"),
    (25, "events.k8s.io/v1beta1", "Event", "events.k8s.io/v1"),
    (25, "autoscaling/v2beta1", "HorizontalPodAutoscaler", "autoscaling/v2"),
    (25, "policy/v1beta1", "PodDisruptionBudget", "policy/v1"),
    (25, "policy/v1beta1", "PodSecurityPolicy", ""),
    (25, "node.k8s.io/v1beta1", "RuntimeClass", "node.k8s.io/v1"),
)


@dataclass(frozen=True, slots=True)
class Catalogue:
    oldest: int  # Minor releases.
    newest: int
    kinds: dict[str, dict[str, Any]]  # By API version, then by kind.
    definitions: dict[str, Any]

    def definition_of(self, api_version: str, kind: str) -> str | None:
        name: str | None = self.kinds.get(api_version, {}).get(kind, {}).get("definition")
        return name

    def owns(self, api_version: str) -> bool:
        """Whether no custom resource can have this API version. The group of one always has a dot."""
        group = api_version.rpartition("/")[0]
        return "." not in group or any(known.startswith(f"{group}/") for known in self.kinds)

    def availability(self, api_version: str, kind: str, minor: int) -> Fault | None:
        """Why release `minor` does not serve a kind of one of Kubernetes' own groups."""
        for removed, version, kinds, successor in _REMOVALS:
            if version == api_version and kind in kinds.split():
                return _removal(api_version, kind, removed, successor) if minor >= removed else None
        current = self._current(kind, minor)
        if entry := self.kinds.get(api_version, {}).get(kind):
            if entry["last"] < min(minor, self.newest):
                return _removal(api_version, kind, entry["last"] + 1, current)
            if entry["first"] > max(minor, self.oldest):
                message = f"`{api_version}` has no {kind} before Kubernetes 1.{entry['first']}, and this is 1.{minor}"
                return Fault(("apiVersion",), message, f"Use `{current}`." if current else "")
            return None
        if current:
            return Fault(
                ("apiVersion",), f"`{api_version}` has no {kind}", f"Use `apiVersion: {current}`.", right_value=current
            )
        close = nearest(kind, (name for kinds in self.kinds.values() for name in kinds))
        remedy = f"Did you mean `{close}`?" if close else ""
        return Fault(("kind",), f"`{kind}` is not a kind of `{api_version}`", remedy, right_value=close)

    def served(self, minor: int) -> list[tuple[str, str]]:
        """Each API version that release `minor` has, with each of its kinds."""
        current = [(version, kind) for version, kinds in self.kinds.items() for kind in kinds]
        former = [(version, kind) for _, version, kinds, _ in _REMOVALS for kind in kinds.split()]
        return [each for each in (*current, *former) if self.availability(*each, minor) is None]

    def _current(self, kind: str, minor: int) -> str:
        """The most stable API version that serves `kind`."""
        minor = max(self.oldest, min(minor, self.newest))
        serving = [
            version
            for version, kinds in self.kinds.items()
            if kind in kinds and kinds[kind]["first"] <= minor <= kinds[kind]["last"]
        ]
        return max(serving, key=lambda name: ("alpha" not in name, "beta" not in name, name), default="")


def _removal(api_version: str, kind: str, minor: int, successor: str) -> Fault:
    remedy = f"Use `apiVersion: {successor}`." if successor else f"Remove it: no later API version has {kind}."
    message = f"`{api_version}` {kind} was removed in Kubernetes 1.{minor}"
    return Fault(("apiVersion",), message, remedy, rule="removed-api-version", right_value=successor)


@cache
def catalogue() -> Catalogue:
    packed = (Path(__file__).parent / "data" / "definitions.json.gz").read_bytes()
    return Catalogue(**json.loads(gzip.decompress(packed)))
