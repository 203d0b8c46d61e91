"""Whether the name that a task gives a Kubernetes module resolves, and to what."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from hookcheck.effects.ansible.context import Context
from hookcheck.effects.ansible.kubernetes.historic import rewrite
from hookcheck.effects.ansible.kubernetes.releases import too_new
from hookcheck.effects.record import Record
from hookcheck.model.finding import Problem, Severity
from hookcheck.syntax.data import ParseError
from hookcheck.syntax.editing import mapping_at, rename_key
from hookcheck.syntax.files import Files
from hookcheck.syntax.tasks import Action

CORE = "kubernetes.core"
_FORMER = "community.kubernetes"
_BARE = ("", "ansible.builtin", "ansible.legacy")
_REDIRECTED = {"k8s", "k8s_info", "k8s_scale", "k8s_service"}
_NOT_REDIRECTED = {
    *("k8s_cluster_info", "k8s_cp", "k8s_drain", "k8s_exec", "k8s_json_patch", "k8s_log", "k8s_rollback", "k8s_taint"),
    *("helm_info", "helm_plugin", "helm_plugin_info", "helm_pull", "helm_registry_auth", "helm_repository"),
    "helm_template",
}
_MODULES = {*_REDIRECTED, *_NOT_REDIRECTED, "helm", "kubeconfig"}
_REMOVED = {"k8s_facts": "k8s_info", "k8s_raw": "k8s", "openshift_raw": "k8s", "openshift_scale": "k8s_scale"}
_CORE_HELM_OPTIONS = {"chart_ref", "chart_repo_url", "chart_version", "release_name", "release_namespace", "kubeconfig"}
_CANDIDATE = re.compile(r"k8s|kubernetes|helm|openshift_(raw|scale)")


class _Fault(NamedTuple):
    rule: str
    message: str
    remedy: str
    severity: Severity | None
    meant: str | None = None  # The name to write.


def is_kubernetes_module(action: Action) -> bool:
    """Whether the task means a module of kubernetes.core, an OpenShift variant of one, or their forerunner."""
    collection, _, module = action.written.rpartition(".")
    is_known = module in _MODULES or module in _REMOVED or module == "kubernetes"
    return is_known and collection in (*_BARE, CORE, _FORMER, "community.okd", "redhat.openshift")


def check_name(action: Action, context: Context, record: Record) -> None:
    """Ansible resolves names as it loads a file, so `ignore_errors` and `rescue` make no difference here."""
    if not _CANDIDATE.match(action.module) and not action.written.startswith(CORE):
        return
    site = context.site
    for rule, message, remedy, severity, meant in _faults(action, context, record.files):
        if not is_shadowed(action, context, record.files):
            fixes = rename_key(mapping_at(site.span, record.files), action.written, meant) if meant else ()
            problem = Problem(rule, message, site.span, site.via, remedy, severity, record.stage, fixes=fixes)
            record.problems.append(problem)
            record.uses_historic_module |= action.module == "kubernetes"


def is_shadowed(action: Action, context: Context, files: Files) -> bool:
    """Whether the project has a module of its own by this name."""
    if "." in action.written.removeprefix("ansible.legacy."):
        return False
    places = [*_directories(context), *(files.children(context.role.parent) if context.role else ())]
    libraries = (place / name for place in places for name in ("library", "action_plugins"))
    return any(path.stem == action.module for library in libraries for path in files.children(library))


def _faults(action: Action, context: Context, files: Files) -> Iterator[_Fault]:
    written = action.written
    collection, _, module = written.rpartition(".")
    if collection not in (*_BARE, CORE, _FORMER) or "{{" in written:
        return
    removed, unresolved = "removed-kubernetes-module", "unresolved-kubernetes-module"
    if module == "kubernetes":
        message = f"the `kubernetes` module was removed in Ansible 2.9, with no redirect to `{CORE}.k8s`"
        yield _Fault(removed, message, rewrite(action.args), None)
    elif module in _REMOVED:
        successor = f"`{CORE}.{_REMOVED[module]}`"
        yield _Fault(
            removed,
            f"`{written}` was removed in {CORE} 2.0.0, in favour of {successor}",
            f"Use {successor}.",
            None,
            f"{CORE}.{_REMOVED[module]}",
        )
    elif module == "k8s_auth":
        message = f"`{written}` has left {CORE}, and only resolves if community.okd is installed"
        yield _Fault(unresolved, message, "Write `community.okd.k8s_auth`.", Severity.WARNING, "community.okd.k8s_auth")
    elif collection == _FORMER:
        message = f"`{written}` only resolves if {_FORMER} is installed, which Ansible 6 and later leave out"
        yield _Fault(unresolved, message, f"Write `{CORE}.{module}`.", Severity.WARNING, f"{CORE}.{module}")
    elif module.startswith("kubernetes_"):
        message = f"Ansible has no module `{written}`: modules for single kinds were proposed, but never shipped"
        yield _Fault(unresolved, message, f"Use `{CORE}.k8s` with a `kind`.", Severity.WARNING)
    elif module not in _MODULES:
        if collection == CORE:
            from difflib import get_close_matches

            near = get_close_matches(module, _MODULES, 1)
            meant = f"{CORE}.{near[0]}" if near else None
            remedy = f"Did you mean `{meant}`?" if meant else ""
            yield _Fault(unresolved, f"{CORE} has no module `{module}`", remedy, Severity.WARNING, meant)
    elif collection != CORE and module not in _REDIRECTED and (collection or not _searches_core(context, files)):
        meant = f"{CORE}.{module}"
        remedy = f"Write `{meant}`."
        if module != "helm":
            message = f"`{written}` does not resolve: it has no redirect, and no `collections` keyword names {CORE}"
            yield _Fault(unresolved, message, remedy, Severity.WARNING if context.collections is None else None, meant)
        elif "chart" not in action.args or _CORE_HELM_OPTIONS & action.args.keys():
            message = f"`{written}` resolves to `community.general.helm`, not to `{CORE}.helm`"
            yield _Fault(unresolved, message, remedy, Severity.WARNING, meant)
    elif module.startswith("k8s"):
        severity = Severity.WARNING if context.site.tolerated else None
        for message in too_new(action, _directories(context), files):
            yield _Fault("invalid-kubernetes-task", message, f"Pin a later release of {CORE}.", severity)


def _searches_core(context: Context, files: Files) -> bool:
    if {CORE, _FORMER} & set(context.collections or ()):
        return True
    for directory in _directories(context):  # Inside a collection, its own modules need no prefix.
        try:
            galaxy = files.yaml(directory / "galaxy.yml") if files.is_file(directory / "galaxy.yml") else None
        except ParseError:
            continue
        if isinstance(galaxy, dict) and f"{galaxy.get('namespace')}.{galaxy.get('name')}" in (CORE, _FORMER):
            return True
    return False


def _directories(context: Context) -> list[Path]:
    return list(dict.fromkeys((*context.site.span.path.parents, context.playbook_directory)))
