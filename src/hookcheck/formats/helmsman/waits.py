"""The three options of a hooks map, and whether a condition can prove success for a kind of object."""

import re
from collections.abc import Iterator

from hookcheck.formats.helmsman.fields import Field, Fields, is_open
from hookcheck.model.finding import Problem, Severity
from hookcheck.model.source import Hop
from hookcheck.syntax.data import Map

_DURATION = re.compile(r"[-+]?(?:0|(?:(?:\d+\.?\d*|\.\d+)(?:ns|us|µs|ms|s|m|h))+)")
# For each kind: the conditions that mean success, those that prove nothing, and those that mean failure.
_CONDITIONS = {
    "Job": ("Complete SuccessCriteriaMet", "Suspended", "Failed FailureTarget"),
    "Pod": ("", "PodScheduled PodReadyToStartContainers Initialized Ready ContainersReady", ""),
    "Deployment": ("Available", "Progressing", "ReplicaFailure"),
    "APIService": ("Available", "", ""),
    "CustomResourceDefinition": ("Established", "NamesAccepted", ""),
} | dict.fromkeys(
    (
        *("ConfigMap", "Secret", "ServiceAccount", "Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding"),
        *("CronJob", "Service", "Ingress", "Namespace", "PersistentVolume", "PersistentVolumeClaim"),
        *("StatefulSet", "DaemonSet"),
    ),
    ("", "", ""),
)
_TYPES = {"successCondition": (str, "Complete"), "successTimeout": (str, '"90s"'), "deleteOnSuccess": (bool, "true")}


def option_problems(hooks: Fields, own: Fields, *, has_manifest: bool) -> Iterator[Problem]:
    waits = has_manifest and "successCondition" in hooks
    severity = None if waits else Severity.WARNING
    for name, (kind, example) in _TYPES.items():
        if (option := hooks.get(name)) is None or is_open(option.value):
            continue
        if not isinstance(option.value, kind):
            message = f"`{name}` has the wrong type, which passes a dry run and crashes Helmsman when it plans a wait"
            remedy = f"Write a value such as `{example}`."
            yield Problem("invalid-hook", message, option.span, remedy=remedy, severity=severity)
        elif name == "successTimeout" and not _DURATION.fullmatch(str(option.value)):
            message = f"kubectl refuses the `successTimeout` `{option.written}`, after the manifest has been applied"
            remedy = "Give a number and a unit (s, m or h), such as `90s`."
            yield Problem("invalid-hook", message, option.span, remedy=remedy, severity=severity)
        elif has_manifest and not waits and option.value and name in own:
            message = f"`{name}` does nothing without a `successCondition`"
            yield Problem("unused-hook-option", message, option.key_span)
    if not has_manifest and (unused := [own[name] for name in _TYPES if name in own and own[name].value]):
        message = f"{', '.join(f'`{each.key}`' for each in unused)}: these hooks hold no manifest to apply that to"
        remedy = "Remove the options. A script or command must wait and time out by itself."
        yield Problem("unused-hook-option", message, unused[0].key_span, remedy=remedy)


def condition_problems(condition: Field, hook: Field, objects: list[Map]) -> Iterator[Problem]:
    """At most one for a manifest: the gravest."""
    if not isinstance(condition.value, str) or is_open(condition.value):
        return
    problems = [problem for each in objects if (problem := _judge(condition, hook, each))]
    order = (Severity.ERROR, Severity.WARNING, Severity.NOTE)
    yield from sorted(problems, key=lambda problem: order.index(problem.severity or Severity.ERROR))[:1]


def _judge(condition: Field, hook: Field, item: Map) -> Problem | None:
    kind, written = str(item.get("kind")), condition.written
    wanted, _, status = condition.value.lower().partition("=")
    subject, via = f"the {kind} in `{hook.written}`", (Hop(item.key_span("kind"), f"the {kind}"),)
    group = str(item.get("apiVersion")).rpartition("/")[0]
    if kind not in _CONDITIONS or ("." in group and not group.endswith(".k8s.io")):
        message = f"whether {subject} ever becomes `{written}` depends on its controller"
        return Problem("not-analysed", message, condition.span, via, "Run the hook to find out.", Severity.NOTE)
    good, weak, bad = (names.lower().split() for names in _CONDITIONS[kind])
    is_true = status in ("", "true")
    if wanted in good and is_true:
        return None
    remedy = f"Wait for `{_CONDITIONS[kind][0].split()[0]}`." if good else f"Move the {kind} to a hook with no wait."
    if kind == "Pod":
        remedy = "No condition says that a Pod exited with 0. Use a Job, and wait for `Complete`."
    if wanted in bad and is_true:
        message = f"`{written}` is met when {subject} has failed, and never when it succeeds"
        return Problem("misleading-success-condition", message, condition.span, via, remedy, Severity.ERROR)
    if wanted in weak or (wanted in good and kind != "Job" and status == "false"):
        message = f"`{written}` does not prove that {subject} has done its work"
        return Problem("misleading-success-condition", message, condition.span, via, remedy, Severity.WARNING)
    message = f"{subject} never becomes `{written}`, and the wait needs every object to, so it times out"
    return Problem("impossible-success-condition", message, condition.span, via, remedy, Severity.ERROR)
