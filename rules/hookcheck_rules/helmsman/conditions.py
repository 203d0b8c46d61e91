"""Whether a `successCondition` can prove success for a kind of object."""

from dataclasses import dataclass
from enum import Enum, auto

from hookcheck.api import Hop, Inspection, Map, Problem, Severity
from hookcheck.formats.helmsman.fields import Field, is_open
from hookcheck.formats.helmsman.hooks import AppHooks
from hookcheck_rules.helmsman.dsf import readings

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


class WaitFault(Enum):
    NEVER_MET = auto()
    MET_ON_FAILURE = auto()
    PROVES_NOTHING = auto()
    UNKNOWN_KIND = auto()


_RANKS = {WaitFault.NEVER_MET: 0, WaitFault.MET_ON_FAILURE: 0, WaitFault.PROVES_NOTHING: 1, WaitFault.UNKNOWN_KIND: 2}


@dataclass(frozen=True, slots=True)
class FaultyWait:
    fault: WaitFault
    condition: Field
    hook: Field
    item: Map

    @property
    def kind(self) -> str:
        return str(self.item.get("kind"))

    @property
    def subject(self) -> str:
        return f"the {self.kind} in `{self.hook.written}`"

    def problem(self, rule: str, message: str, severity: Severity) -> Problem:
        via = (Hop(self.item.key_span("kind"), f"the {self.kind}"),)
        return Problem(rule, message, self.condition.span, via, self._remedy(), severity)

    def _remedy(self) -> str:
        if self.fault is WaitFault.UNKNOWN_KIND:
            return "Run the hook to find out."
        if self.kind == "Pod":
            return "No condition says that a Pod exited with 0. Use a Job, and wait for `Complete`."
        good = _CONDITIONS[self.kind][0].split()
        return f"Wait for `{good[0]}`." if good else f"Move the {self.kind} to a hook with no wait."


def faulty_waits(inspection: Inspection) -> list[FaultyWait]:
    apps = (app for dsf in readings(inspection) for app in dsf.apps)
    return [wait for app in apps for stage in app.manifest_stages() if (wait := faulty_wait(app, stage))]


def faulty_wait(app: AppHooks, stage: str) -> FaultyWait | None:
    """The gravest in the manifest of this stage."""
    condition = app.fields.get("successCondition")
    if condition is None or not isinstance(condition.value, str) or is_open(condition.value):
        return None
    waits = [
        FaultyWait(fault, condition, app.fields[stage], item)
        for item in app.content(stage).objects
        if (fault := _fault(condition.value, item))
    ]
    return min(waits, key=lambda wait: _RANKS[wait.fault], default=None)


def _fault(condition: str, item: Map) -> WaitFault | None:
    kind, group = str(item.get("kind")), str(item.get("apiVersion")).rpartition("/")[0]
    if kind not in _CONDITIONS or ("." in group and not group.endswith(".k8s.io")):
        return WaitFault.UNKNOWN_KIND
    wanted, _, status = condition.lower().partition("=")
    good, weak, bad = (names.lower().split() for names in _CONDITIONS[kind])
    is_true = status in ("", "true")
    if wanted in good and is_true:
        return None
    if wanted in bad and is_true:
        return WaitFault.MET_ON_FAILURE
    if wanted in weak or (wanted in good and kind != "Job" and status == "false"):
        return WaitFault.PROVES_NOTHING
    return WaitFault.NEVER_MET
