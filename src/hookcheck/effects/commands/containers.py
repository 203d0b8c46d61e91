"""Container engines, and the installers of MKE."""

from collections.abc import Sequence

from hookcheck.effects.commands.options import parse
from hookcheck.effects.commands.outcomes import Outcomes, exists, from_verb, unseen, words
from hookcheck.effects.commands.processes import pid_of, process_with
from hookcheck.effects.commands.subcommands import by_option, by_verb
from hookcheck.model.effect import Change, Resource, Verb
from hookcheck.model.grammar import Command, CommandGrammar, Output, RunCommand
from hookcheck.model.holes import hole_names, is_known

_GLOBAL_VALUED = "-H --host -c --context --config -l --log-level --tlscacert --tlscert --tlskey -n --namespace"
# `run` has far more options that take a value than options that do not, so these are the ones listed.
_RUN_SWITCHES = words(
    "--rm --detach --interactive --tty --privileged --init --read-only --publish-all --no-healthcheck --quiet "
    "--oom-kill-disable --sig-proxy --disable-content-trust --replace --help"
)
_RUN_SHORT_VALUED = "-a -c -e -h -l -m -p -u -v -w"
_VERBS = words("run create rm container node network volume secret config service ps exec pull images inspect info")
_MKE_CHANGES = words("install upgrade uninstall-ucp uninstall restore join stop restart regen-certs")
_ENDINGS = {"stop": Verb.STOP, "rm": Verb.STOP, "pause": Verb.STOP, "restart": Verb.RESTART, "kill": Verb.KILL}
_MKE_OBJECTS = ("ucp-", "com.docker.ucp.")
_MKE = Change(Verb.CHANGE, Resource.MKE, "the MKE installation")


def _is_mke(image: str) -> bool:
    repository = image.partition("@")[0].rpartition("/")[2].partition(":")[0]
    return repository == "ucp" or any({"ucp", "mke"} & {*name.lower().split("_")} for name in hole_names(repository))


def _run(command: Command, args: Sequence[str]) -> Outcomes:
    valued = [word for word in args if word.startswith("--") and "=" not in word and word not in _RUN_SWITCHES]
    options = parse(args, " ".join([_RUN_SHORT_VALUED, *valued]), stop_at_operand=True)
    name = options.value("--name")
    if name and not options.has("--rm", "--replace"):
        yield Change(Verb.CREATE, Resource.OBJECT, f"container/{name}", hazard=exists("the container"))
    # An unknown word before the image may be options, after which the image is not the first operand.
    operands = options.operands
    candidates = operands if operands and not is_known(operands[0]) else operands[:1]
    image = next((index for index, word in enumerate(candidates) if _is_mke(word)), None)
    if image is not None:
        inner = parse(operands[image + 1 :])
        if inner.operand(0) in _MKE_CHANGES and inner.operand(1) != "checks" and not inner.has("--help", "-h"):
            yield _MKE
        elif not is_known(inner.operand(0)):
            yield unseen(command)
    elif options.has("--privileged") and options.value("--pid") == "host":
        entrypoint = options.values("--entrypoint")
        argv = (*entrypoint, *operands[1:])
        if argv and argv[0].rpartition("/")[2] in ("nsenter", "chroot"):
            yield RunCommand(argv)


def _interrupted(verb: str, containers: Sequence[str]) -> Outcomes:
    """A container is taken to run the daemon that it is named after."""
    for name in map(process_with, containers):
        if name.startswith(_MKE_OBJECTS):
            yield Change(_ENDINGS[verb], Resource.MKE, f"the MKE container {name}")
        elif (daemon := name.removeprefix("k8s-").removeprefix("k8s_")).startswith(("kube", "etcd")):
            yield Change(_ENDINGS[verb], Resource.PROCESS, daemon.rstrip("-_.*"))


def _listed(filters: Sequence[str]) -> Outcomes:
    names = [each.removeprefix("name=") for each in filters if each.startswith("name=") and is_known(each)]
    if names:
        yield Output(" ".join(map(pid_of, names)) + "\n")


def _crictl(command: Command) -> Outcomes:
    options = parse(command.args, "-r --runtime-endpoint -i --image-endpoint -c --config -t --timeout --name")
    verb = options.operand(0)
    if verb in ("ps", "pods"):
        yield from _listed([f"name={name}" for name in options.values("--name")])
    elif verb in ("stop", "stopp", "rm", "rmp"):
        yield from _interrupted("stop", options.operands[1:])
    elif verb == "exec" or not is_known(verb):
        yield Change(Verb.RUN, Resource.CODE, "what `crictl` runs")


def _engine(command: Command) -> Outcomes:
    args = from_verb(parse(command.args, _GLOBAL_VALUED, stop_at_operand=True).operands, _VERBS)
    verb, *rest = (args[1:] if args and args[0] == "container" else args) or [""]
    if verb in ("run", "create"):
        yield from _run(command, rest)
        return
    options = parse(rest, "-d --driver -o --opt --label --subnet --gateway --ip-range --name --label-add --label-rm")
    action = options.operand(0)
    if options.has("--help"):
        return
    if verb in _ENDINGS and not options.has("-s", "--signal"):
        yield from _interrupted(verb, options.operands)
    elif verb in ("service", "volume", "config", "secret") and action in ("rm", "remove", "scale"):
        yield from (_MKE for name in options.operands[1:] if name.startswith(_MKE_OBJECTS))
    if not is_known(verb) or (verb == "node" and not is_known(action)):
        yield unseen(command)
    elif verb == "ps":
        yield from _listed(parse(rest, "-f --filter").values("-f", "--filter"))
    elif verb == "rm":
        yield from (Change(Verb.DELETE, Resource.OBJECT, f"container/{name}") for name in options.operands)
    elif (verb, action) == ("node", "update") and options.has("--label-add", "--label-rm"):
        yield Change(Verb.CHANGE, Resource.NODE_LABELS, "swarm node labels")
    elif (verb, action) == ("service", "update") and options.operands[-1].startswith("ucp-"):
        yield Change(Verb.CHANGE, Resource.MKE, "an MKE service")
    elif verb in ("network", "secret", "config") and action == "create" and options.operands[1:]:
        name = options.operands[-1 if verb == "network" else 1]
        if name.startswith("com.docker.ucp."):
            yield Change(Verb.CHANGE, Resource.MKE, "the MKE configuration")
        hazard = None if options.has("--ignore") else exists(f"the {verb}")
        yield Change(Verb.CREATE, Resource.OBJECT, f"{verb}/{name}", hazard=hazard)
    elif verb in ("network", "secret", "config") and action in ("rm", "remove"):
        yield from (Change(Verb.DELETE, Resource.OBJECT, f"{verb}/{name}") for name in options.operands[1:])


_INSTALLER = by_verb(_MKE, "apply reset upgrade restore", unless="--help -h --dry-run", valued="-c --config -f -l")

GRAMMARS: dict[str, CommandGrammar] = {
    **dict.fromkeys(("docker", "podman", "nerdctl"), _engine),
    **dict.fromkeys(("launchpad", "mkectl"), _INSTALLER),
    "crictl": _crictl,
    "dockerd": by_option(
        Change(Verb.CHANGE, Resource.NODE_LABELS, "Docker engine labels"), "--label", unless="--validate --help"
    ),
}
