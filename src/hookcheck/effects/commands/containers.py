"""Container engines, and the installers of MKE."""

import re
from collections.abc import Sequence

from hookcheck.effects.commands.files import destination_of
from hookcheck.effects.commands.options import Options, Style, Syntax, pflag
from hookcheck.effects.commands.outcomes import (
    Outcomes,
    another,
    created,
    deleted,
    exists,
    from_verb,
    unseen,
    words,
    written,
)
from hookcheck.effects.commands.processes import pid_of, process_with, signal_verb
from hookcheck.effects.commands.readings import Judge, parsed_by
from hookcheck.effects.commands.subcommands import Action, both, configures, subcommands
from hookcheck.model.effect import Change, Hazard, Resource, Verb
from hookcheck.model.grammar import Command, CommandGrammar, Output, RunCommand
from hookcheck.model.holes import Hole, hole_names, is_known

_GLOBAL = pflag(
    "-H --host -c --context --config -l --log-level --tlscacert --tlscert --tlskey -n --namespace -a --address --root "
    "--runroot --runtime --snapshotter --storage-driver --cgroup-manager --url --connection --data-root",
    "-D --debug --tls --tlsverify -v -r --remote --insecure-registry",
    stop_at_operand=True,
)
_RUN_SWITCHES = """
    --rm -d --detach -i --interactive -t --tty --privileged --init --read-only -P --publish-all --no-healthcheck -q
    --quiet --oom-kill-disable --sig-proxy --disable-content-trust --replace
"""
_RUN = Syntax(
    """
    -a -c -e --env --env-file -h --hostname -l --label -m --memory -p --publish -u --user -v --volume -w --workdir
    --name --entrypoint --pid --ipc --uts --userns --net --network --restart --mount --tmpfs --device --cap-add
    --cap-drop --dns --security-opt --log-driver --log-opt --add-host --ulimit --sysctl --cpus --gpus --runtime
    --platform --pull --ip --volumes-from --link --expose --shm-size --cgroupns --group-add --stop-signal --stop-timeout
    --blkio-weight --health-cmd --health-interval --health-retries --health-timeout --oom-score-adj --cpu-shares --pod
    """,
    _RUN_SWITCHES,
    style=Style.PFLAG,
    stop_at_operand=True,
)
_MANAGE = pflag(
    """
    -d --driver --opt --label --subnet --gateway --ip-range --name --label-add --label-rm -s --signal -t --time
    --timeout --filter --format -o --output --availability --role --image --env-add --env-rm --advertise-addr
    --listen-addr --token --replicas -e --env -u --user --username -p --password --publish --build-arg --file --platform
    --input --network --mount --constraint --mode --tail --since -w --workdir --config-add --config-rm
    """,
    "-f --force -a --all -q --quiet -v --volumes -i --ignore --attachable "
    "--internal --ipv6 --no-trunc --password-stdin "
    "--no-cache --pull --rm --force-new-cluster --detach --privileged",
)
_MKE_CHANGES = words("install upgrade uninstall-ucp uninstall restore join stop restart regen-certs")
_MKE_OBJECTS = ("ucp-", "com.docker.ucp.")
_EVERY_CONTAINER = frozenset(
    map(Hole.PROBED.named, ("docker", "podman", "nerdctl", "crictl", "ctr"))
)  # Unfiltered `ps`.
ANY_CONTAINER = Hole.UNKNOWN.named("any_container")
_MKE = Change(Verb.CHANGE, Resource.MKE, "the MKE installation")


def _is_mke(image: str) -> bool:
    repository = image.partition("@")[0].rpartition("/")[2].partition(":")[0]
    return repository == "ucp" or any({"ucp", "mke"} & {*name.lower().split("_")} for name in hole_names(repository))


