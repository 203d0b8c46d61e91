"""Names a hook's objects for the API, as starting `kubectl get` for every look would take longer than the hook."""

from collections.abc import Iterator
from typing import Any

from hookcheck.harness.cluster.access import Object
from hookcheck.harness.cluster.api import Reference
from hookcheck.syntax import yaml
from hookcheck.syntax.data import ParseError


def references(manifest: str, namespace: str) -> list[Reference] | None:
    """The objects that `kubectl apply -n` would make. None if only kubectl can tell."""
    try:
        found = [_reference(body, namespace) for body in _members(yaml.load_all(manifest))]
    except (ParseError, LookupError, TypeError, AttributeError):
        return None
    return found if all(isinstance(part, str) and part for each in found for part in each) else None


def _reference(body: Object, namespace: str) -> Reference:
    metadata = body["metadata"]
    return Reference(body["apiVersion"], body["kind"], metadata.get("namespace") or namespace, metadata["name"])


def _members(documents: list[Any]) -> Iterator[Any]:
    for document in filter(None, documents):
        yield from _members(document["items"]) if "items" in document else [document]
