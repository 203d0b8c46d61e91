"""kubectl."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple

from hookcheck.effects.commands.options import Options, pflag
from hookcheck.effects.commands.outcomes import (
    Outcomes,
    changed,
    exists,
    from_verb,
    gone,
    random_output,
    unread,
    unseen,
    words,
    written,
)
from hookcheck.effects.commands.patches import GONE, fields_of, weigh_operations
from hookcheck.effects.commands.readings import UnknownSubcommandError, parsed_by
from hookcheck.effects.commands.streams import FOUND
from hookcheck.effects.documents import documents_in
from hookcheck.model.effect import Change, Hazard, Resource, Verb
from hookcheck.model.grammar import Command, CommandGrammar, Feed, Output, RunCommand
from hookcheck.model.holes import Hole, hole_names, is_known

NODE_LABELS = Change(Verb.CHANGE, Resource.NODE_LABELS, "Kubernetes node labels")

SYNTAX = pflag(
    """
    -n --namespace --context --kubeconfig --cluster --user -s --server --token --as --as-group --as-uid --username
    --password --request-timeout --certificate-authority --client-certificate --client-key --tls-server-name --cache-dir
    --profile --profile-output --log-flush-frequency --vmodule --kuberc -v --v
    -l --selector --field-selector -o --output -f --filename -k --kustomize -p --patch --patch-file --type --image
    --from --from-literal --from-file --from-env-file
    --name --port --target-port --timeout --grace-period --field-manager --resource-version -c --container --cert --key
    --clusterrole --role --serviceaccount --group --verb --resource --resource-name --subresource --replicas --env
    --template --sort-by -L --label-columns --for --to-revision --docker-server --docker-username --docker-password
    --docker-email --restart --labels --overrides --image-pull-policy --schedule --duration --min --max --cpu-percent
    --tail --since --raw --chunk-size --pod-selector --protocol --tcp --hard --rule --class --value --prune-allowlist
    """,
    """
    --dry-run --local --overwrite --all -A --all-namespaces --list --force --wait --cascade --now --ignore-not-found
    --validate --server-side --force-conflicts --prune -R --recursive --record --save-config -i --stdin -t --tty --rm -q
    --quiet --command --no-headers --show-labels -w --watch --insecure-skip-tls-verify --ignore-daemonsets --embed-certs
    --delete-emptydir-data --delete-local-data --disable-eviction --warnings-as-errors --match-server-version --client
    --short --flatten --minify --show-managed-fields --disable-compression --privileged --attach
    """,
)
_ANOTHER_VALUE = Hazard("sets another value, as it is random or holds the time")
# These change nothing that a rule is about, and do the same each time.
_QUIET = words(
    """
    get describe logs wait exec attach drain cordon uncordon scale config version top explain diff auth api-resources
    api-versions cluster-info completion kustomize events port-forward proxy certificate plugin options help set debug
    convert whoami project projects status login logout
    """
)
_VERBS = _QUIET | words("label annotate taint patch apply replace create run expose autoscale delete edit rollout cp")
_NODES = "kubectl_nodes"  # The name of the hole for whole Node objects.
_SHORT_KINDS = {
    "no": "node",
    "ns": "namespace",
    "cm": "configmap",
    "sa": "serviceaccount",
    "po": "pod",
    "svc": "service",
    "deploy": "deployment",
    "ds": "daemonset",
    "sts": "statefulset",
    "cj": "cronjob",
    "ing": "ingress",
    "pc": "priorityclass",
    "pdb": "poddisruptionbudget",
}


def _kind(word: str) -> str:
    if not is_known(word):
        return word
    name = word.lower().partition(".")[0]
    if name in _SHORT_KINDS or name.endswith("ss"):
        return _SHORT_KINDS.get(name, name)
    return name.removesuffix("es") if name.endswith("sses") else name.removesuffix("s")


def _objects(operands: Sequence[str]) -> list[str]:
    """`kind/name` for each object of `KIND NAME...` or `KIND/NAME...`; `kind/` when they are selected otherwise."""
    if not operands:
        return []
    if "/" in operands[0]:
        return [f"{_kind(kind)}/{name}" for kind, slash, name in (word.partition("/") for word in operands) if slash]
    return [f"{_kind(kind)}/{name}" for kind in operands[0].split(",") for name in operands[1:] or [""]]


def is_dry_run(options: Options) -> bool:
    return options.enabled("--dry-run") and options.value("--dry-run") != "none"


def _reads_input(options: Options) -> bool:
    return any(file in ("-", "/dev/stdin") for file in options.values("-f", "--filename"))


def _manifests(command: Command, options: Options) -> Iterator[tuple[str, dict[Any, Any]]]:
    """The kind and metadata of each object on standard input."""
    if command.stdin is None or not _reads_input(options):
        return
    for document in documents_in(command.stdin) or ():
        if isinstance(document, dict) and isinstance(metadata := document.get("metadata"), dict):
            yield str(document.get("kind", "")).lower(), metadata


class Submission(NamedTuple):
    validated: bool
    partial: bool  # The objects may be only the fields that this command manages.


def submission(command: Command) -> Submission | None:
    """How the objects on standard input are sent to the cluster, if they are."""
    if GRAMMARS.get(command.name) is not _kubectl:
        return None
    options = SYNTAX.parse(command.args)
    if not (options.operands and _reads_input(options)) or is_dry_run(options) or options.enabled("--local"):
        return None
    if from_verb(options.operands, _VERBS)[0] not in ("apply", "create", "replace"):
        return None
    return Submission(options.value("--validate") not in ("false", "ignore", "warn"), options.has("--server-side"))


def _files(options: Options) -> list[str]:
    return [f"manifest/{file}" for file in options.values("-f", "--filename", "-k", "--kustomize")]


def _mark(command: Command, options: Options, verb: str, operands: Sequence[str]) -> Outcomes:
    marks = [word for word in operands[1:] if "=" in word or ":" in word or word.endswith("-")]
    objects = _objects([word for word in operands if word not in marks])
    if options.enabled("--list") and not marks:
        return
    piped = [kind for kind, _ in _manifests(command, options)]
    is_node = any(name.startswith("node/") for name in objects) or "node" in piped or _holds_nodes(command, options)
    if verb == "label" and is_node:
        yield NODE_LABELS
    elif verb == "label" and not objects and not piped and _files(options):
        yield unread("the objects that `kubectl label` reads from a file")
    elif verb == "label" and not all(is_known(name.partition("/")[0]) for name in objects):
        yield unseen(command)
    # Setting a label or an annotation to the value that it has is accepted; repeating a taint is not.
    hazard = None
    if not options.enabled("--overwrite"):
        if verb == "taint" and any(not mark.endswith("-") for mark in marks):
            hazard = exists("the taint")
        elif any(Hole.VOLATILE.within(mark) for mark in marks):
            hazard = Hazard("fails without --overwrite, because the value differs", fails=True)
    if verb == "taint" and any(mark.endswith("-") for mark in marks):
        hazard = gone("the taint")
    if verb == "taint":  # Named apart from its node, so that adding it pairs with removing it.
        for name, mark in product(objects[:1], marks):
            key = re.split("[=:]", mark.removesuffix("-"))[0]
            done = Verb.DELETE if mark.endswith("-") else Verb.CREATE
            yield Change(done, Resource.OBJECT, f"taint/{key} of {name}", hazard=hazard)
    else:
        yield from (Change(Verb.CHANGE, Resource.OBJECT, name, hazard=hazard) for name in objects[:1])


def _patch(command: Command, options: Options, operands: Sequence[str]) -> Outcomes:
    patch = options.value("-p", "--patch")
    for name in _objects(operands):
        if name.startswith("node/"):
            if patch is not None and "labels" in patch:
                yield NODE_LABELS
            elif patch is None or not (is_known(patch) or "spec" in patch or "annotations" in patch):
                yield unseen(command)
        hazard, fields = _weigh_patch(patch or "")
        yield Change(Verb.CHANGE, Resource.OBJECT, name, hazard=hazard, parts=fields)


def _weigh_patch(patch: str) -> tuple[Hazard | None, tuple[str, ...]]:
    documents = documents_in(patch) or [None]
    if isinstance(documents[0], dict):
        return _patch_hazard(patch), fields_of(documents[0])
    if not isinstance(documents[0], list) or not all(isinstance(each, dict) for each in documents[0]):
        return _patch_hazard(patch), ()
    operations = ((each.get("op"), str(each.get("path", "")), str(each.get("from", ""))) for each in documents[0])
    hazard, fields = weigh_operations(operations)
    return _ANOTHER_VALUE if Hole.VOLATILE.within(patch) else hazard, fields


def _patch_hazard(patch: str) -> Hazard | None:
    """As far as its text tells."""
    if '/-"' in patch and '"add"' in patch:
        return Hazard("adds to the list again")
    if Hole.VOLATILE.within(patch):
        return _ANOTHER_VALUE
    if re.search(r"""\bop["']?\s*:\s*["']?remove\b""", patch):
        return GONE
    return None


def _create(command: Command, options: Options, verb: str, operands: Sequence[str]) -> Outcomes:
    names: list[str] = []
    if verb == "run":
        names = [] if options.enabled("--rm") else [f"pod/{name}" for name in operands[:1]]
    elif verb == "expose":
        names = [f"service/{options.value('--name') or name.partition('/')[2]}" for name in _objects(operands)[:1]]
    elif verb == "autoscale":
        names = [f"horizontalpodautoscaler/{name.partition('/')[2]}" for name in _objects(operands)[:1]]
    elif operands and operands[0] == "token":
        yield random_output("token")
    elif len(operands) > 1:
        kind = _kind(operands[0])
        names = [f"{kind}/{operands[2 if kind in ('secret', 'service') and operands[2:] else 1]}"]
    elif manifests := list(_manifests(command, options)):
        for kind, metadata in manifests:
            if "name" in metadata:
                names.append(f"{kind}/{metadata['name']}")
            elif prefix := metadata.get("generateName"):
                hazard = Hazard("creates another object, with a new generated name")
                yield Change(Verb.CREATE, Resource.OBJECT, f"{kind}/{prefix}", hazard=hazard)
    else:
        names = _files(options)
    for name in names:
        hazard = Hazard("creates another object") if Hole.VOLATILE.within(name) else exists("the object")
        yield Change(Verb.CREATE, Resource.OBJECT, name, hazard=hazard)


def _declared(command: Command, options: Options) -> list[str]:
    names = [f"{kind}/{metadata.get('name', '')}" for kind, metadata in _manifests(command, options)]
    return names or _files(options)


def _holds_nodes(command: Command, options: Options) -> bool:
    """Whether standard input is what `kubectl get node -o yaml` printed, or something made of it."""
    return _reads_input(options) and any(name.endswith(_NODES) for name in hole_names(command.stdin or ""))


def _preview(command: Command, options: Options, verb: str, operands: Sequence[str]) -> Outcomes:
    """A dry run changes nothing, but prints the changed object, which the next command may apply."""
    if verb == "create" and any(map(Hole.VOLATILE.within, command.args)):
        yield random_output("manifest")
    if options.value("-o", "--output") not in ("yaml", "json") or verb not in ("label", "patch"):
        return
    if NODE_LABELS in _act(command, options, verb, operands):
        labels = {"label": Hole.UNKNOWN.named("value")}
        metadata = {"name": Hole.UNKNOWN.named("node"), "labels": labels}
        yield Output(json.dumps({"apiVersion": "v1", "kind": "Node", "metadata": metadata}, ensure_ascii=False) + "\n")


def _rollout(options: Options, action: str, operands: Sequence[str]) -> Outcomes:
    hazard = None
    if action == "undo" and options.value("--to-revision") in (None, "0"):
        hazard = Hazard("undoes the rollback")
    if action in ("undo", "restart", "pause", "resume"):
        yield from (changed(name, hazard) for name in _objects(operands))


@parsed_by(SYNTAX)
def _kubectl(command: Command, options: Options) -> Outcomes:
    own = command.args[: command.args.index("--")] if "--" in command.args else command.args
    inner = command.args[len(own) + 1 :]
    words = from_verb(options.operands, _VERBS)
    if not words:
        return
    verb, *operands = words
    if verb in ("debug", "exec", "run", "create"):  # What follows `--` is a command.
        operands = operands[: max(len(operands) - len(inner), 0)]
    if is_dry_run(options) or options.enabled("--local"):
        yield from _preview(command, options, verb, operands)
        return
    files = options.values("-f", "--filename")
    if verb == "debug" and inner and inner[0] in ("chroot", "nsenter") and operands and operands[0].startswith("no"):
        yield RunCommand(inner)
    elif verb in ("apply", "replace", "create", "delete") and files and not _reads_input(options):
        for file in files:
            alone = Options([*(pair for pair in options.given if pair[1] not in files), ("-f", file)], ())
            otherwise = tuple(each for each in _act(command, alone, verb, operands) if isinstance(each, Change))
            yield Feed(file, (command.name, *own, "-f", "-"), otherwise)
    else:
        yield from _act(command, options, verb, operands)


def _act(command: Command, options: Options, verb: str, operands: Sequence[str]) -> Outcomes:
    if not is_known(verb):
        yield unseen(command)
    elif verb == "get" and operands and options.value("-o", "--output") == "name" and is_known(operands[0]):
        yield Output("\n".join(f"{_kind(kind)}/{FOUND}" for kind in operands[0].partition("/")[0].split(",")))
    elif verb == "get" and options.value("-o", "--output") in ("yaml", "json"):
        if any(name.startswith("node/") for name in _objects(operands)):
            yield Output(Hole.PROBED.named(_NODES))
    elif verb == "rollout":
        yield from _rollout(options, operands[0] if operands else "", operands[1:])
    elif verb == "edit":
        yield unread("what the editor of `kubectl edit` changes")
    elif verb == "cp":
        yield from (written(path) for path in operands[1:2] if ":" not in path)
    elif verb in ("label", "annotate", "taint"):
        yield from _mark(command, options, verb, operands)
    elif verb == "patch":
        yield from _patch(command, options, operands)
    elif verb in ("create", "run", "expose", "autoscale"):
        yield from _create(command, options, verb, operands)
    elif verb in ("apply", "replace"):
        if any(kind == "node" and "labels" in metadata for kind, metadata in _manifests(command, options)):
            yield NODE_LABELS
        elif _holds_nodes(command, options):
            yield unread("the Node objects that `kubectl` sends back")
        names = _declared(command, options)
        if verb == "replace" and options.enabled("--force"):  # It deletes each object first.
            yield from (Change(Verb.DELETE, Resource.OBJECT, name) for name in names)
        is_volatile = len(names) == 1 and _reads_input(options) and Hole.VOLATILE.within(command.stdin or "")
        yield from (changed(name, _ANOTHER_VALUE if is_volatile else None) for name in names)
    elif verb == "delete":
        forgives = options.enabled("--ignore-not-found")
        for name in _objects(operands) or _declared(command, options):
            # A name that was read from the cluster is not there to be read the second time.
            safe = forgives or name.endswith("/") or Hole.PROBED.within(name)
            yield Change(Verb.DELETE, Resource.OBJECT, name, hazard=None if safe else gone("the object", certain=False))
    elif verb not in _QUIET:
        raise UnknownSubcommandError(verb)


def _kubelet(command: Command) -> Outcomes:
    # It has hundreds of options, and no operands.
    options = pflag("--node-labels").parse(command.args)
    if options.has("--node-labels") and not options.has("--help", "-h"):
        yield NODE_LABELS


GRAMMARS: dict[str, CommandGrammar] = {
    **dict.fromkeys(("kubectl", "oc", "microk8s.kubectl", "kubectl.sh"), _kubectl),
    "kubelet": _kubelet,
}
