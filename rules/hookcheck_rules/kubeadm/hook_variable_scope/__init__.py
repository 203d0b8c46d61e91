import re
from collections.abc import Iterator

from hookcheck.api import Inspection, Problem, Read, Severity, Task
from hookcheck.formats.kubeadm.firing import Firing
from hookcheck_rules.kubeadm.plugins_root import problem_in, root_of

from .handover import facts_of, handover_problems

_ROLE_DEFAULTS = {
    "cp_node": "`groups.cp_running | default(groups.kube_control_plane) | first`",
    "kube_cp_group": "`kube_cp_group | default('kube_control_plane')`",
    "kube_worker_group": "`kube_worker_group | default('kube_workers')`",
}
_WITHOUT_ROLE_DEFAULTS = ("pre_proxy_upgrade_haproxy", "post_proxy_upgrade_haproxy", "post_run")
_SET_BY_PREFLIGHT = ("_target_kube_version", "_target_kubeadm_version", "_current_cp_version")
_AFTER_JOIN = ("post_cp_join", "post_workers_join", "post_nodes_join", "post_run")
# What `_control_plane` is on a control-plane host, in the plays where it is not true.
_CONTROL_PLANE_FLAG = {
    **dict.fromkeys(("proxy", "cp-proxy-migration", "workers-proxy-migration"), "undefined"),
    **dict.fromkeys(("first-tasks", "config-update"), "undefined"),
    **dict.fromkeys(("cp-preflight", "nodes-preflight", "kube-upgrade"), "false"),
}
_FACT_OF_ANOTHER_HOST = re.compile(r"hostvars\b.*\bansible_(?!host\b|user\b|port\b|ssh_|become|connection|python_)")
_FALLBACK = re.compile(r"\b(?:default|defined)\b")
_WORKER_GROUP = re.compile(r"kube_worker|groups\W+all\b")


def inspect(inspection: Inspection) -> Iterator[Problem]:
    root = root_of(inspection)
    given = frozenset(setting.name for setting in root.inventory.settings)
    yield from handover_problems(root.firings, inspection.bundle.plans, given)
    defined = given.union(*map(facts_of, root.firings))
    for firing in root.firings:
        yield from _problems(firing, defined)


def _problems(firing: Firing, defined: frozenset[str]) -> Iterator[Problem]:
    """`defined` holds what the inventory and the plugins set themselves."""
    own = firing.outline.defined
    for task in firing.outline.tasks:
        for read in {read.name: read for read in reversed(task.reads) if _counts(read)}.values():
            if read.name not in defined and read.name not in own:
                yield from _out_of_scope(firing, task, read)
            yield from _role_path(firing, task, read)
        yield from _ungathered(firing, task)
    for read in firing.outline.definitions:
        users = (task for task in firing.outline.tasks if task.file == read.span.path and task.span <= read.span)
        is_set = read.name in defined or read.name in own
        if _counts(read) and not is_set and (user := max(users, key=lambda t: t.span, default=None)):
            yield from _out_of_scope(firing, user, read)


def _counts(read: Read) -> bool:
    """A default does not mend `_control_plane`: it only hides that the answer is wrong."""
    return not read.guarded or read.name == "_control_plane"


def _out_of_scope(firing: Firing, task: Task, read: Read) -> Iterator[Problem]:
    name, stage = read.name, firing.stage
    is_certain = not task.whens and not read.conditional and read in task.reads
    severity = Severity.ERROR if is_certain else None
    if name in _ROLE_DEFAULTS and stage in _WITHOUT_ROLE_DEFAULTS:
        message = f"`{name}` is undefined at `{stage}`: it is the default of a role that this play does not use"
        remedy, severity = f"Set it in the inventory, or use {_ROLE_DEFAULTS[name]}.", None
    elif name in _SET_BY_PREFLIGHT and firing.precedes("post_preflight_cp"):
        message = f"`{name}` is undefined at `{stage}`: the preflight checks have not set it yet"
        remedy = "Move the task to `post_preflight_cp` or a later hook."
    elif name == "_current_cp_version" and firing.reaches_workers(task):
        message = f"`{name}` is only set on control-plane hosts, but `{stage}` fires on workers"
        remedy = f"Read `hostvars[groups.kube_control_plane[0]].{name}`."
    elif name == "kubeadm_node_join" and stage not in _AFTER_JOIN:
        message = f"`{name}` is undefined at `{stage}`: the join has not been tried yet"
        remedy = "Move the task to `post_nodes_join` or a later hook."
    elif name == "_control_plane" and (values := _flag_values(firing)):
        message = f"`{name}` is {' or '.join(values)} at `{stage}`, even on a control-plane host"
        remedy, severity = "Test `inventory_hostname in groups.kube_control_plane` instead.", None
    else:
        return
    yield problem_in(firing, "hook-variable-scope", message, read.span, remedy, severity)


def _flag_values(firing: Firing) -> list[str]:
    return sorted({_CONTROL_PLANE_FLAG[play.id] for play in firing.plays if play.id in _CONTROL_PLANE_FLAG})


def _role_path(firing: Firing, task: Task, read: Read) -> Iterator[Problem]:
    in_role = task.file != firing.entry.path and any(
        other.action and other.action.module.endswith("_role") for other in firing.outline.tasks
    )
    if read.name == "role_path" and not in_role:
        message = "`role_path` is upstream's role `hooks_call` here, not the plugin"
        remedy = f"Keep the file in `{firing.stage}/files/` or `{firing.stage}/templates/`, and give its bare name."
        names_a_file = re.search(r"role_path\s*(?:\}\}/|[~+])", str(task.node))
        yield problem_in(
            firing, "hook-variable-scope", message, read.span, remedy, Severity.ERROR if names_a_file else None
        )


def _ungathered(firing: Firing, task: Task) -> Iterator[Problem]:
    if firing.stage not in ("pre_run", "post_preflight_cp") or not task.action:
        return
    text = str(task.node)
    gathers = any(other.action and other.action.module in ("setup", "gather_facts") for other in firing.outline.tasks)
    if _FACT_OF_ANOTHER_HOST.search(text) and _WORKER_GROUP.search(text) and not _FALLBACK.search(text) and not gathers:
        message = f"`01_site.yml` has not gathered the facts of workers by `{firing.stage}`, so `hostvars` lacks them"
        yield problem_in(firing, "hook-variable-scope", message, task.span, "Move the task to `post_preflight_nodes`.")
