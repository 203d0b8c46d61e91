"""helm."""

import posixpath

from hookcheck.effects.commands.kubectl import is_dry_run
from hookcheck.effects.commands.options import Options, pflag
from hookcheck.effects.commands.outcomes import Outcomes, changed, created, deleted, exists, gone
from hookcheck.effects.commands.subcommands import configures, deletes, subcommands
from hookcheck.model.effect import Change, Hazard, Resource, Verb
from hookcheck.model.grammar import Command, CommandGrammar
from hookcheck.model.holes import Hole, is_known

_SETTERS = ("--set", "--set-string", "--set-json", "--set-literal")
SYNTAX = pflag(
    """
    -n --namespace --kube-context --kubeconfig --kube-apiserver --kube-as-user --kube-as-group --kube-ca-file
    --kube-token --kube-tls-server-name --burst-limit --qps --registry-config --repository-cache --repository-config
    -f --values --set --set-string --set-file --set-json --set-literal --version --repo --timeout -o --output
    --description --username --password --ca-file --cert-file --key-file --keyring -l --labels --name-template
    --post-renderer --post-renderer-args --history-max --cascade --untardir -d --destination --output-dir --name
    --max --revision --filter --selector -s --show-only --api-versions --kube-version --app-version
    """,
    """
    --debug --dry-run --atomic --create-namespace --dependency-update --devel --force -g --generate-name -i --install
    --insecure-skip-tls-verify --no-hooks --pass-credentials --plain-http --render-subchart-notes --replace --skip-crds
    --verify --wait --wait-for-jobs --cleanup-on-fail --reset-values --reuse-values --reset-then-reuse-values --untar
    --ignore-not-found --keep-history --force-update --disable-openapi-validation --take-ownership --purge -a --all -A
    --all-namespaces -q --short --include-crds --password-stdin --hide-notes --skip-schema-validation
    """,
)


def _install(command: Command, options: Options) -> Outcomes:
    if is_dry_run(options):
        return
    hazard = exists("the release", certain=is_known(options.value("--dry-run") or ""))
    if options.enabled("-g", "--generate-name"):
        hazard = Hazard("installs another release, with a new generated name")
    yield created(f"release/{options.value('--name') or options.operand(0)}", hazard)


def _upgrade(command: Command, options: Options) -> Outcomes:
    if not is_dry_run(options):
        is_random = any(map(Hole.VOLATILE.within, options.values(*_SETTERS)))
        hazard = Hazard("sets another value, as it is random or holds the time") if is_random else None
        yield changed(f"release/{options.operand(0)}", hazard)


def _uninstall(command: Command, options: Options) -> Outcomes:
    hazard = None if options.enabled("--ignore-not-found") else gone("it", certain=False)
    if not is_dry_run(options):
        yield from (deleted(f"release/{name}", hazard) for name in options.operands)


def _rollback(command: Command, options: Options) -> Outcomes:
    if not is_dry_run(options):
        is_relative = options.operand(1) in ("", "0")
        yield changed(f"release/{options.operand(0)}", Hazard("undoes the rollback") if is_relative else None)


def _plugin_name(source: str) -> str:
    """`diff` for `https://example.org/helm-diff.git`, which is what `plugin uninstall` calls it."""
    return posixpath.basename(source.rstrip("/")).removesuffix(".git").removeprefix("helm-")


def _install_plugin(command: Command, options: Options) -> Outcomes:
    yield created(f"helm-plugin/{_plugin_name(options.operand(0))}", exists("the plugin"))


def _pull(command: Command, options: Options) -> Outcomes:
    if options.enabled("--untar"):
        parts = (options.value("-d", "--destination"), options.value("--untardir"))
        path = posixpath.join(*(part or "" for part in parts), posixpath.basename(options.operand(0)))
        yield Change(Verb.CREATE, Resource.FILE, path, hazard=exists("the chart's directory"))
    else:
        yield from configures(command, options)


_HELM = subcommands(
    SYNTAX,
    {
        "install": _install,
        "upgrade": _upgrade,
        "uninstall|delete|del|un": _uninstall,
        "rollback": _rollback,
        "pull|fetch": _pull,
        "plugin install|add": _install_plugin,
        "plugin uninstall|remove|rm": deletes("helm-plugin"),
        "repo add": lambda _, options: [created(f"helm-repository/{options.operand(0)}")],
        "repo remove|rm": deletes("helm-repository"),
        "repo update|up|index, plugin update|up, dependency|dep|dependencies, registry, package, push, create, test, "
        "init": configures,
        "list|ls|status|get|history|hist|show|inspect|search|template|lint|verify|version|env|completion|diff, "
        "repo|plugin list|ls": None,
    },
)

GRAMMARS: dict[str, CommandGrammar] = dict.fromkeys(("helm", "helm3", "microk8s.helm", "microk8s.helm3"), _HELM)
