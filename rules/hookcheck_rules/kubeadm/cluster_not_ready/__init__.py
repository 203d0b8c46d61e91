import re
from collections.abc import Iterator

from hookcheck.api import FREE_FORM, Inspection, Problem, Task
from hookcheck.formats.kubeadm.firing import Firing
from hookcheck_rules.kubeadm.plugins_root import problem_in, root_of

_ADMIN_CONF = "/etc/kubernetes/admin.conf"
_API_MODULE = re.compile(r"k8s(?:_\w+)?|kubectl|helm(?:_info)?")
_TOOL = re.compile(r"\s*(?:(?:sudo|env|\w+=\S*)\s+)*(?:/\S*/)?(kubectl|kubeadm|kubelet)\s(.*)")
_OFFLINE = re.compile(r"--client\b|--dry-run=client|\b(?:completion|config|kustomize|plugin)\s|--help")
_BEFORE_JOIN = ("pre_cp_join", "pre_workers_join", "pre_nodes_join")
_ON_EVERY_CONTROL_PLANE = ("pre_config_update", "post_config_update", "pre_cp_join")
_WITH_HOME_KUBECONFIG = ("post_cp_join", "post_nodes_join", "post_run")


def inspect(inspection: Inspection) -> Iterator[Problem]:
    for firing in root_of(inspection).firings:
        yield from _problems(firing)


def _problems(firing: Firing) -> Iterator[Problem]:
    """A task with a condition, or one that may fail, is taken to allow for this."""
    for task in firing.outline.tasks:
        tool, needs_api = _use(task)
        if not tool or task.whens or firing.keyword(task, "ignore_errors"):
            continue
        if any(name in node for node in firing.lineage(task) for name in ("failed_when", "rescue", "delegate_to")):
            continue
        if "local_action" not in task.node and (fault := _fault(firing, task, tool, needs_api)):
            yield problem_in(firing, "cluster-not-ready", fault[0], task.span, fault[1])


def _use(task: Task) -> tuple[str, bool]:
    """The Kubernetes tool that a task certainly runs, and whether it calls the API server."""
    if not task.action:
        return "", False
    module, args = task.action.module, task.action.args
    if _API_MODULE.fullmatch(module):
        return ("" if "host" in args else module), True
    if module not in ("command", "shell", "raw") or "creates" in args or "removes" in args:
        return "", False
    words = args.get("argv", args.get("cmd", args.get(FREE_FORM)))
    script = " ".join(map(str, words)) if isinstance(words, list) else str(words)
    lines = (line for line in script.splitlines() if not re.match(r"\s*(?:$|#|set |export )", line))
    found = _TOOL.match(next(lines, ""))  # A later line may be behind a test.
    if not found or "||" in script:
        return "", False
    return found[1], found[1] == "kubectl" and not _OFFLINE.search(found[2])


def _fault(firing: Firing, task: Task, tool: str, needs_api: bool) -> tuple[str, str] | None:
    stage = firing.stage
    is_fresh = any(play.only_in in (None, "init") for play in firing.plays)
    once = firing.keyword(task, "run_once")
    if is_fresh and firing.precedes("post_init"):
        lack = "there is no API server" if needs_api else "the Kubernetes packages are not installed"
        remedy = "Move the task to `post_init` or a later hook, or add `when: groups.cp_running is defined`."
        return f"`{tool}` fails at `{stage}` on a new cluster: {lack} before `post_init`", remedy
    written = " ".join(str(node.get("environment")) for node in firing.lineage(task)) + str(task.node)
    names_kubeconfig = "kubeconfig" in written.lower() or any("module_defaults" in n for n in firing.lineage(task))
    on_first = f"Add `run_once: true` and `delegate_to` a running control-plane host, with `KUBECONFIG: {_ADMIN_CONF}`."
    if needs_api and firing.reaches_workers(task) and (_ADMIN_CONF in written or not names_kubeconfig):
        return f"`{tool}` has no kubeconfig on workers, where `{stage}` fires: they have no `admin.conf`", on_first
    if not once and stage in (*_BEFORE_JOIN, *_ON_EVERY_CONTROL_PLANE):
        return f"`{tool}` fails at `{stage}` on a host that has yet to join: it has no packages or kubeconfig", on_first
    if needs_api and is_fresh and not names_kubeconfig and stage not in _WITH_HOME_KUBECONFIG:
        message = f"`{tool}` has no kubeconfig at `{stage}` on a new cluster: `~/.kube/config` is written later"
        return message, f"Give the task `environment: {{KUBECONFIG: {_ADMIN_CONF}}}`."
    return None
