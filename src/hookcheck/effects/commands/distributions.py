"""Kubernetes distributions that are one program, and the tools that make whole clusters."""

from collections.abc import Mapping

from hookcheck.effects.commands.kubectl import NODE_LABELS
from hookcheck.effects.commands.options import Options, Syntax, go_flags, pflag
from hookcheck.effects.commands.outcomes import (
    Outcomes,
    another,
    changed,
    created,
    deleted,
    exists,
    random_output,
    unread,
)
from hookcheck.effects.commands.readings import Judge
from hookcheck.effects.commands.subcommands import Action, both, configures, creates, deletes, subcommands
from hookcheck.model.effect import Change, Hazard, Resource, Verb
from hookcheck.model.grammar import Command, CommandGrammar, RunCommand

_EMBEDDED = {"kubectl": "kubectl", "kc": "kubectl", "helm": "helm", "helm3": "helm", "ctr": "ctr", "crictl": "crictl"}
_NEW_TOKEN = both(created("join-token/new", another("token")), random_output("join_token"))
_SNAPSHOT = created("etcd-snapshot/new", another("snapshot, with the time in its name"))


def _distribution(syntax: Syntax, table: Mapping[str, Action]) -> CommandGrammar:
    own = subcommands(syntax, table)

    def grammar(command: Command) -> Outcomes:
        first = syntax.up_to_operand().parse(command.args).operands
        if first and first[0] in _EMBEDDED:
            yield RunCommand((_EMBEDDED[first[0]], *first[1:]))
        else:
            yield from own(command)

    return grammar


def _stops(unit: str) -> Change:
    return Change(Verb.STOP, Resource.UNIT, unit)


def _rancher_node(command: Command, options: Options) -> Outcomes:
    if options.has("--node-label") or any("node-labels" in value for value in options.values("--kubelet-arg")):
        yield NODE_LABELS
    if options.enabled("--cluster-reset"):
        yield unread(f"what `{command.name} server --cluster-reset` does to the node")
    yield Change(Verb.START, Resource.PROCESS, command.name)


def _rancher_token(command: Command, options: Options) -> Outcomes:
    yield from (creates("join-token") if options.operands else _NEW_TOKEN)(command, options)


_RANCHER = _distribution(
    go_flags(
        """
        -c --config -d --data-dir -t --token --token-file -s --server --node-label --node-taint --node-name --node-ip
        --node-external-ip --kubelet-arg --kube-apiserver-arg --kube-proxy-arg --kube-controller-manager-arg --disable
        --tls-san --cluster-cidr --service-cidr --cluster-dns --cluster-domain --flannel-backend --flannel-iface --cni
        --write-kubeconfig --write-kubeconfig-mode --bind-address --advertise-address --datastore-endpoint --name --dir
        --cluster-reset-restore-path --container-runtime-endpoint --ttl --description --kubeconfig --service
        """,
        "--debug --cluster-init --cluster-reset --docker --selinux --secrets-encryption -v",
    ),
    {
        "server|agent": _rancher_node,
        "token create": _rancher_token,
        "token generate": random_output("join_token"),
        "token delete": deletes("join-token"),
        "etcd-snapshot, etcd-snapshot save": _SNAPSHOT,
        "certificate rotate|rotate-ca": changed("certificate/all", Hazard("replaces the certificates again")),
        "secrets-encrypt rotate|rotate-keys|prepare": changed("encryption-key/secrets", another("key")),
        "etcd-snapshot delete|prune, secrets-encrypt enable|disable|reencrypt, token rotate": configures,
        "check-config|completion, token list, etcd-snapshot ls|list|l, secrets-encrypt status, certificate check": None,
    },
)


def _k0s_labels(command: Command, options: Options) -> Outcomes:
    if options.has("--labels") or any("node-labels" in value for value in options.values("--kubelet-extra-args")):
        yield NODE_LABELS


def _k0s_install(command: Command, options: Options) -> Outcomes:
    yield created("service/k0s", None if options.enabled("--force") else exists("the service"))


