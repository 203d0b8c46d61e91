"""Modules that change Kubernetes objects."""

from collections.abc import Iterator, Mapping

from hookcheck.effects.commands.kubectl import NODE_LABELS
from hookcheck.effects.commands.patches import fields_of, weigh_operations
from hookcheck.effects.modules.arguments import as_text, state, text, texts, undecided, value, volatility
from hookcheck.model.effect import Change, Hazard, Resource, Verb
from hookcheck.model.grammar import Feed, ModuleCall, ModuleGrammar, Outcome, RunCommand
from hookcheck.model.holes import is_known

_UNREAD = Change(Verb.RUN, Resource.CODE, "a Kubernetes definition")
_GENERATED = Hazard("creates another object, as it has `generateName` and no name")
BY_MODULE = "--field-manager=OpenAPI-Generator"  # The modules' client, which lets the server drop unknown fields.
# As in a server-side apply, the objects may be partial: parameters fill their gaps.
_APPLY = ("kubectl", "apply", "--server-side", BY_MODULE, "-f", "-")
_DELETE = ("kubectl", "delete", "--ignore-not-found", "-f", "-")
_Object = Mapping[object, object]


def _k8s(call: ModuleCall) -> Iterator[Outcome]:
    definition = value(call, "_definitions", "definition", "resource_definition", "inline", "inline_data")
    if definition is None and value(call, "src", "template", "file_reference") is not None:
        source, argv = text(call, "src"), _DELETE if state(call) == "absent" else _APPLY
        yield Feed(source, argv, (_UNREAD,)) if source and "://" not in source else _UNREAD
        return
    for found in _objects({} if definition is None else definition):
        if found is None:
            yield _UNREAD
            if state(call) != "absent":
                yield _object(call, "object", volatility(definition), ("/*",))
        else:
            yield from _apply(call, found)


def _objects(definition: object) -> Iterator[_Object | None]:
    """Each object of a definition, and None for each part that cannot be read."""
    if isinstance(definition, str):
        from hookcheck.effects.documents import documents_in

        documents = documents_in(definition)
        for document in [definition] if documents is None else documents:
            yield from [None] if isinstance(document, str) else _objects(document)
    elif isinstance(definition, list | tuple):
        for item in definition:
            yield from _objects(item)
    elif isinstance(definition, Mapping):
        is_list = str(definition.get("kind")).endswith("List") and "items" in definition
        yield from _objects(definition["items"]) if is_list else [definition]


def _apply(call: ModuleCall, found: _Object) -> Iterator[Outcome]:
    kind = as_text(found.get("kind") or text(call, "kind"))
    metadata = found.get("metadata")
    fields: _Object = metadata if isinstance(metadata, Mapping) else {}
    name = as_text(fields.get("name") or text(call, "name"))
    if state(call) == "absent":
        yield Change(Verb.DELETE, Resource.OBJECT, f"{kind.lower()}/{name}")
        return
    if _is_node(kind) and fields.get("labels"):
        yield undecided(call) if state(call) is None else NODE_LABELS
    elif (_is_node(kind) and isinstance(metadata, str)) or (not is_known(kind) and fields.get("labels")):
        yield _UNREAD
    prefix = fields.get("generateName") or text(call, "generate_name")
    # The historic module leaves an object that exists as it is.
    creates_only = call.name == "kubernetes" and state(call, "present") == "present"
    hazard = _GENERATED if prefix and not name else volatility(name, None if creates_only else found)
    yield Change(
        Verb.CHANGE, Resource.OBJECT, f"{kind.lower()}/{name or prefix}", hazard=hazard, parts=fields_of(found)
    )


def _is_node(kind: str) -> bool:
    return kind.lower() in ("node", "nodes", "no")


def _object(call: ModuleCall, kind: str, hazard: Hazard | None = None, parts: tuple[str, ...] = ()) -> Change:
    name = f"{text(call, 'kind', default=kind).lower()}/{text(call, 'name', 'release_name')}"
    return Change(Verb.CHANGE, Resource.OBJECT, name, hazard=hazard, parts=parts)


def _json_patch(call: ModuleCall) -> Iterator[Outcome]:
    kind, patch = text(call, "kind"), value(call, "patch")
    operations = []
    for operation in _objects(patch):
        if operation is None:
            yield _UNREAD
            continue
        action, pointer = operation.get("op"), as_text(operation.get("path"))
        if action != "test" and _is_node(kind) and pointer.startswith("/metadata/labels"):
            yield NODE_LABELS
        operations.append((action, pointer, as_text(operation.get("from", pointer))))
    hazard, fields = weigh_operations(operations)
    yield _object(call, "object", volatility(patch) or hazard, fields)


def _helm(call: ModuleCall) -> Iterator[Outcome]:
    values = [value(call, name) for name in ("values", "release_values", "set_values")]
    yield _object(call, "release", volatility(text(call, "name", "release_name"), values))


def _rollback(call: ModuleCall) -> Iterator[Outcome]:
    yield _object(call, "Deployment", Hazard("rolls back again"))


def _kube(call: ModuleCall) -> Iterator[Outcome]:
    """The module that installers carry in `library/`. It applies files, or deletes what is there."""
    if state(call) in ("absent", "stopped"):
        yield Change(Verb.DELETE, Resource.OBJECT, f"{text(call, 'resource')}/{text(call, 'name')}")
    elif state(call) != "exists":
        for file in texts(call, "filename", "files", "file", "filenames"):
            yield RunCommand(("kubectl", "apply", "-f", file))


def _kubectl(call: ModuleCall) -> Iterator[Outcome]:
    """Several unrelated modules have this name. Some take a command line, and the rest are like `kube`."""
    if line := text(call, "command", "cmd", "_raw_params"):
        operands = (*texts(call, "resource"), *texts(call, "name"), *text(call, "args").split())
        yield RunCommand(("kubectl", *line.split(), *operands))
    elif value(call, "filename", "files", "file", "filenames"):
        yield from _kube(call)
    else:
        yield Change(Verb.RUN, Resource.CODE, "the arguments of the module `kubectl`")


def _of_kind(kind: str) -> ModuleGrammar:
    return lambda call: [_object(call, kind)]


GRAMMARS: dict[str, ModuleGrammar] = {
    **dict.fromkeys(("k8s", "k8s_raw", "openshift_raw", "kubernetes"), _k8s),
    "helm": _helm,
    "kube": _kube,
    "kubectl": _kubectl,
    "k8s_drain": _of_kind("Node"),
    "k8s_json_patch": _json_patch,
    "k8s_rollback": _rollback,
    "k8s_scale": _of_kind("Deployment"),
    "k8s_service": _of_kind("Service"),
    "k8s_taint": _of_kind("Node"),
}