@parsed_by(_RUN)
def _run(command: Command, options: Options) -> Outcomes:
    name = options.value("--name")
    if name and not options.enabled("--rm", "--replace"):
        yield created(f"container/{name}", exists("the container"))
    elif not name and options.enabled("-d", "--detach") and all(map(is_known, options.operands[:1])):
        yield created("container/new", another("container"))
    yield from etcd_client(options.operands[1:])
    # An unknown word before the image may be options, after which the image is not the first operand.
    operands = options.operands
    candidates = operands if operands and not is_known(operands[0]) else operands[:1]
    image = next((index for index, word in enumerate(candidates) if _is_mke(word)), None)
    if image is not None:
        inner = pflag().parse(operands[image + 1 :])
        if inner.operand(0) in _MKE_CHANGES and inner.operand(1) != "checks" and not inner.has("--help", "-h"):
            yield _MKE
        elif not is_known(inner.operand(0)):
            yield unseen(command)
    elif options.enabled("--privileged") and options.value("--pid") == "host":
        entrypoint = options.values("--entrypoint")
        argv = (*entrypoint, *operands[1:])
        if argv and argv[0].rpartition("/")[2] in ("nsenter", "chroot"):
            yield RunCommand(argv)


def etcd_client(argv: Sequence[str]) -> Outcomes:
    """Installers run it from etcd's image, with the node's directories mounted where they are on the node."""
    if argv and argv[0].rpartition("/")[2] in ("etcdctl", "etcdutl"):
        yield RunCommand(tuple(argv))


def interrupted(verb: Verb, containers: Sequence[str]) -> Outcomes:
    """A container is taken to run the daemon that it is named after."""
    if verb is Verb.RELOAD:
        return
    for name in map(process_with, containers):
        if name.startswith(_MKE_OBJECTS):
            yield Change(verb, Resource.MKE, f"the MKE container {name}")
        elif (daemon := name.removeprefix("k8s-").removeprefix("k8s_")).startswith(("kube", "etcd")):
            # kubespray numbers its members from etcd1; etcd2 and etcd3 are also the names of packages.
            yield Change(verb, Resource.PROCESS, re.sub(r"^etcd(?![23]$)\d+", "etcd", daemon.rstrip("-_.*")))
        elif name.strip() in _EVERY_CONTAINER:
            yield Change(verb, Resource.PROCESS, ANY_CONTAINER)


def listed(names: Sequence[str]) -> Outcomes:
    """The ids of the containers of these names."""
    if known := list(filter(is_known, names)):
        yield Output(" ".join(map(pid_of, known)) + "\n")


def _interrupts(verb: Verb) -> Judge:
    return lambda _, options: interrupted(verb, options.operands)


def killed(command: Command, options: Options) -> Outcomes:
    if verb := signal_verb(options.value("-s", "--signal")):
        yield from interrupted(verb, options.operands)


def _ps(command: Command, options: Options) -> Outcomes:
    # Here `-f` takes a value, which is left among the operands.
    filters = [*options.values("-f", "--filter"), *options.operands]
    yield from listed([each.removeprefix("name=") for each in filters if each.startswith("name=")])


def _creates(kind: str, *, at: int = 0) -> Judge:
    def judge(command: Command, options: Options) -> Outcomes:
        if name := options.value("--name") or (options.operands and options.operands[at]):
            if name.startswith("com.docker.ucp."):
                yield Change(Verb.CHANGE, Resource.MKE, "the MKE configuration")
            is_forgiving = options.enabled("--ignore") or (kind == "volume" and command.name != "podman")
            yield created(f"{kind}/{name}", None if is_forgiving else exists(f"the {kind}"))

    return judge


def _removes(kind: str) -> Judge:
    return lambda _, options: [deleted(f"{kind}/{name}") for name in options.operands]


def _if_mke(command: Command, options: Options) -> Outcomes:
    yield from (_MKE for name in options.operands if name.startswith(_MKE_OBJECTS))


def _update_node(command: Command, options: Options) -> Outcomes:
    if options.has("--label-add", "--label-rm"):
        yield Change(Verb.CHANGE, Resource.NODE_LABELS, "swarm node labels")


