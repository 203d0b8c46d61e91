"""The analysis itself reports the arguments that keep it from reading a task's objects."""

from collections.abc import Iterator

from hookcheck.api import Inspection, Problem, Severity, TaskCall, dig, show
from hookcheck_rules.calls import is_built_in, judge_calls, known, refused_status

_RULE = "invalid-kubernetes-task"
_NAMESPACED = frozenset(
    """
    ConfigMap CronJob DaemonSet Deployment Endpoints HorizontalPodAutoscaler Ingress Job LimitRange NetworkPolicy
    PersistentVolumeClaim Pod PodDisruptionBudget ReplicaSet ResourceQuota Role RoleBinding Secret Service
    ServiceAccount StatefulSet
    """.split()  # noqa: SIM905
)


def inspect(inspection: Inspection) -> Iterator[Problem]:
    return judge_calls(inspection, _problems, are_failures=True)


def _problems(call: TaskCall) -> Iterator[Problem]:
    if status := refused_status(call):
        yield call.problem(_RULE, f"the `status` of `wait_condition` is `{status}`, not True, False or Unknown")
    if call.module != "k8s" or call.state != "present":
        return
    for found in call.objects:
        kind, name = known(found.get("kind")), dig(found, "metadata", "name")
        is_namespaced = kind in _NAMESPACED and is_built_in(found.get("apiVersion"))
        if is_namespaced and name and "namespace" not in found["metadata"]:
            message = f"the {kind} `{show(str(name))}` has no namespace, and the module does not fall back on `default`"
            yield call.problem(_RULE, message, "Add `namespace` to the task or the object.", Severity.WARNING)
