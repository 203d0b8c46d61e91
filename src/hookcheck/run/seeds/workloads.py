"""Waits until the seeded workloads run, as they do in the cluster that the seeds stand for."""

import time
from collections.abc import Callable, Collection, Iterator

from hookcheck.harness.cluster.access import Object
from hookcheck.harness.cluster.api import Api, Key, Stored
from hookcheck.harness.cluster.claims import pending_claims
from hookcheck.harness.cluster.pods import containers, missing_images
from hookcheck.harness.cluster.work import meets
from hookcheck.model.errors import HookcheckError

_SECONDS = 60
_KINDS = {("", "Pod"), ("batch", "Job"), ("apps", "Deployment"), ("apps", "StatefulSet"), ("apps", "DaemonSet")}
_REMEDY = "Correct the seed. An image that `prepare.images` puts in place of another must be able to run its command."


def await_running(api: Api, built_in: Collection[Key], has_image: Callable[[str], bool]) -> list[str]:
    """Returns a phrase for each that goes without its image. Raises `HookcheckError` if another does not start."""
    deadline = time.monotonic() + _SECONDS
    while True:
        found = [stored for key, stored in api.everything().items() if key not in built_in]
        pods = [stored for stored in found if stored.key[:2] == ("", "Pod")]
        phrases, late = [], []
        for workload in (each for each in found if _is_workload(each) and not _runs(each.body)):
            own = [pod.body for pod in pods if _belongs(pod, workload)]
            if lacking := [image for pod in own for image, _ in missing_images(pod) if not has_image(image)]:
                phrases.append(f"the seeded {workload.key} does not run, as it lacks the image {lacking[0]}")
            elif _has_failed(workload.body):
                raise HookcheckError("\n".join([f"the seeded {workload.key} failed", *_troubles(own)]), _REMEDY)
            else:
                late.append((workload, own))
        if not late:
            return phrases
        if time.monotonic() > deadline:
            workload, own = late[0]
            cause = f"the seeded {workload.key} was not ready in {_SECONDS} s"
            raise HookcheckError("\n".join([cause, *_troubles(own), *pending_claims(api)]), _REMEDY)
        time.sleep(0.3)


def _is_workload(stored: Stored) -> bool:
    is_owned = any(owner.get("controller") for owner in stored.metadata.get("ownerReferences", ()))
    return stored.key[:2] in _KINDS and not is_owned and "deletionTimestamp" not in stored.metadata


def _belongs(pod: Stored, workload: Stored) -> bool:
    if workload.key.kind == "Pod":
        return pod.key == workload.key
    wanted = workload.body["spec"].get("selector", {}).get("matchLabels", {})
    return pod.key.namespace == workload.key.namespace and wanted.items() <= pod.metadata.get("labels", {}).items()


def _runs(item: Object) -> bool:
    spec, status = item["spec"], item.get("status", {})
    if item["kind"] == "Pod":
        return status.get("phase") == "Succeeded" or meets(item, "Ready")
    if item["kind"] == "Job":
        return meets(item, "Complete") or meets(item, "Suspended")
    if status.get("observedGeneration") != item["metadata"]["generation"]:
        return False
    if item["kind"] == "DaemonSet":
        return bool(status["numberReady"] >= status["desiredNumberScheduled"])
    # One replica will do: the others may need Nodes of their own.
    return bool(status.get("readyReplicas") or not spec["replicas"] or spec.get("paused"))


def _has_failed(item: Object) -> bool:
    return item.get("status", {}).get("phase") == "Failed" or meets(item, "Failed")


def _troubles(pods: list[Object]) -> Iterator[str]:
    for pod in pods[-1:]:
        for condition in pod.get("status", {}).get("conditions") or ():
            if condition["type"] == "PodScheduled" and condition.get("message"):
                yield f"  {condition['message']}"
        for container in containers(pod):
            states = {**container.get("lastState", {}), **container.get("state", {})}
            if ended := states.get("terminated"):
                yield f"  the container {container['name']} exited with status {ended['exitCode']}"
            elif waiting := states.get("waiting"):
                yield f"  the container {container['name']} waits: {waiting.get('message') or waiting.get('reason')}"
