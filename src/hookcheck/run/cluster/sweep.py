"""Puts a used cluster back as it was when it was new."""

import json
import time
from collections.abc import Mapping
from http import HTTPStatus
from itertools import chain, repeat
from pathlib import Path

from hookcheck.harness.cluster.api import Api, ApiError, Key, Stored
from hookcheck.model.errors import HookcheckError
from hookcheck.run.cluster import guard, log_tails
from hookcheck.run.cluster.normalise import chosen_taints, is_automatic, is_transient, normalise

Objects = Mapping[Key, Stored]

_SECONDS = 60
_QUIET_SECONDS = 1
_GONE = (HTTPStatus.NOT_FOUND,)
_AT_ONCE = {"gracePeriodSeconds": 0, "propagationPolicy": "Background"}
# First what could refuse the other requests, then namespaces, so that controllers can add nothing to them.
_GROUP_FIRST = "admissionregistration.k8s.io"


def baseline(api: Api, file: Path) -> Objects:
    """The objects of the new cluster. Its first user writes them down for all later ones."""
    if not file.exists():
        deadline = time.monotonic() + _SECONDS
        earlier, found = None, api.everything()
        while (earlier is None or earlier.keys() != found.keys()) and time.monotonic() < deadline:
            time.sleep(_QUIET_SECONDS)
            earlier, found = found, api.everything()
        draft = file.with_suffix(".draft")
        draft.touch(0o600)
        draft.write_text(json.dumps([(each.plural, each.body) for key, each in found.items() if not is_standing(key)]))
        draft.replace(file)
    return {stored.key: stored for stored in (Stored(*pair) for pair in json.loads(file.read_text()))}


def sweep(api: Api, new: Objects) -> None:
    """Raises `HookcheckError` if the cluster cannot be put back."""
    deadline = time.monotonic() + _SECONDS
    for pause in chain([0, 0], repeat(0.1)):  # The first two passes delete and finalize, and wait for nobody.
        found = api.everything()
        added = sorted((each for each in found.values() if _is_added(each, found, new)), key=_turn)
        altered = sorted((each for key, each in new.items() if _is_altered(each, found.get(key))), key=_turn)
        if not added and not altered:
            break
        refusal = ""
        for stored in (*added, *altered):
            try:
                if stored.key in new:
                    _restore(api, stored, found.get(stored.key))
                else:
                    _remove(api, stored, found)
            except ApiError as error:  # It may give way once the rest has gone.
                refusal = f": {error.message}"
        if time.monotonic() > deadline:
            left = ", ".join(str(stored.key) for stored in (*added, *altered)[:5])
            raise HookcheckError(
                f"the cluster could not be cleared of an earlier case ({left}){refusal}",
                "Run that case by itself, and without --hookcheck-keep-cluster.",
            )
        time.sleep(pause)
    for key in new:
        if key.kind == "Namespace" and not key.name.startswith("kube-"):
            _remove_events(api, key.name)


def is_standing(key: Key) -> bool:
    """Whether hookcheck made it for every case."""
    return guard.owns(key) or log_tails.owns(key)


def _turn(stored: Stored) -> tuple[bool, bool, bool]:
    return stored.key.group != _GROUP_FIRST, stored.key.kind != "Namespace", stored.key.kind == "Pod"


def _is_added(stored: Stored, found: Objects, new: Objects) -> bool:
    """What the control plane makes for the built-in objects, such as a new CoreDNS Pod, is left to it."""
    key = stored.key
    if key in new or is_standing(key):
        return False
    if not is_automatic(stored) or (key.namespace and Key("", "Namespace", "", key.namespace) not in new):
        return True
    owners = {owner["uid"] for owner in stored.metadata.get("ownerReferences", ())}
    if not owners:
        return key.kind not in ("Lease", "CertificateSigningRequest", "IPAddress")
    return all(_is_added(each, found, new) for each in found.values() if each.metadata.get("uid") in owners)


def _is_altered(original: Stored, now: Stored | None) -> bool:
    if is_transient(original):
        return False
    if now is None or "deletionTimestamp" in now.metadata:
        return True
    return now.body != original.body and normalise(now) != normalise(original)


def _remove(api: Api, stored: Stored, found: Objects) -> None:
    is_going = "deletionTimestamp" in stored.metadata
    # A definition's finalizer is what removes its objects from storage.
    if is_going and stored.metadata.get("finalizers") and stored.key.kind != "CustomResourceDefinition":
        api.call("PATCH", stored.path, {"metadata": {"finalizers": None}}, unless=_GONE)
    if stored.key.kind != "Namespace" or not is_going:
        api.call("DELETE", stored.path, _AT_ONCE, unless=_GONE)
    elif not any(key.namespace == stored.key.name for key in found):
        # It is empty, which the namespace controller would take over five seconds to find out.
        _remove_events(api, stored.key.name)
        api.call("PUT", f"{stored.path}/finalize", {**stored.body, "spec": {"finalizers": []}}, unless=_GONE)


def _remove_events(api: Api, namespace: str) -> None:
    api.call("DELETE", f"/api/v1/namespaces/{namespace}/events", unless=_GONE)


def _restore(api: Api, original: Stored, now: Stored | None) -> None:
    metadata = {name: value for name, value in original.metadata.items() if name not in ("uid", "resourceVersion")}
    body = {**original.body, "metadata": metadata}
    if original.key.kind == "Node":
        body["spec"] = {**body["spec"], "taints": chosen_taints(body)}
    if now is None:
        api.call("POST", original.collection, body)
    elif "deletionTimestamp" in now.metadata:
        api.call("PATCH", now.path, {"metadata": {"finalizers": None}}, unless=_GONE)
    else:
        metadata["resourceVersion"] = now.metadata["resourceVersion"]
        is_immutable = not api.call("PUT", now.path, body, unless=[HTTPStatus.UNPROCESSABLE_ENTITY])
        if is_immutable and original.key.kind not in ("Node", "Namespace"):
            api.call("DELETE", now.path, _AT_ONCE)
