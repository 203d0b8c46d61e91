"""What becomes of the workloads that a command makes and waits for, even if it deletes them again."""

import re
from collections.abc import Callable, Iterator, Mapping
from datetime import UTC, datetime
from typing import Any

from hookcheck.harness.cluster import evidence, work
from hookcheck.harness.cluster.access import Object
from hookcheck.harness.cluster.api import Api, Reference
from hookcheck.harness.cluster.claims import lacking_class
from hookcheck.harness.cluster.follower import Follower
from hookcheck.harness.cluster.pods import containers, missing_images
from hookcheck.kubernetes.needs import Need, pod_needs
from hookcheck.kubernetes.objects import dig
from hookcheck.syntax.data import Map

_ONE_OFF = ("Job", "Pod")
_KINDS = (*_ONE_OFF, "Deployment", "StatefulSet", "DaemonSet", "ReplicaSet")
# What admission says of a Pod that it will never take. A quota that is only used up may come free.
_FINAL_REFUSAL = re.compile(r"must specify|(usage|ratio) per (Container|Pod)|violates PodSecurity")


class Workloads:
    """Each method takes an object as its manifest has it. Of one that makes no Pods, there is nothing to tell."""

    def __init__(self, api: Api, namespace: str, load_new_image: Callable[[str], bool]) -> None:
        self._api, self._namespace, self._load_new_image = api, namespace, load_new_image
        self._since = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        self._new_pods: dict[str, Object] = {}  # As they were last seen, by uid.
        self._deleted: set[str] = set()
        self._logs: dict[tuple[str, str], list[str]] = {}  # Of failed containers, by the Pod's uid and their name.
        self._late_images: set[str] = set()  # The kubelet is yet to try them again.
        self._follower = Follower(api, "/api/v1/pods", self._changed)

    def close(self) -> None:
        self._follower.close()

    def dead_end(self, document: Mapping[str, Any]) -> str:
        """Why it will never run, however long one waits: it lacks an image or a volume, or admission refuses it."""
        for image, reason in (each for pod in self._pods(document) for each in missing_images(pod)):
            if self._load_new_image(image):
                self._late_images.add(image)
            if image not in self._late_images:
                return f"{_label(document)} cannot get the image {image} ({reason})"
        for claim in self._claims(document):
            if reason := lacking_class(self._api, self._namespace_of(document), claim):
                return reason
        return next(filter(_FINAL_REFUSAL.search, self._refusals(document)), "")

    def lacks(self, document: Map) -> list[Need]:
        """The objects for want of which its Pod is held up now."""
        pods = self._pods(document)
        if not (_is_held_up(pods[-1]) if pods else any(self._refusals(document))):
            return []
        # Only the want of its account keeps a Pod from being made.
        needs = (need for need in pod_needs(document) if pods or need.kind == "ServiceAccount")
        namespace = self._namespace_of(document)
        return [need for need in needs if not self._api.find(Reference("v1", need.kind, namespace, need.name))]

    def fault(self, document: Map) -> str:
        """What has gone wrong with it, as far as that shows. Ask once the command has ended."""
        self._follower.catch_up()
        pods = self._pods(document)
        live = self._live(document)
        if any(map(_is_sound, [live] if live else pods[-1:])):
            return ""
        crashes = [crash for pod in pods for crash in work.crashes(pod, ()).values()]
        faults = (
            self.dead_end(document),
            *(f"{_label(document)} waits for the missing {need.kind} {need.name}" for need in self.lacks(document)),
            *(f"{_label(document)} failed ({crash})" for crash in reversed(crashes)),
            work.dead_end(live, pods) if live else "",
            *self._refusals(document),
            f"{_label(document)} {'did not finish' if document.get('kind') in _ONE_OFF else 'is not ready'}"
            if pods or live
            else "",
        )
        return next(filter(None, faults), "")

    def evidence(self, document: Mapping[str, Any]) -> str:
        """Its conditions, and the events and logs of its likeliest Pod."""
        if document.get("kind") not in _KINDS:
            return ""
        pods = sorted(self._pods(document), key=lambda pod: (not work.is_ready(pod), bool(_failed_runs(pod))))[-1:]
        gone = {"kind": document["kind"], "metadata": {"name": f"{_name(document)} (since deleted)"}}
        item = self._live(document) or (pods[0] if pods and document["kind"] == "Pod" else gone)
        lines = list(evidence.summary(item, self._events(document, pods)))
        for pod in pods:
            for name in (container["name"] for container in containers(pod)):
                lines += self._logs.get((pod["metadata"]["uid"], name)) or evidence.log(self._api, pod, name)
        return "\n".join(lines)

    def _changed(self, before: Object, after: Object) -> None:
        # A Pod is kept as it was before its deletion, which kills its containers.
        if not after or (before and after["metadata"]["uid"] not in self._new_pods):
            return
        if "deletionTimestamp" in after["metadata"]:
            self._deleted.add(after["metadata"]["uid"])
            return
        uid, pod = after["metadata"]["uid"], {**after, "kind": "Pod"}
        # A delete policy may soon take the log away, and a restart does so too.
        for container, _ in _failed_runs(after) - _failed_runs(before):
            if lines := evidence.log(self._api, pod, container):
                self._logs[uid, container] = lines
        self._new_pods = {**self._new_pods, uid: pod}

    def _pods(self, document: Object) -> list[Object]:
        kind, namespace = document.get("kind"), self._namespace_of(document)
        pods = [pod for pod in self._new_pods.values() if pod["metadata"]["namespace"] == namespace]
        if kind == "Pod":
            return [pod for pod in pods if _names(document, {"kind": "Pod", **pod["metadata"]})]
        if kind == "Job":
            return [pod for pod in pods if any(_names(document, owner) for owner in _owners(pod))]
        labels = dig(document, "spec", "template", "metadata", "labels") if kind in _KINDS else None
        if not labels or not isinstance(labels, dict):
            return []
        served = (pod for pod in pods if all(owner["kind"] != "Job" for owner in _owners(pod)))
        staying = (pod for pod in served if pod["metadata"]["uid"] not in self._deleted and _owners(pod))
        return [pod for pod in staying if labels.items() <= pod["metadata"].get("labels", {}).items()]

    def _claims(self, document: Object) -> Iterator[str]:
        """The one that it is, or those that its pending Pods mount."""
        if document.get("kind") == "PersistentVolumeClaim":
            yield _name(document)
        for pod in (pod for pod in self._pods(document) if not pod["spec"].get("nodeName")):
            mounted = (volume.get("persistentVolumeClaim") for volume in pod["spec"].get("volumes", ()))
            yield from (claim["claimName"] for claim in mounted if claim)

    def _live(self, document: Object) -> Object:
        name = dig(document, "metadata", "name")
        if not name and document.get("kind") in _ONE_OFF:  # The server drew one.
            pods = self._pods(document)[-1:]
            made = (each for pod in pods for each in (*_owners(pod), {"kind": "Pod", **pod["metadata"]}))
            name = next((each["name"] for each in made if _names(document, each)), "")
        if document.get("kind") not in _KINDS or not name:
            return {}
        version, namespace = str(document.get("apiVersion")), self._namespace_of(document)
        return self._api.find(Reference(version, document["kind"], namespace, str(name)))

    def _events(self, document: Object, pods: list[Object]) -> Iterator[Object]:
        uids = {pod["metadata"]["uid"] for pod in pods}
        owners = {owner["uid"] for pod in pods for owner in _owners(pod)}
        for event in evidence.events(self._api, self._namespace_of(document)):
            subject = event["involvedObject"]
            if document["kind"] == "Deployment" and subject.get("kind") == "ReplicaSet":
                subject = {"kind": "Deployment", "name": subject.get("name", "").rpartition("-")[0]}
            is_new = (event.get("lastTimestamp") or event["metadata"]["creationTimestamp"]) >= self._since
            # A hook has the name of its earlier runs, so only its Pod tells which events are its own.
            goes_by_name = not pods or document["kind"] not in _ONE_OFF
            if subject.get("uid") in uids | owners or (goes_by_name and is_new and _names(document, subject)):
                yield event

    def _refusals(self, document: Object) -> Iterator[str]:
        if document.get("kind") in _KINDS and not self._pods(document):
            for event in self._events(document, []):
                if event.get("reason") == "FailedCreate":
                    yield f"{_label(document)} gets no Pod: {event.get('message')}"

    def _namespace_of(self, document: Object) -> str:
        return str(dig(document, "metadata", "namespace") or self._namespace)


