"""Applies a case's files of objects from inside its node, as a hook would, so that the guard judges them."""

import json
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from hookcheck.harness.cluster.access import Object
from hookcheck.harness.cluster.api import Api
from hookcheck.model.errors import HookcheckError
from hookcheck.model.node import Node
from hookcheck.project import Project
from hookcheck.run.cluster import account
from hookcheck.run.report.masking import Mask
from hookcheck.secrets import secret_data
from hookcheck.syntax.data import ParseError, plain

_SUFFIXES = (".yaml", ".yml", ".json")
_DEFINITION = "CustomResourceDefinition"
# On the server, as a large definition does not fit in the annotation that the client keeps.
_APPLY = ("kubectl", "apply", "--server-side", "--force-conflicts", "--filename=-")
_SECONDS = 60
_REMEDY = "Correct the file, or `prepare.objects` in the case."


@dataclass(frozen=True, slots=True)
class Manifest:
    name: str
    text: str
    objects: Sequence[Object]


def read(paths: Iterable[Path], project: Project) -> list[Manifest]:
    """Raises `HookcheckError` for a file that does not hold Kubernetes objects."""
    manifests = []
    for path in paths:
        found = [path]
        if project.files.is_dir(path):
            found = sorted(each for each in project.files.below(path) if each.suffix in _SUFFIXES)
        own = [manifest for file in found if (manifest := _manifest(file, project)).objects]
        if not own:
            raise HookcheckError(f"the seed {project.display(path)} holds no object", _REMEDY)
        manifests += own
    return manifests


def apply(manifests: Sequence[Manifest], node: Node, api: Api) -> None:
    """The files may be in any order: one that fails is tried again once the definitions are served."""
    objects = [item for manifest in manifests for item in manifest.objects]
    _make_namespaces(objects, node, api)
    refused = [manifest for manifest in manifests if _refusal(manifest.text, node)]
    for manifest in manifests:
        for item in manifest.objects:
            if item["kind"] == _DEFINITION:
                _await_definition(str(item["metadata"]["name"]), manifest, api)
    # Those with definitions come first: the fault of another file may follow from theirs.
    for manifest in sorted(refused, key=lambda each: all(item["kind"] != _DEFINITION for item in each.objects)):
        if refusal := _refusal(manifest.text, node):
            secrets = [value for item in objects if item["kind"] == "Secret" for value in _values(item)]
            raise HookcheckError(
                f"the cluster refuses the seed {manifest.name}: {Mask(secrets).text(refusal)}", _REMEDY
            )


def _manifest(path: Path, project: Project) -> Manifest:
    name, files = project.display(path), project.files
    try:
        documents = [files.json(path)] if path.suffix == ".json" else files.documents(path)
        return Manifest(name, str(files.text(path)), list(_members(plain(documents), name)))
    except ParseError as error:
        raise HookcheckError(f"the seed {name}:{error.span.line} cannot be read: {error.message}", _REMEDY) from None


def _members(documents: Iterable[object], name: str) -> Iterator[Object]:
    for item in filter(None, documents):
        if isinstance(item, dict) and isinstance(item.get("items"), list):
            yield from _members(item["items"], name)
            continue
        is_object = isinstance(item, dict) and item.get("apiVersion") and item.get("kind")
        if not (isinstance(item, dict) and is_object and isinstance(item.get("metadata"), dict)):
            raise HookcheckError(f"the seed {name} has a document without `apiVersion`, `kind` or `metadata`", _REMEDY)
        if not item["metadata"].get("name"):
            raise HookcheckError(f"the seed {name} has a {item['kind']} without a name", _REMEDY)
        yield item


def _values(secret: Object) -> Iterator[str]:
    """Also those that are no strings, as the refusal quotes them."""
    yield from secret_data.of_object(secret)
    for data in (secret.get("data"), secret.get("stringData")):
        yield from map(str, data.values() if isinstance(data, dict) else filter(None, [data]))


def _make_namespaces(objects: Sequence[Object], node: Node, api: Api) -> None:
    """A cluster that has an object has its namespace. One that cannot be made fails the file that names it."""
    names = {item["metadata"].get("name" if item["kind"] == "Namespace" else "namespace") for item in objects}
    existing = _namespaces(api)
    if missing := sorted({str(name) for name in names if name} - existing):
        items = [{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}} for name in missing]
        _refusal(json.dumps({"apiVersion": "v1", "kind": "List", "items": items}), node)
        made = _namespaces(api) - existing
        # The API server refuses Pods until a controller has made this account.
        _until(lambda: all(api.read(f"/api/v1/namespaces/{name}/serviceaccounts/default") for name in made))


def _namespaces(api: Api) -> set[str]:
    return {item["metadata"]["name"] for item in api.call("GET", "/api/v1/namespaces")["items"]}


def _await_definition(name: str, manifest: Manifest, api: Api) -> None:
    def stored() -> Object:
        listed = api.call("GET", account.DEFINITIONS, fieldSelector=f"metadata.name={name}")["items"]
        return listed[0] if listed else {}

    def is_settled() -> bool:
        definition = stored()
        return not definition or bool(_conflict(definition)) or _is_served(definition, api)

    if not _until(is_settled) or _conflict(stored()):
        why = _conflict(stored()) or f"it took more than {_SECONDS} s"
        raise HookcheckError(f"{_DEFINITION} {name} of the seed {manifest.name} is not established: {why}", _REMEDY)


def _conflict(definition: Object) -> str:
    conditions = definition.get("status", {}).get("conditions") or ()
    refused = (each for each in conditions if (each["type"], each["status"]) == ("NamesAccepted", "False"))
    return next((str(each["message"]) for each in refused), "")


def _is_served(definition: Object, api: Api) -> bool:
    """Discovery lists a kind only once it is established."""
    spec = definition["spec"]
    for version in (each["name"] for each in spec["versions"] if each["served"]):
        resources = api.read(f"/apis/{spec['group']}/{version}").get("resources") or ()
        if all(resource["name"] != spec["names"]["plural"] for resource in resources):
            return False
    return account.may_alter(api, spec["group"])


def _until(holds: Callable[[], bool]) -> bool:
    deadline = time.monotonic() + _SECONDS
    while not holds():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.05)
    return True


def _refusal(text: str, node: Node) -> str:
    done = node.run(_APPLY, stdin=text.encode(errors="replace"), timeout=10 * _SECONDS)
    if done.timed_out:
        return "kubectl did not finish"
    return done.stderr.decode(errors="replace").strip() or f"exit status {done.code}" if done.code else ""
