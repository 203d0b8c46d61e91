from collections.abc import Iterator

from hookcheck.api import Inspection, Problem, Severity, TaskCall
from hookcheck_rules.calls import WAITING, is_built_in, judge_calls, known, refused_status

_RULE = "ineffective-wait"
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


def inspect(inspection: Inspection) -> Iterator[Problem]:
    return judge_calls(inspection, _problems, are_failures=True)


def _problems(call: TaskCall) -> Iterator[Problem]:
    if call.module not in WAITING or refused_status(call):
        return
    waits, condition = call.flag("wait"), call.args.get("wait_condition")
    if waits is False:
        # A timeout beside `wait: false` is switched off on purpose.
        idle = ("wait_condition",) if "wait" in call.written else ("wait_condition", "wait_timeout", "wait_sleep")
        is_switched = isinstance(switch := call.written.get("wait"), str) and "{{" in switch
        if not is_switched and (name := next((name for name in idle if call.surely_has(name)), None)):
            yield call.problem(_RULE, f"`{name}` does nothing without `wait: true`", "Add `wait: true`.")
    elif waits and call.state not in ("absent", None):
        if condition is None and not call.is_open:
            yield from _unconditional(call)
        elif isinstance(condition, dict) and not condition.get("type"):
            yield call.problem(_RULE, "`wait_condition` does nothing without a `type`", "Add its `type`.")
        elif isinstance(condition, dict) and (wanted := known(condition["type"])):
            yield from _unreachable(call, wanted)


def _kinds(call: TaskCall) -> dict[str, bool]:
    """Each kind, and whether it is built in."""
    kinds = {known(each.get("kind")): is_built_in(each.get("apiVersion")) for each in call.objects}
    return {kind: built_in for kind, built_in in kinds.items() if kind}


def _unconditional(call: TaskCall) -> Iterator[Problem]:
    kinds = _kinds(call)
    for kind, built_in in kinds.items():
        # To wait for other kinds to appear is a use of `k8s_info`, and beside a workload they are not the point.
        is_the_point = call.module == "k8s" and not _UNDERSTOOD & kinds.keys()
        is_ready_later = kind in _READY_LATER or not (built_in or kind in _SETTINGS)
        if kind == "Job" or (is_the_point and is_ready_later):
            message = f"`wait: true` ends as soon as the {kind} exists, as the module cannot tell when it is ready"
            ready = _READY_LATER.get(kind)
            yield call.problem(_RULE, message, f"Add `wait_condition: {{type: {ready}}}`." if ready else "")
            return


def _unreachable(call: TaskCall, wanted: str) -> Iterator[Problem]:
    for kind, built_in in _kinds(call).items():
        if built_in and kind in _CONDITIONS and wanted not in (types := _CONDITIONS[kind]):
            message = f"a {kind} never has the condition `{wanted}`, so `wait_condition` times out"
            remedy = f"Wait for one of {', '.join(types)}." if types else f"Give the {kind} a task with no condition."
            yield call.problem(_RULE, message, remedy, Severity.ERROR)
            return