def _name(document: Object) -> str:
    return str(dig(document, "metadata", "name") or f"{dig(document, 'metadata', 'generateName')}*")


def _label(document: Object) -> str:
    return f"{document.get('kind')} {_name(document)}"


def _names(document: Object, reference: Object) -> bool:
    name, other = _name(document), str(reference.get("name"))
    is_named = other.startswith(name[:-1]) if name.endswith("*") else other == name
    return is_named and reference.get("kind") == document.get("kind")


def _owners(pod: Object) -> list[Object]:
    return list(pod["metadata"].get("ownerReferences", ()))


def _failed_runs(pod: Object) -> set[tuple[str, str]]:
    """Each container that has failed, with the id of that run."""
    ends = (
        (each["name"], each.get(when, {}).get("terminated", {}))
        for each in containers(pod)
        for when in ("state", "lastState")
    )
    return {(name, end.get("containerID", "")) for name, end in ends if end.get("exitCode")}


def _is_held_up(pod: Object) -> bool:
    """Not while an init container runs, which may be making what the next container needs."""
    states = [container.get("state", {}) for container in containers(pod)]
    if any(state.get("waiting", {}).get("reason") == "CreateContainerConfigError" for state in states):
        return True
    return pod.get("status", {}).get("phase") == "Pending" and all("waiting" in state for state in states)


def _is_sound(item: Object) -> bool:
    status = item.get("status", {})
    if item["kind"] == "Job":
        return work.meets(item, "Complete")
    if item["kind"] == "Pod":
        return status.get("phase") == "Succeeded" or (work.is_ready(item) and not work.runs_once(item))
    if item["kind"] == "DaemonSet":
        return bool(status.get("numberReady") == status.get("desiredNumberScheduled"))
    if item["kind"] == "Deployment":
        return work.is_ready(item)
    return bool(status.get("readyReplicas", 0) == item["spec"].get("replicas", 1))
