"""Reads from an object's status how far its work has come."""

from collections.abc import Iterator, Sequence

from hookcheck.run.cluster.access import Object

WORKLOADS = ("Job", "Pod", "Deployment")
_NO_IMAGE = ("ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName")


def label(item: Object) -> str:
    return f"{item['kind']} {item['metadata']['name']}"


def conditions(item: Object) -> Sequence[Object]:
    return item.get("status", {}).get("conditions") or ()


def meets(item: Object, condition: str) -> bool:
    """As `kubectl wait --for=condition=...` decides it."""
    name, _, wanted = condition.lower().partition("=")
    return any(
        (str(each.get("type")).lower(), str(each.get("status")).lower()) == (name, wanted or "true")
        for each in conditions(item)
    )


def runs_once(item: Object) -> bool:
    return bool(item["kind"] == "Job" or (item["kind"] == "Pod" and item["spec"].get("restartPolicy") != "Always"))


def is_over(item: Object) -> bool:
    if item["kind"] == "Job":
        return meets(item, "Complete") or meets(item, "Failed")
    return item["kind"] == "Pod" and item.get("status", {}).get("phase") in ("Succeeded", "Failed")


def is_done(item: Object) -> bool:
    """Whether there is nothing more to learn from watching it."""
    if item["kind"] == "Deployment":
        return bool(item.get("status", {}).get("availableReplicas", 0) >= item["spec"].get("replicas", 1))
    if item["kind"] == "Pod" and meets(item, "Ready"):
        # Without a probe, a container is ready from the moment that it starts.
        return all("readinessProbe" in container for container in item["spec"]["containers"])
    return item["kind"] not in WORKLOADS or is_over(item) or meets(item, "SuccessCriteriaMet")


def pods_of(item: Object, pods: Sequence[Object]) -> list[Object]:
    if item["kind"] == "Pod":
        return [item]
    labels = item["spec"].get("selector", {}).get("matchLabels") if item["kind"] in WORKLOADS else None
    return [pod for pod in pods if labels and labels.items() <= pod["metadata"].get("labels", {}).items()]


def dead_end(item: Object, pods: Sequence[Object]) -> str:
    """Why no further waiting can help. Empty if it may."""
    for container in (each for pod in pods_of(item, pods) for each in containers(pod)):
        waiting = container.get("state", {}).get("waiting", {})
        if waiting.get("reason") in _NO_IMAGE:
            return f"{label(item)} cannot get the image {container['image']} ({waiting['reason']})"
    if item["kind"] == "Job" and meets(item, "Failed"):
        reason = next(each.get("reason") for each in conditions(item) if each["type"] == "Failed")
        return f"{label(item)} failed ({reason})"
    if item["kind"] == "Pod" and item.get("status", {}).get("phase") == "Failed":
        return f"{label(item)} failed ({next(_exits(item, 'state'), item['status'].get('reason'))})"
    return ""


def fault(item: Object, pods: Sequence[Object]) -> str:
    """What has gone wrong with the work so far."""
    if reason := dead_end(item, pods):
        return reason
    if item["kind"] == "Job" and is_over(item) and not item["status"].get("succeeded"):
        return f"{label(item)} is complete without having run a Pod"
    if item["kind"] == "Job" and meets(item, "Suspended"):
        return f"{label(item)} is suspended, so it did not run"
    if not runs_once(item) and not is_done(item):
        for pod in pods_of(item, pods):
            if crash := next(_exits(pod, "lastState"), ""):
                return f"{label(item)} crashes ({crash})"
    return ""


def containers(pod: Object) -> list[Object]:
    status = pod.get("status", {})
    return [*status.get("initContainerStatuses", ()), *status.get("containerStatuses", ())]


def _exits(pod: Object, when: str) -> Iterator[str]:
    for container in containers(pod):
        if code := container.get(when, {}).get("terminated", {}).get("exitCode"):
            yield f"the container {container['name']} exited with status {code}"
