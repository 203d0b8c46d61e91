"""kubectl, the distributions that embed it, and helm."""

import re
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple

from hookcheck.effects.commands.options import Options, parse
from hookcheck.effects.commands.outcomes import Outcomes, exists, from_verb, gone, unseen, words
from hookcheck.effects.commands.streams import FOUND
from hookcheck.effects.commands.subcommands import by_option
from hookcheck.effects.documents import documents_in
from hookcheck.model.effect import Change, Hazard, Resource, Verb
from hookcheck.model.grammar import Command, CommandGrammar, Feed, Output, RunCommand
from hookcheck.model.holes import Hole, is_known

NODE_LABELS = Change(Verb.CHANGE, Resource.NODE_LABELS, "Kubernetes node labels")

_VALUED = (
    "-n --namespace --context --kubeconfig --cluster --user -s --server --token --as --as-group --request-timeout "
    "--certificate-authority --client-certificate --client-key --cache-dir -v -l --selector --field-selector "
    "-o --output -f --filename -k --kustomize -p --patch --patch-file --type --image --from --from-literal --from-file "
    "--from-env-file --name --port --target-port --timeout --grace-period --field-manager --resource-version -c "
    "--cert --key --clusterrole --role --serviceaccount --group --verb --resource --subresource --replicas --env"
)
_HELM_VALUED = (
    "-n --namespace --kube-context --kubeconfig -f --values --set --set-string --set-file --set-json --version "
    "--repo --timeout -o --output --description --username --password"
)
_VERBS = words(
    "get describe logs wait exec label annotate taint patch apply replace create run expose delete edit drain cordon "
    "uncordon rollout scale config version"
)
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


def _is_dry_run(options: Options) -> bool:
    return options.has("--dry-run") and options.value("--dry-run") not in ("none", "false")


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
    options = parse(command.args, _VALUED)
    if not (options.operands and _reads_input(options)) or _is_dry_run(options) or options.has("--local"):
        return None
    if from_verb(options.operands, _VERBS)[0] not in ("apply", "create", "replace"):
        return None
    return Submission(options.value("--validate") not in ("false", "ignore", "warn"), options.has("--server-side"))


def _files(options: Options) -> list[str]:
    return [f"manifest/{file}" for file in options.values("-f", "--filename", "-k", "--kustomize")]


def _mark(command: Command, options: Options, verb: str, operands: Sequence[str]) -> Outcomes:
    marks = [word for word in operands[1:] if "=" in word or ":" in word or word.endswith("-")]
    objects = _objects([word for word in operands if word not in marks])
    if options.has("--list") and not marks:
        return
    if verb == "label" and any(name.startswith("node/") for name in objects):
        yield NODE_LABELS
    elif verb == "label" and not all(is_known(name.partition("/")[0]) for name in objects):
        yield unseen(command)
    # Setting a label or an annotation to the value that it has is accepted; repeating a taint is not.
    hazard = None
    if not options.has("--overwrite"):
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
        appends = patch is not None and '/-"' in patch and '"add"' in patch
        yield Change(Verb.CHANGE, Resource.OBJECT, name, hazard=Hazard("adds to the list again") if appends else None)


def _create(command: Command, options: Options, verb: str, operands: Sequence[str]) -> Outcomes:
    names: list[str] = []
    if verb == "run":
        names = [] if options.has("--rm") else [f"pod/{name}" for name in operands[:1]]
    elif verb == "expose":
        names = [f"service/{options.value('--name') or name.partition('/')[2]}" for name in _objects(operands)[:1]]
    elif len(operands) > 1 and operands[0] != "token":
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


def _kubectl(command: Command) -> Outcomes:
    own = command.args[: command.args.index("--")] if "--" in command.args else command.args
    options = parse(own, _VALUED)
    if not options.operands or _is_dry_run(options) or options.has("--help", "-h", "--local"):
        return
    verb, *operands = from_verb(options.operands, _VERBS)
    files = options.values("-f", "--filename")
    inner = command.args[len(own) + 1 :]
    if verb == "debug" and inner and inner[0] in ("chroot", "nsenter") and operands and operands[0].startswith("no"):
        yield RunCommand(inner)
    elif verb in ("apply", "replace", "create", "delete") and files and not _reads_input(options):
        for file in files:
            alone = Options([*(pair for pair in options.given if pair[1] not in files), ("-f", file)], ())
            unread = tuple(each for each in _act(command, alone, verb, operands) if isinstance(each, Change))
            yield Feed(file, (command.name, *own, "-f", "-"), unread)
    else:
        yield from _act(command, options, verb, operands)


def _act(command: Command, options: Options, verb: str, operands: Sequence[str]) -> Outcomes:
    if not is_known(verb):
        yield unseen(command)
    elif verb == "get" and operands and options.value("-o", "--output") == "name" and is_known(operands[0]):
        yield Output(f"{_kind(operands[0].partition('/')[0])}/{FOUND}")
    elif verb in ("label", "annotate", "taint"):
        yield from _mark(command, options, verb, operands)
    elif verb == "patch":
        yield from _patch(command, options, operands)
    elif verb in ("create", "run", "expose"):
        yield from _create(command, options, verb, operands)
    elif verb in ("apply", "replace"):
        if any(kind == "node" and "labels" in metadata for kind, metadata in _manifests(command, options)):
            yield NODE_LABELS
        yield from (Change(Verb.CHANGE, Resource.OBJECT, name) for name in _declared(command, options))
    elif verb == "delete":
        forgives = options.has("--ignore-not-found") and options.value("--ignore-not-found") != "false"
        for name in _objects(operands) or _declared(command, options):
            # A name that was read from the cluster is not there to be read the second time.
            safe = forgives or name.endswith("/") or Hole.PROBED.within(name)
            yield Change(Verb.DELETE, Resource.OBJECT, name, hazard=None if safe else gone("the object", certain=False))


def _distribution(command: Command) -> Outcomes:
    action = command.args[0] if command.args else ""
    if action in ("kubectl", "kc", "helm", "helm3"):
        yield RunCommand(("helm" if action.startswith("helm") else "kubectl", *command.args[1:]))
    elif action == "stop" and "--help" not in command.args:
        yield Change(Verb.STOP, Resource.UNIT, "kubelet" if command.name == "microk8s" else command.name)
    elif not is_known(action):
        yield unseen(command)


def _helm(command: Command) -> Outcomes:
    options = parse(command.args, _HELM_VALUED)
    verb, name = options.operand(0), f"release/{options.operand(1)}"
    if options.has("--dry-run", "--help", "-h"):
        return
    if verb == "install":
        generates = options.has("-g", "--generate-name")
        hazard = Hazard("installs another release, with a new generated name") if generates else exists("the release")
        yield Change(Verb.CREATE, Resource.OBJECT, name, hazard=hazard)
    elif verb == "upgrade":
        yield Change(Verb.CHANGE, Resource.OBJECT, name)
    elif verb in ("uninstall", "delete", "del", "un"):
        forgives = options.has("--ignore-not-found")
        yield Change(Verb.DELETE, Resource.OBJECT, name, hazard=None if forgives else gone("it", certain=False))


GRAMMARS: dict[str, CommandGrammar] = {
    **dict.fromkeys(("kubectl", "oc", "microk8s.kubectl", "kubectl.sh"), _kubectl),
    **dict.fromkeys(("k3s", "k0s", "microk8s"), _distribution),
    "helm": _helm,
    "kubelet": by_option(NODE_LABELS, "--node-labels", unless="--help -h"),
}
