"""Finds a hook's objects through the API, as starting `kubectl get` for every look would take longer than the hook."""

from collections.abc import Iterator
from typing import Any

from hookcheck.harness.cluster.access import Object
from hookcheck.harness.cluster.api import Api, Reference
from hookcheck.syntax import yaml
from hookcheck.syntax.data import ParseError


def references(manifest: str, namespace: str) -> list[Reference] | None:
    """The objects that `kubectl apply -n` would make. None if only kubectl can tell."""
    try:
        found = [_reference(body, namespace) for body in _members(yaml.load_all(manifest))]
    except (ParseError, LookupError, TypeError, AttributeError):
        return None
    return found if all(isinstance(part, str) and part for each in found for part in each) else None


def pods(api: Api, namespace: str) -> list[Object]:
    return [{**pod, "kind": "Pod"} for pod in _listed(api, "pods", namespace)]


def events(api: Api, namespace: str) -> list[Object]:
    return _listed(api, "events", namespace)


def _listed(api: Api, plural: str, namespace: str) -> list[Object]:
    return list(api.read(f"/api/v1/namespaces/{namespace or 'default'}/{plural}").get("items") or ())


def _reference(body: Object, namespace: str) -> Reference:
    metadata = body["metadata"]
    return Reference(body["apiVersion"], body["kind"], metadata.get("namespace") or namespace, metadata["name"])


def _members(documents: list[Any]) -> Iterator[Any]:
    for document in filter(None, documents):
        yield from _members(document["items"]) if "items" in document else [document]
