"""containerd, and the clients of container runtimes other than Docker's."""

from collections.abc import Sequence

from hookcheck.effects.commands.containers import ANY_CONTAINER, etcd_client, interrupted, killed, listed
from hookcheck.effects.commands.options import Options, go_flags, pflag
from hookcheck.effects.commands.outcomes import Outcomes, created, deleted, exists, unread, written
from hookcheck.effects.commands.subcommands import configures, creates, deletes, subcommands
from hookcheck.model.effect import Change, Resource, Verb
from hookcheck.model.grammar import Command, CommandGrammar, Output
from hookcheck.model.holes import Hole

_RUNTIME_SETTINGS = {
    "docker": "/etc/docker/daemon.json",
    "containerd": "/etc/containerd/config.toml",
    "crio": "/etc/crio/crio.conf",
}


def _stop(command: Command, options: Options) -> Outcomes:
    yield from interrupted(Verb.STOP, options.operands)
    if options.enabled("-a", "--all") and (command.name != "crictl" or options.enabled("-f", "--force")):
        yield Change(Verb.STOP, Resource.PROCESS, ANY_CONTAINER)


def _run(command: Command, options: Options) -> Outcomes:
    if options.operand(1) and not options.enabled("--rm"):
        yield created(f"container/{options.operand(1)}", exists("the container"))
    yield from etcd_client(_from_command(command.args, options.operand(2)))
    if options.enabled("--privileged") and options.operand(2).rpartition("/")[2] in ("nsenter", "chroot"):
        yield unread("what `ctr run` runs on the node")


def _from_command(args: Sequence[str], program: str) -> Sequence[str]:
    return args[args.index(program) :] if program in args else ()


def _tag(command: Command, options: Options) -> Outcomes:
    yield from creates("image", at=1, unless="--force")(command, options)


def _configure_runtime(command: Command, options: Options) -> Outcomes:
    default = _RUNTIME_SETTINGS.get(options.value("--runtime") or "docker", Hole.UNKNOWN.named("runtime_settings"))
    yield Change(Verb.EDIT, Resource.FILE, options.value("--config") or default, "runtimes nvidia")


_CRICTL = subcommands(
    pflag(
        "-r --runtime-endpoint -i --image-endpoint -c --config -t --timeout --name --namespace --label --state -s -o "
        "--output -p --pod --id --image --tail --creds --set",
        "-D --debug -a --all -q --quiet -f --force --no-trunc --prune -v -l --latest",
    ),
    {
        "ps|pods": lambda _, options: listed(options.values("--name")),
        "stop|stopp|rm|rmp": _stop,
        "exec": unread("what `crictl` runs"),
        "pull|rmi|config|start|update|create|run|runp": configures,
        "images|image|img|info|inspect|inspecti|inspectp|imagefsinfo|logs|stats|statsp|version|completion|events": None,
    },
)
_CTR = subcommands(
    go_flags(
        "-a --address -n --namespace --timeout --connect-timeout --platform -u --user --snapshotter --runtime --mount "
        "--env --label -s --signal --base-name --hosts-dir --exec-id --index-name",
        "--debug --all-platforms --digests --no-unpack -k --skip-verify --plain-http -q --quiet --rm -d --detach -t "
        "--tty --net-host --privileged -f --force --all --sync --local -v",
    ),
    {
        "run, containers|container|c create": _run,
        "containers|container|c delete|del|remove|rm": deletes("container"),
        "tasks|task|t kill": killed,
        "tasks|task|t delete|del|remove|rm|pause": _stop,
        "tasks|task|t exec": unread("what `ctr` runs"),
        "namespaces|namespace|ns create|c": creates("containerd-namespace"),
        "namespaces|namespace|ns remove|rm": deletes("containerd-namespace"),
        "images|image|i tag": _tag,
        "images|image|i delete|del|remove|rm": lambda _, options: [
            deleted(f"image/{name}") for name in options.operands
        ],
        "images|image|i export": lambda _, options: map(written, options.operands[:1]),
        "images|image|i pull|push|import|label|mount|unmount|convert|prune, tasks|task|t start|resume, content, "
        "snapshots|snapshot, leases, namespaces|namespace|ns label": configures,
        "version|info|events|plugins|plugin|deprecations, images|image|i ls|list|check|usage|inspect, "
        "containers|container|c ls|list|info, tasks|task|t ls|list|ps|metrics, namespaces|namespace|ns ls|list": None,
    },
)

GRAMMARS: dict[str, CommandGrammar] = {
    "crictl": _CRICTL,
    "ctr": _CTR,
    "containerd": subcommands(
        go_flags("-c --config -l --log-level -a --address --root --state", "-v"),
        {
            "": Change(Verb.START, Resource.PROCESS, "containerd"),
            "config default": Output(Hole.UNKNOWN.named("containerd") + "\n"),
            "config dump|migrate": None,
        },
    ),
    "nvidia-ctk": subcommands(
        go_flags("--runtime --config --output --set --config-file", "--set-as-default --in-place -i --debug --quiet"),
        {
            "runtime configure": _configure_runtime,
            "cdi generate": lambda _, options: map(written, options.values("--output")),
            "config|system, cdi transform": configures,
            "info, cdi list": None,
        },
        unless="--dry-run",
    ),
}