def _update_service(command: Command, options: Options) -> Outcomes:
    if any(name.startswith("ucp-") for name in options.operands[-1:]):
        yield Change(Verb.CHANGE, Resource.MKE, "an MKE service")


def _save(command: Command, options: Options) -> Outcomes:
    yield from map(written, options.values("-o", "--output"))


def _copy(command: Command, options: Options) -> Outcomes:
    source, destination = options.operand(0), options.operand(1)
    if ":" in source and destination not in ("", "-") and ":" not in destination:
        yield written(destination_of(source.partition(":")[2], destination))


_JOINED = Hazard("fails, as the node is in a swarm by then", fails=True)
_SUBCOMMANDS: dict[str, Action] = {
    "stop|pause": _interrupts(Verb.STOP),
    "restart": _interrupts(Verb.RESTART),
    "kill": killed,
    "rm|remove": both(_interrupts(Verb.STOP), _removes("container")),
    "ps|ls|list": _ps,
    "cp": _copy,
    "save|export, image save": _save,
    "node update": _update_node,
    "service update|rollback": _update_service,
    "service scale": _if_mke,
    "swarm init|join": created("swarm/node", _JOINED),
    "swarm leave": both(Change(Verb.CHANGE, Resource.MKE, "the swarm that MKE runs on"), deleted("swarm/node")),
    "network create": _creates("network", at=-1),
    "network rm|remove": _removes("network"),
    **{f"{kind} create": _creates(kind) for kind in ("secret", "config", "volume", "service", "pod")},
    **{f"{kind} rm|remove": both(_if_mke, _removes(kind)) for kind in ("secret", "config", "volume", "service", "pod")},
    "attach|build|builder|buildx|commit|compose|context|diff|events|exec|history|image|images|import|info|inspect|load|"
    "login|logout|logs|manifest|plugin|port|prune|pull|push|rename|rmi|search|stack|start|stats|system|tag|top|trust|"
    "unpause|update|version|wait|completion|generate|namespace|exists|healthcheck, "
    "network|secret|config|volume|service|node|pod ls|list|inspect|ps|prune|logs|exists, network connect|disconnect, "
    "node promote|demote|rm, swarm join-token|ca|update|unlock|unlock-key, pod start|stop|restart": None,
}
_manage = subcommands(_MANAGE, _SUBCOMMANDS)
_VERBS = words(
    "run create rm container node network volume secret config service ps exec pull images inspect info stop"
)


@parsed_by(_GLOBAL)
def _engine(command: Command, options: Options) -> Outcomes:
    args = tuple(from_verb(options.operands, _VERBS))
    args = args[1:] if args[:1] == ("container",) else args
    if args[:1] in (("run",), ("create",)):
        yield from _run(Command(command.name, args[1:]))
    elif args[:1] not in (("exec",), ("build",), ("compose",), ("buildx",)):  # Their words are not the engine's.
        yield from _manage(Command(command.name, args))


def _dockerd(command: Command) -> Outcomes:
    # It has many options, and no operands.
    options = pflag("--label").parse(command.args)
    if options.has("--label") and not options.enabled("--validate", "--help"):
        yield Change(Verb.CHANGE, Resource.NODE_LABELS, "Docker engine labels")


_INSTALLER = subcommands(
    pflag("-c --config -f -l --log-level --concurrency", "--force -d --debug --accept-license -a --disable-telemetry"),
    {
        "apply|reset|upgrade|restore": _MKE,
        "client-config|download-bundle|backup|init|register|login": configures,
        "describe|version|status|completion|kubeconfig": None,
    },
    unless="--dry-run",
)

GRAMMARS: dict[str, CommandGrammar] = {
    **dict.fromkeys(("docker", "podman", "nerdctl"), _engine),
    **dict.fromkeys(("launchpad", "mkectl"), _INSTALLER),
    "dockerd": _dockerd,
}
