"""Offers a bundle's own objects to the API server, as a dry run."""

import json
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path

from hookcheck.harness.cluster.access import Object
from hookcheck.harness.cluster.api import Api, ApiError, Stored
from hookcheck.hookspecs import traits_of
from hookcheck.model.bundle import Bundle
from hookcheck.model.traits import ObjectKind
from hookcheck.run.cluster.account import DEFINITIONS
from hookcheck.syntax.data import ParseError
from hookcheck.syntax.files import Files

_ESTABLISH_SECONDS = 10


@dataclass(frozen=True, slots=True)
class Offered(Stored):
    expected: ObjectKind  # It is sent to this kind's collection, whatever its own `apiVersion` says.


def stand_ins(bundle: Bundle) -> tuple[str, ...]:
    return tuple({kind.stand_in: None for kind in traits_of(bundle).object_kinds if kind.stand_in})


def objects_of(bundle: Bundle, files: Files) -> list[tuple[Path, Offered]]:
    """What the operator would apply to the management cluster. A file that cannot be parsed is lint's to report."""
    kinds = {kind.name: kind for kind in traits_of(bundle).object_kinds}
    if not kinds:
        return []
    paths = sorted(bundle.path.rglob("*")) if bundle.path.is_dir() else [bundle.path]
    return [
        (file, Offered(kind.plural, _in_a_namespace(body), kind))
        for file in paths
        if file.suffix in (".yaml", ".yml", ".json") and files.is_file(file) and not file.is_symlink()
        for body in _documents(file, files)
        if (kind := kinds.get(str(body.get("kind")))) and isinstance(body.get("metadata"), dict)
    ]


def refusals(api: Api, objects: Sequence[tuple[Path, Offered]]) -> Iterator[tuple[Path, str]]:
    for file, stored in objects:
        kind, namespace = stored.expected, stored.metadata["namespace"]
        collection = Stored(stored.plural, {**stored.body, "apiVersion": kind.api_version}).collection
        try:
            api.call("POST", "/api/v1/namespaces", {"metadata": {"name": namespace}}, unless=[HTTPStatus.CONFLICT])
            if kind.stand_in:
                _define(api, kind, collection)
            api.call("POST", collection, stored.body, dryRun="All", fieldValidation="Strict")
        except ApiError as error:
            if not error.status:
                raise
            yield file, f"the API server refuses {kind.name} {stored.metadata.get('name', '')}: {error.message}"


def _in_a_namespace(body: Object) -> Object:
    return {**body, "metadata": {**body["metadata"], "namespace": body["metadata"].get("namespace") or "default"}}


def _define(api: Api, kind: ObjectKind, collection: str) -> None:
    group, _, version = kind.api_version.partition("/")
    anything = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    schema = {"openAPIV3Schema": {"type": "object", "properties": {"spec": anything, "status": anything}}}
    spec = {
        "group": group,
        "scope": "Namespaced",
        "names": {"kind": kind.name, "plural": kind.plural},
        "versions": [{"name": version, "served": True, "storage": True, "schema": schema}],
    }
    definition = {"metadata": {"name": f"{kind.plural}.{group}"}, "spec": spec}
    api.call("POST", DEFINITIONS, definition, unless=[HTTPStatus.CONFLICT])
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
