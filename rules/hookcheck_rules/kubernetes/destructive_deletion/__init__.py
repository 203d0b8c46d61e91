import posixpath
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from hookcheck.api import Activity, Effect, Inspection, ParseError, Problem, Resource, Verb, is_known, show
from hookcheck_rules.repeats import once_each

_NAMESPACE, _CLAIM, _VOLUME, _DEFINITION = "namespace", "claim", "volume", "CustomResourceDefinition"
_MANIFEST = "manifest"  # Named by `-f` or `-k`: a directory, a URL, or a file that lint could not read.
_KINDS = {
    **dict.fromkeys(("namespace", "ns"), _NAMESPACE),
    **dict.fromkeys(("persistentvolumeclaim", "pvc"), _CLAIM),
    **dict.fromkeys(("persistentvolume", "pv"), _VOLUME),
    **dict.fromkeys(("customresourcedefinition", "crd"), _DEFINITION),
}
_LOSSES = {
    _NAMESPACE: "everything inside",
    _CLAIM: "the data",
    _VOLUME: "the data",
    _DEFINITION: "the custom resources",
}
_DEPLOYING_STAGE = re.compile(r"(?<!un)install|upgrade|rollback|sync(?!fail)", re.IGNORECASE)
_INSTALLERS = ("kubeadm", "openfuyao")  # Each of their stages sets a cluster up.
_ONLY_CHANGING = frozenset({"patch", "label", "annotate"})
_OF_DEFINITIONS = re.compile(r"(?<![a-z])crds?(?![a-z])", re.IGNORECASE)


def inspect(inspection: Inspection) -> Iterator[Problem]:
    return once_each(
        problem
        for activity in inspection.activities
        if inspection.bundle.format in _INSTALLERS or _DEPLOYING_STAGE.search(activity.hook.stage)
        for problem in _problems(activity, inspection)
    )


def _problems(activity: Activity, inspection: Inspection) -> Iterator[Problem]:
    deletions = [
        (position, effect)
        for position, effect in enumerate(activity.effects)
        if effect.change.resource is Resource.OBJECT and effect.change.verb is Verb.DELETE
    ]
    made = _made_objects(activity) if deletions else {}
    # Of what it makes and later deletes, it may also clear leftovers first. What it only makes again has lost its data.
    scratch = {_identity(each) for at, each in deletions if made.get(_identity(each), at + 1) <= at}
    for _, effect in deletions:
        for kind, name in _objects(effect, activity, inspection):
            if _identity(effect) in scratch or (
                kind == _CLAIM and (_NAMESPACE, _namespace(effect.operands)) in scratch
            ):
                continue
            what = f"the {kind} `{show(name)}`" if name and is_known(name) else f"{kind}s"
            message = f"this deletes {what} during an installation or upgrade, which loses {_LOSSES[kind]}"
            yield Problem(
                "destructive-deletion", message, effect.span, effect.via, stage=effect.stage, causes=(effect,)
            )


def _identity(effect: Effect) -> tuple[str, str]:
    """The kind is empty for one that holds no data."""
    kind, _, name = effect.change.name.partition("/")
    if kind == "project" and "oc" in map(posixpath.basename, effect.operands[:1]):  # OpenShift's namespace.
        return _NAMESPACE, name
    return _MANIFEST if kind == _MANIFEST else _KINDS.get(kind.removesuffix("s"), _KINDS.get(kind, "")), name


def _objects(effect: Effect, activity: Activity, inspection: Inspection) -> Iterator[tuple[str, str]]:
    kind, name = _identity(effect)
    if kind in _LOSSES:
        yield kind, name
    elif kind == _MANIFEST:
        documents = list(_documents_in_directory(name, effect, activity, inspection))
        for document in documents:
            if kind := _KINDS.get(str(document.get("kind")).lower(), ""):
                yield kind, ""
        if not documents and _OF_DEFINITIONS.search(show(posixpath.basename(name.rstrip("/")))):
            yield _DEFINITION, ""


def _documents_in_directory(
    written: str, effect: Effect, activity: Activity, inspection: Inspection
) -> Iterator[dict[object, object]]:
    files = inspection.project.files
    uses = (use for use in activity.file_uses if use.span == effect.span and use.written == written)
    directory = next((path for use in uses for path in use.candidates if files.is_dir(path)), None)
    is_deep = not {"-R", "--recursive", "-k", "--kustomize"}.isdisjoint(effect.operands)
    for file in files.yaml_below(directory) if directory else ():
        try:
            documents = files.documents(file) if is_deep or file.parent == directory else []
        except ParseError:
            continue
        yield from (document for document in documents if isinstance(document, dict))


def _made_objects(activity: Activity) -> dict[tuple[str, str], int]:
    """The position among the hook's effects at which it first makes each object."""
    made = _piped_namespaces(activity)
    for position, effect in enumerate(activity.effects):
        is_making = effect.change.verb is not Verb.DELETE and _ONLY_CHANGING.isdisjoint(effect.operands)
        if is_making and effect.change.resource is Resource.OBJECT and all(identity := _identity(effect)):
            made.setdefault(identity, position)
    return made


def _piped_namespaces(activity: Activity) -> dict[tuple[str, str], int]:
    """`kubectl create namespace NAME --dry-run=client -o yaml | kubectl apply -f -` has no effect with that name."""
    found: dict[tuple[str, str], int] = {}
    for command in activity.commands:
        for verb, kind, name in zip(command.args, command.args[1:], command.args[2:], strict=False):
            if verb == "create" and kind in ("ns", "namespace"):
                found.setdefault((_NAMESPACE, name), command.position)
    return found


def _namespace(words: Sequence[str]) -> str:
    split = [part for word in words for part in (word.split("=", 1) if word.startswith("-") else [word])]
    return next((name for flag, name in pairwise(split) if flag in ("-n", "--namespace")), "")
