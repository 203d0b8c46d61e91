"""kubeadm. Setting a fresh node up starts its daemons, which is allowed; the phases that redo a part of it are not."""

from hookcheck.effects.commands.kubectl import NODE_LABELS
from hookcheck.effects.commands.options import Options, pflag
from hookcheck.effects.commands.outcomes import (
    Outcomes,
    another,
    changed,
    created,
    deleted,
    exists,
    random_output,
    unread,
    written,
)
from hookcheck.effects.commands.readings import Judge
from hookcheck.effects.commands.subcommands import both, configures, deletes, subcommands
from hookcheck.model.effect import Change, Hazard, Resource, Verb
from hookcheck.model.grammar import Command, CommandGrammar, Output
from hookcheck.model.holes import Hole, is_known

_SYNTAX = pflag(
    """
    --config --kubeconfig --kubeconfig-dir -v --v --rootfs --log-file --cri-socket --cert-dir --certificate-key
    --apiserver-advertise-address --apiserver-bind-port --apiserver-cert-extra-sans --control-plane-endpoint
    --feature-gates --ignore-preflight-errors --image-repository --kubernetes-version --node-name --patches
    --pod-network-cidr --service-cidr --service-dns-domain --skip-phases --token --token-ttl --discovery-file
    --discovery-token --discovery-token-ca-cert-hash --tls-bootstrap-token --ttl --usages --groups --description
    -o --output --old-config --new-config --client-name --org --validity-period --component-configs
    """,
    """
    --upload-certs --skip-certificate-key-print --skip-token-print --control-plane --experimental-control-plane
    --discovery-token-unsafe-skip-ca-verification -f --force --cleanup-tmp-dir -y --yes --print-join-command
    --certificate-renewal --etcd-upgrade --allow-experimental-upgrades --allow-release-candidate-upgrades
    --print-config --print-manifest --experimental-upload-certs
    """,
)
MEMBERSHIP = "kubeadm/node"
_COMPONENTS = ("kube-apiserver", "kube-controller-manager", "kube-scheduler")
_RESTART_KUBELET = Change(Verb.RESTART, Resource.UNIT, "kubelet")
_STOP_KUBELET = Change(Verb.STOP, Resource.UNIT, "kubelet")


def _set_up(action: str) -> Judge:
    def judge(command: Command, options: Options) -> Outcomes:
        ignored = ",".join(options.values("--ignore-preflight-errors")).lower()
        skipped = ",".join(options.values("--skip-phases"))
        if "all" in ignored.split(",") or "fileavailable" in ignored or "preflight" in skipped.split(","):
            # Nothing stops it on a node that is in use, where it restarts the kubelet.
            yield created(MEMBERSHIP)
            yield unread(f"what `kubeadm {action}` does to the node")
        else:
            reason = "fails its preflight checks, as the node is set up by then"
            yield created(MEMBERSHIP, Hazard(reason, fails=True, certain=is_known(ignored + skipped)))

    return judge


def _manifests(*pods: str) -> Judge:
    return both(*(written(f"/etc/kubernetes/manifests/{pod}.yaml") for pod in pods))


def _upgrade_control_plane(command: Command, options: Options) -> Outcomes:
    yield from (Change(Verb.RESTART, Resource.PROCESS, name) for name in _COMPONENTS)


def _create_token(command: Command, options: Options) -> Outcomes:
    token = options.operand(0)
    if token and not Hole.VOLATILE.within(token):
        yield created(f"bootstrap-token/{token}", exists("the token"))
    else:
        token = Hole.VOLATILE.named("kubeadm_token")
        yield created("bootstrap-token/new", another("token", certain=not options.has("--config")))
    if options.enabled("--print-join-command"):
        endpoint, ca_hash = Hole.UNKNOWN.named("endpoint"), Hole.UNKNOWN.named("ca_hash")
        yield Output(f"kubeadm join {endpoint} --token {token} --discovery-token-ca-cert-hash {ca_hash}\n")
    else:
        yield Output(token + "\n")


def _upload_certificates(command: Command, options: Options) -> Outcomes:
    if not options.enabled("--upload-certs", "--experimental-upload-certs"):
        return
    if options.has("--certificate-key", "--config"):  # The configuration may hold the key.
        yield changed("secret/kubeadm-certs")
    else:
        yield changed("secret/kubeadm-certs", Hazard("encrypts the certificates with another key"))
        yield random_output("certificate_key")


def _renew(command: Command, options: Options) -> Outcomes:
    yield changed(f"certificate/{options.operand(0)}", Hazard("replaces the certificates again"))


def _migrate(command: Command, options: Options) -> Outcomes:
    yield from map(written, options.values("--new-config"))


GRAMMARS: dict[str, CommandGrammar] = {
    "kubeadm": subcommands(
        _SYNTAX,
        {
            "init": _set_up("init"),
            "init phase, join phase, reset phase, upgrade apply|node phase": unread("a phase of `kubeadm`"),
            "reset": both(_STOP_KUBELET, deleted(MEMBERSHIP)),
            "reset phase cleanup-node": both(_STOP_KUBELET, deleted(MEMBERSHIP)),
            "reset phase remove-etcd-member": Change(Verb.STOP, Resource.PROCESS, "etcd"),
            "join": _set_up("join"),
            "init|join phase kubelet-start, init phase kubelet-finalize": _RESTART_KUBELET,
            "init phase control-plane all, join phase control-plane-prepare all|control-plane": _manifests(
                *_COMPONENTS
            ),
            "init phase control-plane apiserver": _manifests("kube-apiserver"),
            "init phase control-plane controller-manager": _manifests("kube-controller-manager"),
            "init phase control-plane scheduler": _manifests("kube-scheduler"),
            "init phase etcd local, join phase control-plane-join etcd, join phase etcd-join": _manifests("etcd"),
            "join phase control-plane-join all": both(_manifests("etcd"), NODE_LABELS),
            "init phase mark-control-plane, join phase control-plane-join mark-control-plane": NODE_LABELS,
            "init phase upload-certs": _upload_certificates,
            "init phase certs|kubeconfig|upload-config|bootstrap-token|addon, config images pull, config upload, "
            "join phase control-plane-prepare download-certs|certs|kubeconfig, certs generate-csr, "
            "upgrade apply|node phase kubelet-config|upload-config|bootstrap-token|addon|post-upgrade": configures,
            "upgrade apply, upgrade apply|node phase control-plane": _upgrade_control_plane,
            # It restarts the control plane, but only on a node that has one.
            "upgrade node": unread("what `kubeadm upgrade` does to the node"),
            "token create": _create_token,
            "token delete": deletes("bootstrap-token"),
            "token generate": random_output("kubeadm_token"),
            "certs certificate-key, alpha certs certificate-key": random_output("certificate_key"),
            "kubeconfig user, alpha kubeconfig user": random_output("kubeconfig"),
            "certs renew, alpha certs renew": _renew,
            "config migrate": _migrate,
            "version, completion, token list, upgrade plan|diff, config print|validate|view, config images list, "
            "certs check-expiration, alpha certs check-expiration, init|join|reset phase preflight, "
            "upgrade apply|node phase preflight, init phase show-join-command|wait-control-plane": None,
        },
        unless="--dry-run",
    )
}
