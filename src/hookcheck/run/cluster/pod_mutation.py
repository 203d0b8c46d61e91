"""The admission policies with which hookcheck changes Pods."""

from collections.abc import Sequence

from hookcheck.harness.cluster.access import Object
from hookcheck.harness.cluster.api import Key, Stored

VERSION = "admissionregistration.k8s.io/v1beta1"
POLICIES = "mutatingadmissionpolicies"
CONTAINER_FIELDS = ("initContainers", "containers")


def is_part_of(name: str, key: Key) -> bool:
    return key.name == name and key.kind.startswith("MutatingAdmissionPolicy")


def policy(name: str, operations: Sequence[str], patches: Sequence[str], rest: Object) -> tuple[Stored, Stored]:
    """With its binding. Each of `patches` is an expression for a list of JSON patches."""
    pods = {"apiGroups": [""], "apiVersions": ["v1"], "operations": operations, "resources": ["pods"]}
    whole = {
        **rest,
        "matchConstraints": {"resourceRules": [pods]},
        "mutations": [{"patchType": "JSONPatch", "jsonPatch": {"expression": "+".join(patches)}}],
    }

    def stored(plural: str, kind: str, spec: Object) -> Stored:
        return Stored(plural, {"apiVersion": VERSION, "kind": kind, "metadata": {"name": name}, "spec": spec})

    return (
        stored(POLICIES, "MutatingAdmissionPolicy", whole),
        stored("mutatingadmissionpolicybindings", "MutatingAdmissionPolicyBinding", {"policyName": name}),
    )
