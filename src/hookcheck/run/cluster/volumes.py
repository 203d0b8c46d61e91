"""Gives each claim a volume, in place of the provisioner that its storage class names."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from http import HTTPStatus
from itertools import islice

from hookcheck.harness.cluster.access import Object
from hookcheck.harness.cluster.api import Api, ApiError, Stored
from hookcheck.harness.cluster.claims import STORAGE_CLASSES, pending_claims
from hookcheck.harness.cluster.follower import Follower
from hookcheck.harness.trace import StepRun
from hookcheck.model.cluster import VolumeStore
from hookcheck.model.errors import HookcheckError

# Kubernetes sets this once a claim has a class, fits no existing volume and, if the class says so, has a Pod.
_WANTED_FROM = "volume.kubernetes.io/storage-provisioner"
_PROVISIONED_BY = "pv.kubernetes.io/provisioned-by"
_MANAGER = {"app.kubernetes.io/managed-by": "hookcheck"}
_MOST_NAMED = 5
_VOLUMES = "/api/v1/persistentvolumes"


@contextmanager
def provisioned(api: Api, store: VolumeStore) -> Iterator[None]:
    def serve(_: Object, claim: Object) -> None:
        if claim and _awaits_a_volume(claim):
            _provision(api, store, claim)

    def reclaim(_: Object, volume: Object) -> None:
        if volume and _is_spent(volume):
            api.call("DELETE", f"{_VOLUMES}/{volume['metadata']['name']}", unless=[HTTPStatus.NOT_FOUND])

    with closing(Follower(api, "/api/v1/persistentvolumeclaims", serve)), closing(Follower(api, _VOLUMES, reclaim)):
        yield


def define_class(api: Api, name: str) -> None:
    """Like the default class, unless the cluster has one of that name."""
    classes = api.call("GET", STORAGE_CLASSES)["items"]
    if all(each["metadata"]["name"] != name for each in classes):
        provisioner = classes[0]["provisioner"] if classes else "hookcheck/directory"
        api.call(
            "POST",
            STORAGE_CLASSES,
            {"metadata": {"name": name}, "provisioner": provisioner, "allowVolumeExpansion": True},
        )


def with_pending_claims(run: StepRun, api: Api) -> StepRun:
    """A step that waited for a claim says only that it timed out."""
    if not run.failure and not any(wait.fault for wait in run.waits):
        return run
    try:
        claims = list(islice(pending_claims(api), _MOST_NAMED))
    except ApiError:
        return run
    waits = (replace(each, evidence="\n".join([each.evidence, *claims])) if each.fault else each for each in run.waits)
    return replace(run, failure=run.failure and "\n".join([run.failure, *claims]), waits=tuple(waits))


def _awaits_a_volume(claim: Object) -> bool:
    metadata = claim["metadata"]
    is_unbound = not claim["spec"].get("volumeName") and "deletionTimestamp" not in metadata
    return is_unbound and _WANTED_FROM in metadata.get("annotations", ())


def _is_spent(volume: Object) -> bool:
    is_ours = _MANAGER.items() <= volume["metadata"].get("labels", {}).items()
    is_released = volume.get("status", {}).get("phase") == "Released"
    return bool(is_ours and is_released and volume["spec"]["persistentVolumeReclaimPolicy"] == "Delete")


def _provision(api: Api, store: VolumeStore, claim: Object) -> None:
    metadata, spec = claim["metadata"], claim["spec"]
    name = f"pvc-{metadata['uid']}"
    if api.read(f"{_VOLUMES}/{name}"):
        return
    reference = {"apiVersion": "v1", "kind": "PersistentVolumeClaim"}
    reference |= {key: metadata[key] for key in ("namespace", "name", "uid")}
    class_name = metadata["annotations"].get("volume.beta.kubernetes.io/storage-class") or spec["storageClassName"]
    storage_class = api.read(f"{STORAGE_CLASSES}/{class_name}")
    try:
        _refuse_what_is_no_directory(spec)
        volume = {
            "apiVersion": "v1",
            "kind": "PersistentVolume",
            "metadata": {
                "name": name,
                "labels": _MANAGER,
                "annotations": {_PROVISIONED_BY: metadata["annotations"][_WANTED_FROM]},
            },
            "spec": {
                "claimRef": reference,
                "storageClassName": class_name,
                "accessModes": spec["accessModes"],
                "capacity": {"storage": spec["resources"]["requests"]["storage"]},
                "persistentVolumeReclaimPolicy": storage_class.get("reclaimPolicy", "Delete"),
                "hostPath": {"path": store.make_volume(name), "type": "DirectoryOrCreate"},
            },
        }
        api.call("POST", _VOLUMES, volume, unless=[HTTPStatus.CONFLICT])
    except HookcheckError as error:
        _tell(api, reference, error.cause)


def _refuse_what_is_no_directory(spec: Object) -> None:
    if spec.get("volumeMode") == "Block":
        raise HookcheckError("hookcheck has no block volumes")
    if spec.get("dataSource") or spec.get("dataSourceRef"):
        raise HookcheckError("hookcheck cannot fill a volume from a `dataSource`")
    if spec.get("selector"):
        raise HookcheckError("no volume matches its `selector`, and none is made for such a claim")


def _tell(api: Api, claim: Object, message: str) -> None:
    """In an event, as any provisioner does."""
    metadata = {"generateName": "hookcheck-", "namespace": claim["namespace"]}
    fields = {"involvedObject": claim, "type": "Warning", "reason": "ProvisioningFailed", "message": message}
    event = Stored("events", {"apiVersion": "v1", "kind": "Event", "metadata": metadata, **fields})
    api.call("POST", event.collection, event.body, unless=[HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND])
