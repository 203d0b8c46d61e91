"""A cluster's claims, and the workloads that mount them. State leaves out the uid that tells a claim from its twin."""

import json
import re
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from hookcheck.harness.cluster.access import Object
from hookcheck.harness.trace import Purpose, Round
from hookcheck.kubernetes.objects import dig, entries, pod_trail
from hookcheck.model.node import Node

_SECONDS = 60
_BINDING_SECONDS = 5
_CLAIM = "PersistentVolumeClaim"
_KINDS = "persistentvolumeclaims,statefulsets.apps,deployments.apps,daemonsets.apps,cronjobs.batch,jobs.batch,pods"


@dataclass(frozen=True, slots=True)
class Claim:
    name: str  # NAMESPACE/NAME
    uid: str  # Empty for a StatefulSet's claim that its controller has yet to make.
    release: str  # NAMESPACE/NAME, or empty.
    hook: str = ""  # The events for which Helm makes it.
    is_filled: bool = False  # It starts with the data of a snapshot, another claim or a named volume.
    goes_with: str = ""  # The uid of the StatefulSet whose deletion deletes it.


@dataclass(frozen=True, slots=True)
class Workload:
    name: str  # KIND NAMESPACE/NAME
    uid: str
    release: str
    claims: frozenset[str]
    runs_once: bool


@dataclass(frozen=True, slots=True)
class Inventory:
    claims: Mapping[str, Claim]
    workloads: Mapping[str, Workload]

    def users(self, claim: str) -> list[Workload]:
        return [each for each in self.workloads.values() if claim in each.claims and not each.runs_once]


def look(nodes: Mapping[str, Node], rounds: Sequence[Round]) -> Inventory | None:
    """For `Examine`. None if the cluster does not answer."""
    node, deadline = next(iter(nodes.values())), time.monotonic() + _BINDING_SECONDS
    while True:
        done = node.run(["kubectl", "get", _KINDS, "-A", "-o", "json"], timeout=_SECONDS)
        try:
            objects = json.loads(done.stdout)["items"]
        except ValueError:
            return None
        # The claims of a real cluster are bound by the time of an upgrade, and only a bound one can grow.
        is_pending = any(each["kind"] == _CLAIM and dig(each, "status", "phase") == "Pending" for each in objects)
        if not is_pending or rounds[-1].purpose is Purpose.UPGRADE or time.monotonic() > deadline:
            return inventory(objects) if done.code == 0 else None
        time.sleep(0.5)


def inventory(objects: Iterable[Object]) -> Inventory:
    staying = [each for each in objects if "deletionTimestamp" not in each["metadata"] and not _is_a_pods_own(each)]
    claims = {_name(each): _claim(each) for each in staying if each["kind"] == _CLAIM}
    workloads = {}
    for each in (each for each in staying if each["kind"] != _CLAIM):
        pod, namespace = dig(each, *pod_trail(each) or ()), each["metadata"]["namespace"]
        named = (dig(volume, "persistentVolumeClaim", "claimName") for volume in entries(pod, "volumes"))
        mounted = {f"{namespace}/{name}" for name in named if name}
        for template in entries(each["spec"], "volumeClaimTemplates"):
            mounted.add(_add_first_claim(each, template, claims))
        runs_once = each["kind"] in ("Job", "Pod") and dig(pod, "restartPolicy") in ("Never", "OnFailure")
        name = f"{each['kind']} {_name(each)}"
        workloads[name] = Workload(name, each["metadata"]["uid"], release_of(each), frozenset(mounted), runs_once)
    return Inventory(claims, workloads)


def release_of(item: Object) -> str:
    annotations = item["metadata"].get("annotations") or {}
    parts = [annotations.get(f"meta.helm.sh/release-{part}", "") for part in ("namespace", "name")]
    return "/".join(parts) if all(parts) else ""


def _add_first_claim(owner: Object, template: Object, claims: dict[str, Claim]) -> str:
    """It stands for all of that template, as the others come only when Pods are ready. Returns its name."""
    metadata, spec = owner["metadata"], owner["spec"]
    prefix = f"{metadata['namespace']}/{template['metadata']['name']}-{metadata['name']}-"
    name = f"{prefix}{dig(spec, 'ordinals', 'start') or 0}"
    uid = claims[name].uid if name in claims else ""
    is_filled = claims[name].is_filled if name in claims else _is_filled(template)
    for other in [each for each in claims if re.fullmatch(rf"{re.escape(prefix)}\d+", each)]:
        del claims[other]
    goes = dig(spec, "persistentVolumeClaimRetentionPolicy", "whenDeleted") == "Delete"
    claims[name] = Claim(name, uid, release_of(owner), is_filled=is_filled, goes_with=metadata["uid"] if goes else "")
    return name


def _claim(item: Object) -> Claim:
    hook = str(dig(item, "metadata", "annotations", "helm.sh/hook") or "")
    return Claim(_name(item), item["metadata"]["uid"], release_of(item), hook, _is_filled(item))


def _is_filled(claim: Object) -> bool:
    was_given_a_volume = dig(claim, "metadata", "annotations", "pv.kubernetes.io/bound-by-controller")
    has_source = dig(claim, "spec", "dataSource") or dig(claim, "spec", "dataSourceRef")
    return bool(has_source or (dig(claim, "spec", "volumeName") and not was_given_a_volume))


def _is_a_pods_own(item: Object) -> bool:
    """A Pod or a Job that a controller made, or the claim of an ephemeral volume."""
    owners = [owner["kind"] for owner in item["metadata"].get("ownerReferences", ()) if owner.get("controller")]
    return "Pod" in owners if item["kind"] == _CLAIM else bool(owners) and item["kind"] in ("Pod", "Job")


def _name(item: Object) -> str:
    return f"{item['metadata']['namespace']}/{item['metadata']['name']}"
