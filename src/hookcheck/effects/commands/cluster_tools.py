"""Clients of network plugins, storage and other cluster add-ons."""

from hookcheck.effects.commands.options import Options, Syntax, go_flags, pflag
from hookcheck.effects.commands.outcomes import Outcomes, created, deleted, exists, gone, random_output, unread, written
from hookcheck.effects.commands.subcommands import both, by_option, configures, creates, deletes, subcommands
from hookcheck.model.effect import Change, Hazard, Resource, Verb
from hookcheck.model.grammar import Command, CommandGrammar, Output
from hookcheck.model.holes import Hole


def _calico_resource(options: Options) -> str:
    return f"calico/{options.value('-f', '--filename') or '/'.join(options.operands)}"


def _calico_create(command: Command, options: Options) -> Outcomes:
    yield created(_calico_resource(options), None if options.has("--skip-exists") else exists("the resource"))


def _calico_delete(command: Command, options: Options) -> Outcomes:
    forgives = options.has("-s", "--skip-not-exists")
    yield deleted(_calico_resource(options), None if forgives else gone("the resource", certain=False))


def _build(command: Command, options: Options) -> Outcomes:
    objects = Hole.UNKNOWN.named("kustomize")
    path = options.value("-o", "--output")
    yield written(path, objects) if path else Output(objects + "\n")


def _generate_ceph_key(command: Command, options: Options) -> Outcomes:
    yield from (written(path, Hole.VOLATILE.named("ceph_key")) for path in options.operands[:1])


GRAMMARS: dict[str, CommandGrammar] = {
    "ceph-authtool": by_option(
        Syntax("-n --name -a --add-key --cap --caps --import-keyring --mode -u --set-uid", "-l --list -p --print-key"),
        {
            "-g --gen-key": _generate_ceph_key,
            "--gen-print-key": random_output("ceph_key"),
            "-C --create-keyring -a --add-key --cap --caps --import-keyring": configures,
        },
    ),
    "rbd": subcommands(
        pflag("-p --pool -s --size -c --conf --cluster --id -n --name -k --keyring --image-feature --format"),
        {
            "create": creates("rbd-image"),
            "rm|remove": deletes("rbd-image"),
            "map|unmap|resize, pool init": configures,
            "ls|list|info|status|du|showmapped": None,
        },
    ),
    "vault": subcommands(
        go_flags("--address --format --field --path --key-shares --key-threshold --namespace", "--status"),
        {
            "operator init": lambda _, options: (
                [] if options.enabled("--status") else [created("vault/storage", exists("its storage"))]
            ),
            "token create": both(created("vault-token/new", Hazard("makes another token")), random_output("token")),
            "write|login, kv put|patch|delete, policy write|delete, operator unseal": configures,
            "status|read|list|version, kv get|list, secrets|auth|policy|audit list, token lookup": None,
        },
    ),
    "minikube": subcommands(
        pflag("-p --profile --driver --vm-driver --cpus --memory --kubernetes-version --container-runtime"),
        {
            "delete|stop|addons|config|image|cache|update-context": configures,
            "start": unread("what `minikube start` does to the node"),
            "status|ip|version|docker-env|logs|service|profile": None,
        },
    ),
    **dict.fromkeys(
        ("calicoctl", "calicoctl.sh", "kubectl-calico"),
        subcommands(
            pflag(
                "-f --filename -c --config -n --namespace -o --output -p --patch --context -l --log-level --ip",
                "--skip-exists -s --skip-not-exists --allow-version-mismatch --overwrite -A --export --show-blocks",
            ),
            {
                "create": _calico_create,
                "delete": _calico_delete,
                "apply|replace|patch|label|ipam|datastore": configures,
                "node run": unread("what `calicoctl node run` does to the node's network"),
                "get|version|convert|validate, node status|diags|checksystem": None,
            },
        ),
    ),
    "cilium": subcommands(
        pflag(
            "-n --namespace --context --kubeconfig --version --set --helm-set -f --values --wait-duration -o --output",
            "--wait --ui --reuse-values --verbose --client",
        ),
        {
            "install": created("release/cilium", exists("the release")),
            "uninstall": deleted("release/cilium"),
            "upgrade|hubble|clustermesh|connectivity|config|sysdump": configures,
            "status|version|context|completion|bgp|encryption|features": None,
        },
        unless="--dry-run --dry-run-helm-values --list-versions",
    ),
    "kustomize": subcommands(
        pflag(
            "-o --output --load-restrictor --resources --namespace", "--enable-helm --enable-alpha-plugins --autodetect"
        ),
        {
            "build": _build,
            "create|init": Change(Verb.CREATE, Resource.FILE, "kustomization.yaml", hazard=exists("the file")),
            "edit": Change(Verb.EDIT, Resource.FILE, "kustomization.yaml"),
            "version|cfg|completion": None,
        },
    ),
    "istioctl": subcommands(
        pflag("-f --filename -s --set -n --namespace -i --istioNamespace --context -c --kubeconfig", "-y --purge"),
        {
            "install|upgrade|uninstall|operator, manifest install|apply": configures,
            "version|analyze|verify-install|profile|proxy-status|ps|proxy-config|"
            "pc|kube-inject, manifest generate": None,
        },
        unless="--dry-run",
    ),
    "velero": subcommands(
        pflag("-n --namespace --kubeconfig --schedule --from-backup --ttl --include-namespaces", "--wait --confirm"),
        {
            "backup create": creates("backup"),
            "backup delete": deletes("backup"),
            "schedule create": creates("schedule"),
            "schedule delete": deletes("schedule"),
            "install|uninstall": configures,
            "version|get|describe, backup|schedule|restore|backup-location get|describe|logs": None,
        },
        unless="--dry-run",
    ),
}
