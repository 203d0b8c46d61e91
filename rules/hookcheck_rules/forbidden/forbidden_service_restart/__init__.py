import posixpath
from collections.abc import Iterator
from dataclasses import replace
from fnmatch import fnmatchcase

from hookcheck.api import Activity, Change, Problem, Resource, Verb, show
from hookcheck_rules.places import WRITES, node_path
from hookcheck_rules.protected import CLUSTER_DAEMONS, CONTROL_PLANE, DRAINED_STAGES, STATIC_POD_DIRECTORIES
from hookcheck_rules.units import INTERRUPTIONS
from hookcheck_rules.wording import Deed, forbid, verb_of

_AFTER_DRAIN = "The node is drained in this stage: add an [[allow]] for it, or set `reboot_node: true`."


def check(activity: Activity) -> Iterator[Problem]:
    daemons = CLUSTER_DAEMONS.plus(activity.protected.units)

    def judge(change: Change) -> Deed | None:
        if change.verb in INTERRUPTIONS and (daemon := daemons.hit_by(change)):
            return Deed(verb_of(change), *daemon)
        directory, name = posixpath.split(node_path(change))
        is_disabling = change.verb is Verb.DELETE and fnmatchcase(directory, "*/systemd/system/*.wants")
        if is_disabling and "*" not in name and daemons.hit_by(Change(Verb.DISABLE, Resource.UNIT, name)):
            return Deed("disables", f"{name} by deleting its link in {directory}")
        return _static_pod(change)

    problems = forbid("forbidden-service-restart", activity, judge, "which disrupts the workloads on the node")
    remedy = _AFTER_DRAIN if activity.hook.stage in DRAINED_STAGES else ""
    return (replace(problem, remedy=remedy) for problem in problems)


def _is_manifest_of(pod: str, pattern: str) -> bool:
    """`etcd-external.yaml` counts as etcd's. The kubelet reads every file there, whatever its name."""
    return pattern.startswith(f"{pod}-") or any(
        fnmatchcase(pod + kind, pattern) for kind in (".yaml", ".yml", ".manifest")
    )


def _static_pod(change: Change) -> Deed | None:
    """The kubelet restarts a static Pod when its manifest changes, and stops it when that goes."""
    path = node_path(change)
    directory, name = posixpath.split(path)
    if change.verb is Verb.DELETE and path in STATIC_POD_DIRECTORIES:
        return Deed("stops", f"the control plane by deleting {path}")
    if directory not in STATIC_POD_DIRECTORIES or change.verb not in {*WRITES, Verb.DELETE}:
        return None
    pods = [pod for pod in CONTROL_PLANE if _is_manifest_of(pod, name)]
    if not pods:
        return None
    subject = pods[0] if len(pods) == 1 else "the control plane"
    verb = "stops" if change.verb is Verb.DELETE else "restarts"
    return Deed(verb, f"{subject} through the static Pod manifest {show(change.name)}")
