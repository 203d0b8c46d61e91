"""Says why a volume claim is pending."""

import json
from collections.abc import Iterator
from urllib.parse import quote

from hookcheck.harness.cluster.access import Object
from hookcheck.harness.cluster.api import Api, Reference

STORAGE_CLASSES = "/apis/storage.k8s.io/v1/storageclasses"


def pending_claims(api: Api) -> Iterator[str]:
    """A sentence for each."""
    for claim in api.read("/api/v1/persistentvolumeclaims").get("items") or ():
        metadata = claim["metadata"]
        if claim.get("status", {}).get("phase") == "Pending" and "deletionTimestamp" not in metadata:
            yield f"PersistentVolumeClaim {metadata['namespace']}/{metadata['name']} is pending: {_why(api, claim)}"


def lacking_class(api: Api, namespace: str, name: str) -> str:
    """Why no wait can give this claim a volume. Empty if one may."""
    claim = api.find(Reference("v1", "PersistentVolumeClaim", namespace, name))
    wanted = claim.get("spec", {}).get("storageClassName")
    if not wanted or claim["spec"].get("volumeName") or api.read(f"{STORAGE_CLASSES}/{quote(wanted, safe='')}"):
        return ""
    volumes = api.read("/api/v1/persistentvolumes").get("items") or ()
    if any(volume["spec"].get("storageClassName") == wanted for volume in volumes):
        return ""
    return f"PersistentVolumeClaim {name} cannot get a volume"


def _why(api: Api, claim: Object) -> str:
    metadata, spec = claim["metadata"], claim["spec"]
    if volume := spec.get("volumeName"):
        return f"it waits for the PersistentVolume {volume}"
    if not (name := spec.get("storageClassName")):
        return "it has no storage class, and no PersistentVolume fits it"
    if not api.read(f"{STORAGE_CLASSES}/{quote(name, safe='')}"):
        return (
            f"the cluster has no StorageClass {name}."
            f" If yours has, give the case `prepare.storage_classes = [{json.dumps(name)}]`"
        )
    events = api.call(
        "GET",
        f"/api/v1/namespaces/{metadata['namespace']}/events",
        fieldSelector=f"involvedObject.uid={metadata['uid']}",
    )["items"]
    telling = sorted(events, key=lambda event: (event.get("type") == "Warning", event["metadata"]["creationTimestamp"]))
    return str(telling[-1].get("message")) if telling else "it has no volume yet"
