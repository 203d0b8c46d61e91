"""Offers a bundle's own objects to the API server, as a dry run."""

import json
import time
from collections.abc import Iterator, Sequence
from http import HTTPStatus
from pathlib import Path

from hookcheck.harness.cluster.access import Object
from hookcheck.harness.cluster.api import Api, ApiError, Stored
from hookcheck.model.bundle import Bundle
from hookcheck.syntax.data import ParseError
from hookcheck.syntax.files import Files

STAND_IN = "definitions of the day-2 kinds that take any `spec`: the API server judged only the rest of each object"

_PLURALS = {
    "day2": {"HostOSConfiguration": "hostosconfigurations", "HostOSConfigurationModules": "hostosconfigurationmodules"},
    "openfuyao": {"ConfigMap": "configmaps"},
}
_DAY2_GROUP, _DAY2_VERSION = "kaas.mirantis.com", "v1alpha1"
_ESTABLISH_SECONDS = 10


def objects_of(bundle: Bundle, files: Files) -> list[tuple[Path, Stored]]:
    """What the operator would apply to the management cluster. A file that cannot be parsed is lint's to report."""
    plurals = _PLURALS.get(bundle.format, {})
    if not plurals:
        return []
    paths = sorted(bundle.path.rglob("*")) if bundle.path.is_dir() else [bundle.path]
    return [
        (file, Stored(plurals[body["kind"]], _in_a_namespace(body)))
        for file in paths
        if file.suffix in (".yaml", ".yml", ".json") and files.is_file(file) and not file.is_symlink()
        for body in _documents(file, files)
        if str(body.get("kind")) in plurals and isinstance(body.get("metadata"), dict)
    ]


def refusals(api: Api, objects: Sequence[tuple[Path, Stored]]) -> Iterator[tuple[Path, str]]:
    for file, stored in objects:
        kind, namespace = stored.body["kind"], stored.metadata["namespace"]
        version = "v1" if kind == "ConfigMap" else f"{_DAY2_GROUP}/{_DAY2_VERSION}"
        collection = Stored(stored.plural, {**stored.body, "apiVersion": version}).collection
        try:
            api.call("POST", "/api/v1/namespaces", {"metadata": {"name": namespace}}, unless=[HTTPStatus.CONFLICT])
            if kind != "ConfigMap":
                _define(api, kind, stored.plural, collection)
            api.call("POST", collection, stored.body, dryRun="All", fieldValidation="Strict")
        except ApiError as error:
            if not error.status:
                raise
            yield file, f"the API server refuses {kind} {stored.metadata.get('name', '')}: {error.message}"


def _in_a_namespace(body: Object) -> Object:
    return {**body, "metadata": {**body["metadata"], "namespace": body["metadata"].get("namespace") or "default"}}


def _define(api: Api, kind: str, plural: str, collection: str) -> None:
    anything = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    schema = {"openAPIV3Schema": {"type": "object", "properties": {"spec": anything, "status": anything}}}
    spec = {
        "group": _DAY2_GROUP,
        "scope": "Namespaced",
        "names": {"kind": kind, "plural": plural},
        "versions": [{"name": _DAY2_VERSION, "served": True, "storage": True, "schema": schema}],
    }
    definition = {"metadata": {"name": f"{plural}.{_DAY2_GROUP}"}, "spec": spec}
    api.call(
        "POST", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", definition, unless=[HTTPStatus.CONFLICT]
    )
    deadline = time.monotonic() + _ESTABLISH_SECONDS
    while not api.call("GET", collection, unless=[HTTPStatus.NOT_FOUND]) and time.monotonic() < deadline:
        time.sleep(0.1)


def _documents(file: Path, files: Files) -> list[Object]:
    try:
        documents = json.loads(json.dumps(files.documents(file), default=str))
    except (ParseError, ValueError, TypeError):
        return []
    mappings = [each for each in documents if isinstance(each, dict)]
    listed = [each["items"] for each in mappings if isinstance(each.get("items"), list)]
    return [*mappings, *(item for items in listed for item in items if isinstance(item, dict))]