_K0S = _distribution(
    pflag(
        """
        -c --config --data-dir --token-file --labels --taints --kubelet-extra-args --role --expiry -e --env --profile
        --cri-socket --save-path --disable-components -o --out --groups --status-socket --peer-address
        """,
        "-d --debug -v --verbose --single --enable-worker --no-taints --force --start --enable-dynamic-config --wait",
    ),
    {
        "install controller|worker": both(_k0s_labels, _k0s_install),
        "controller|worker|server": both(_k0s_labels, Change(Verb.START, Resource.PROCESS, "k0s")),
        "start": Change(Verb.START, Resource.UNIT, "k0s"),
        "stop": _stops("k0s"),
        "reset": both(_stops("k0s"), deleted("service/k0s")),
        "token create": _NEW_TOKEN,
        "kubeconfig create": random_output("kubeconfig"),
        "backup": created("k0s-backup/new", another("archive, with the time in its name")),
        "token invalidate, etcd leave, config edit, restore": configures,
        "status|version|sysinfo|completion|default-config|validate|airgap, token list, kubeconfig admin, "
        "config create|status|validate, etcd member-list": None,
    },
)


def _add_node(command: Command, options: Options) -> Outcomes:
    yield from (configures if options.has("-t", "--token") else _NEW_TOKEN)(command, options)


def _add_ons(action: str) -> Judge:
    """An add-on is a script, and several of them restart the kubelet or the API server."""
    return lambda _, options: [unread(f"the scripts that `microk8s {action}` runs")]


_MICROK8S = _distribution(
    pflag(
        "-t --token -l --token-ttl --format --timeout -a --addon -e --cert",
        "-w --wait-ready --worker --controlplane --skip-verify --force --destroy-storage --yaml -c --check",
    ),
    {
        "stop": _stops("kubelet"),
        "leave|reset": both(Change(Verb.RESTART, Resource.UNIT, "kubelet"), deleted("microk8s/node")),
        "refresh-certs": unread("what `microk8s refresh-certs` does to the node"),
        "start": Change(Verb.START, Resource.UNIT, "kubelet"),
        "join": created("microk8s/node", Hazard("fails, as the node is in the cluster by then", fails=True)),
        "add-node": _add_node,
        "remove-node": deletes("node"),
        "enable": _add_ons("enable"),
        "disable": _add_ons("disable"),
        "addons repo add": creates("add-on-repository", unless="--force"),
        "addons repo remove": deletes("add-on-repository"),
        "images, dbctl, addons repo update": configures,
        "status|config|inspect|version, addons repo list": None,
    },
)


def _microk8s_app(command: Command) -> Outcomes:
    """A snap's apps are also programs: `microk8s.stop` is `microk8s stop`."""
    yield RunCommand(("microk8s", command.name.partition(".")[2], *command.args))


def _named_cluster(action: Judge, default: str) -> Judge:
    def judge(command: Command, options: Options) -> Outcomes:
        name = options.value("-n", "--name") or options.operand(0) or default
        yield from action(command, Options(options.given, (name,)))

    return judge


def _delete_cluster(command: Command, options: Options) -> Outcomes:
    yield deleted(f"cluster/{options.operand(0)}")


_KIND = subcommands(
    pflag("-n --name --config --image --kubeconfig --wait --nodes -v --verbosity", "--retain -q --quiet --internal"),
    {
        "create cluster": _named_cluster(creates("cluster"), "kind"),
        "delete cluster|clusters": _named_cluster(_delete_cluster, "kind"),
        "load|export|build": configures,
        "get|version|completion": None,
    },
)
_K3D = subcommands(
    pflag(
        "-c --config -a --agents -s --servers -i --image -p --port -v --volume --api-port --k3s-arg --network",
        "--wait --no-lb --all --verbose",
    ),
    {
        "cluster create": _named_cluster(creates("cluster"), "k3s-default"),
        "cluster delete": _named_cluster(_delete_cluster, "k3s-default"),
        "registry create": creates("registry"),
        "registry delete": deletes("registry"),
        "cluster start|stop|edit, image, kubeconfig, config": configures,
        "cluster|node|registry list|ls|get, version|completion": None,
    },
)

GRAMMARS: dict[str, CommandGrammar] = {
    **dict.fromkeys(("k3s", "rke2"), _RANCHER),
    "k0s": _K0S,
    "microk8s": _MICROK8S,
    "microk8s.*": _microk8s_app,
    "kind": _KIND,
    "k3d": _K3D,
}
