"""Makes a DSF's namespaces as Helmsman does, each with its LimitRange and its ResourceQuota."""

import json
from collections.abc import Iterable, Iterator, Sequence

from hookcheck.formats.helmsman.fields import LIMIT, QUOTAS, RESOURCES, TOML_QUOTAS, Fields, as_string, value_of
from hookcheck.formats.helmsman.platform.sources import known
from hookcheck.formats.helmsman.recognition import TOML
from hookcheck.formats.helmsman.releases import Deployment
from hookcheck.harness.cluster.access import Object
from hookcheck.harness.cluster.api import Reference
from hookcheck.harness.cluster.workstation import Workstation
from hookcheck.model.errors import HookcheckError
from hookcheck.syntax.data import Map, mappings

_QUOTA = "resource-quota"


def make(deployment: Deployment, workstation: Workstation) -> None:
    if override := deployment.invocation.namespace_override:
        workstation.make_namespace(override)
        return
    # With `--no-ns` the namespaces are there already, and what the DSF says of them counts for nothing.
    is_bare = deployment.invocation.has("no-ns")
    for name, layers in deployment.readings[0].state.namespace_layers.items():
        workstation.make_namespace(known(name), {} if is_bare else metadata(layers))
        if not is_bare and (wanted := policies(layers)):
            _apply(wanted, name, workstation)


def metadata(layers: Sequence[Fields]) -> Object:
    """`layers` are what each file says of the namespace. Their maps and lists add up."""
    tables = {name: _merged(value_of(layer, name) for layer in layers) for name in ("labels", "annotations")}
    return {name: table for name, table in tables.items() if table}


def policies(layers: Sequence[Fields]) -> list[Object]:
    limits = [_limit(item) for layer in layers for item in mappings(value_of(layer, "limits"))]
    hard = dict(pair for layer in layers for pair in _quotas(value_of(layer, "quotas")))
    specs = (("LimitRange", "limit-range", "limits", limits), ("ResourceQuota", _QUOTA, "hard", hard))
    return [
        {"apiVersion": "v1", "kind": kind, "metadata": {"name": name}, "spec": {key: content}}
        for kind, name, key, content in specs
        if content
    ]


def _apply(objects: Sequence[Object], namespace: str, workstation: Workstation) -> None:
    document = json.dumps({"apiVersion": "v1", "kind": "List", "items": objects})
    result = workstation.run(["kubectl", "apply", "-n", namespace, "-f", "-"], stdin=document)
    if result.failure:
        raise HookcheckError(f"the limits and quotas of the namespace {namespace} were refused: {result.output}")
    if any(each["kind"] == "ResourceQuota" for each in objects):
        workstation.await_controller(Reference("v1", "ResourceQuota", namespace, _QUOTA), _is_in_force)


def _is_in_force(quota: Object) -> bool:
    """Admission goes by the status, which a controller copies from the spec."""
    return bool(quota) and quota.get("status", {}).get("hard") == quota["spec"]["hard"]


def _limit(item: Map) -> Object:
    limit: dict[str, object] = {"type": _scalars(item).get("type", "")}
    for name in (name for name, kind in LIMIT.items() if kind is dict):
        given = _scalars(_part(item, name))
        limit[name] = {resource: given[resource] for resource in RESOURCES if given.get(resource)}
    return limit


def _quotas(table: object) -> Iterator[tuple[str, str]]:
    given = _scalars(table)
    is_toml = isinstance(table, Map) and table.span.path.suffix.lower() in TOML
    for name, in_toml in zip(QUOTAS, TOML_QUOTAS, strict=True):
        if value := given.get(in_toml.lower() if is_toml else name):
            yield name, value
    for custom in map(_scalars, mappings(_part(table, "customQuotas"))):
        yield custom.get("name", ""), custom.get("value", "")


def _merged(tables: Iterable[object]) -> dict[str, str]:
    return {known(str(key)): known(as_string(each, key)) for each in tables if isinstance(each, Map) for key in each}


def _scalars(table: object) -> dict[str, str]:
    """By their keys in lower case, as Go matches them in any."""
    return {key.lower(): value for key, value in _merged([table]).items()}


def _part(table: object, name: str) -> object:
    items = table.items() if isinstance(table, Map) else ()
    return next((value for key, value in items if str(key).lower() == name.lower()), None)
