"""Waits that do not wait, and those that cannot end."""

from collections.abc import Iterator

from hookcheck.effects.ansible.kubernetes.options import INVALID
from hookcheck.effects.ansible.kubernetes.request import Request, known
from hookcheck.model.finding import Problem, Severity

_RULE = "ineffective-wait"
_WAITING = ("k8s", "k8s_info", "k8s_json_patch")
_UNDERSTOOD = {"Deployment", "DaemonSet", "StatefulSet", "Pod", "ClusterOperator"}
# Kinds that are not ready when they first exist, each with the condition that says when they are, if it has one.
_READY_LATER = {
    "APIService": "Available",
    "CustomResourceDefinition": "Established",
    "Job": "Complete",
    "Node": "Ready",
    "PersistentVolumeClaim": "",
    "ReplicaSet": "",
    "ReplicationController": "",
}
# Common custom resources that only hold settings, so they are ready once they exist.
_SETTINGS = frozenset(
    """
    AlertmanagerConfig AuthorizationPolicy ConsoleLink DestinationRule EnvoyFilter ImageContentSourcePolicy
    ImageDigestMirrorSet IngressRoute IngressRouteTCP IPAddressPool L2Advertisement Middleware
    NetworkAttachmentDefinition OperatorGroup PeerAuthentication PodMonitor PrometheusRule
    SecurityContextConstraints ServiceEntry ServiceMonitor VirtualService VolumeSnapshotClass
    """.split()  # noqa: SIM905
)
_CONDITIONS = {
    "Deployment": ("Available", "Progressing", "ReplicaFailure"),
    "Job": ("Complete", "Failed", "FailureTarget", "SuccessCriteriaMet", "Suspended"),
    **dict.fromkeys(("ConfigMap", "CronJob", "DaemonSet", "Secret", "ServiceAccount", "StatefulSet"), ()),
}
_STATUSES = {"true", "false", "yes", "no", "on", "off", "y", "n", "t", "f", "1", "0", "unknown"}


def wait_problems(request: Request) -> Iterator[Problem]:
    if request.module not in _WAITING:
        return
    waits, condition = request.flag("wait"), request.args.get("wait_condition")
    if isinstance(condition, dict) and (status := known(condition.get("status"))) and status.lower() not in _STATUSES:
        yield request.problem(INVALID, f"the `status` of `wait_condition` is `{status}`, not True, False or Unknown")
    elif waits is False:
        # A timeout beside `wait: false` is switched off on purpose.
        idle = ("wait_condition",) if "wait" in request.written else ("wait_condition", "wait_timeout", "wait_sleep")
        is_switched = isinstance(switch := request.written.get("wait"), str) and "{{" in switch
        if not is_switched and (name := next((name for name in idle if request.surely_has(name)), None)):
            yield request.problem(_RULE, f"`{name}` does nothing without `wait: true`", "Add `wait: true`.")
    elif waits and request.state not in ("absent", None):
        if condition is None and not request.is_open:
            yield from _unconditional(request)
        elif isinstance(condition, dict) and not condition.get("type"):
            yield request.problem(_RULE, "`wait_condition` does nothing without a `type`", "Add its `type`.")
        elif isinstance(condition, dict) and (wanted := known(condition["type"])):
            yield from _unreachable(request, wanted)


def _kinds(request: Request) -> dict[str, bool]:
    """Each kind, and whether it is built in."""
    groups = {known(each.get("kind")): str(each.get("apiVersion")).rpartition("/")[0] for each in request.objects}
    return {kind: "." not in group or group.endswith(".k8s.io") for kind, group in groups.items() if kind}


def _unconditional(request: Request) -> Iterator[Problem]:
    kinds = _kinds(request)
    for kind, is_built_in in kinds.items():
        # To wait for other kinds to appear is a use of `k8s_info`, and beside a workload they are not the point.
        is_the_point = request.module == "k8s" and not _UNDERSTOOD & kinds.keys()
        is_ready_later = kind in _READY_LATER or not (is_built_in or kind in _SETTINGS)
        if kind == "Job" or (is_the_point and is_ready_later):
            message = f"`wait: true` ends as soon as the {kind} exists, as the module cannot tell when it is ready"
            ready = _READY_LATER.get(kind)
            yield request.problem(_RULE, message, f"Add `wait_condition: {{type: {ready}}}`." if ready else "")
            return


def _unreachable(request: Request, wanted: str) -> Iterator[Problem]:
    for kind, is_built_in in _kinds(request).items():
        if is_built_in and kind in _CONDITIONS and wanted not in (types := _CONDITIONS[kind]):
            message = f"a {kind} never has the condition `{wanted}`, so `wait_condition` times out"
            remedy = f"Wait for one of {', '.join(types)}." if types else f"Give the {kind} a task with no condition."
            yield request.problem(_RULE, message, remedy, Severity.ERROR)
            return
