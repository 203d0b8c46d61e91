"""Reads from an object's status how far its work has come."""

from collections.abc import Collection, Iterator, Sequence

from hookcheck.harness.cluster.access import Object
from hookcheck.harness.cluster.pods import containers, missing_images

WORKLOADS = ("Job", "Pod", "Deployment")
_WITHOUT_STATUS = ("ConfigMap", "Secret", "ServiceAccount", "Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding")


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
    return item["kind"] not in WORKLOADS or is_over(item) or meets(item, "SuccessCriteriaMet")


def is_ready(item: Object) -> bool:
    if item["kind"] != "Deployment":
        return meets(item, "Ready")
    # During a rollout, the old Pods keep a Deployment available.
    counts = (item.get("status", {}).get(name, 0) for name in ("replicas", "updatedReplicas", "availableReplicas"))
    return all(count == item["spec"].get("replicas", 1) for count in counts)


def pods_of(item: Object, pods: Sequence[Object]) -> list[Object]:
    if item["kind"] == "Pod":
        return [item]
    labels = item["spec"].get("selector", {}).get("matchLabels") if item["kind"] in WORKLOADS else None
    return [pod for pod in pods if labels and labels.items() <= pod["metadata"].get("labels", {}).items()]


def missing_image(item: Object, pods: Sequence[Object]) -> str:
    missing = (each for pod in pods_of(item, pods) for each in missing_images(pod))
    return next((f"{label(item)} cannot get the image {image} ({reason})" for image, reason in missing), "")


def unattainable(item: Object) -> str:
    """Why it will meet no condition that it does not meet now."""
    if item["kind"] in _WITHOUT_STATUS:
        return f"{label(item)} has no conditions, and the wait needs every object to meet it"
    return f"{label(item)} has already finished" if is_over(item) else ""


def dead_end(item: Object, pods: Sequence[Object]) -> str:
    """Why no further waiting can help. Empty if it may."""
    if reason := missing_image(item, pods):
        return reason
    if item["kind"] == "Job" and meets(item, "Failed"):
        cause = next(each.get("reason") for each in conditions(item) if each["type"] == "Failed")
        return f"{label(item)} failed ({cause})"
    if item["kind"] == "Pod" and item.get("status", {}).get("phase") == "Failed":
        exits = (_exit(*each) for each in _failures(item, "state"))
        return f"{label(item)} failed ({next(exits, item['status'].get('reason'))})"
    return ""


def fault(item: Object, pods: Sequence[Object], excused: Collection[str]) -> str:
    """What has gone wrong with the work so far. `excused` holds `crashes` that it had recovered from."""
    if reason := dead_end(item, pods):
        return reason
    if item["kind"] == "Job" and is_over(item) and not item["status"].get("succeeded"):
        return f"{label(item)} is complete without having run a Pod"
    if item["kind"] == "Job" and meets(item, "Suspended"):
        return f"{label(item)} is suspended, so it did not run"
    if not runs_once(item):
        for run, crash in crashes(item, pods).items():
            if run not in excused:
                return f"{label(item)} crashes ({crash})"
    return ""


def crashes(item: Object, pods: Sequence[Object]) -> dict[str, str]:
    """The latest runs of its containers that ended badly, by their ids."""
    staying = (pod for pod in pods_of(item, pods) if "deletionTimestamp" not in pod["metadata"])
    ended = (each for pod in staying for when in ("state", "lastState") for each in _failures(pod, when))
    return {end.get("containerID", name): _exit(name, end) for name, end in ended}


def images(pod: Object) -> list[str]:
    return [each["image"] for key in ("initContainers", "containers") for each in pod["spec"].get(key, ())]


def _failures(pod: Object, when: str) -> Iterator[tuple[str, Object]]:
    for container in containers(pod):
        if (end := container.get(when, {}).get("terminated", {})).get("exitCode"):
            yield container["name"], end


def _exit(container: str, end: Object) -> str:
    return f"the container {container} exited with status {end['exitCode']}"
