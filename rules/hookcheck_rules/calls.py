"""For rules about a task's evaluated arguments."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from hookcheck.api import Inspection, Problem, Severity, TaskCall, is_known

WAITING = ("k8s", "k8s_info", "k8s_json_patch")
_STATUSES = {"true", "false", "yes", "no", "on", "off", "y", "n", "t", "f", "1", "0", "unknown"}


def judge_calls(
    inspection: Inspection, judge: Callable[[TaskCall], Iterable[Problem]], *, are_failures: bool = False
) -> Iterator[Problem]:
    """One problem for each fault of a Kubernetes task, however many loop items and values lead to it.

    The message may name another object each time, so faults are told apart by their remedy, then by their order.
    If they `are_failures`, they are only warnings in a task that is allowed to fail.
    """
    for activity in inspection.activities:
        reported = set()
        for call in (call for call in activity.calls if call.is_kubernetes):
            counts: Counter[str] = Counter()
            for found in judge(call):
                problem = replace(found, severity=Severity.WARNING) if are_failures and call.tolerated else found
                counts[problem.remedy] += 1
                if (fault := (problem.span, problem.severity, problem.remedy, counts[problem.remedy])) not in reported:
                    reported.add(fault)
                    yield problem


def known(value: object) -> str | None:
    return value if isinstance(value, str) and is_known(value) else None


def is_built_in(api_version: object) -> bool:
    group = str(api_version).rpartition("/")[0]
    return "." not in group or group.endswith(".k8s.io")


def refused_status(call: TaskCall) -> str | None:
    """The `status` of its `wait_condition`, if the module does not take it."""
    condition = call.args.get("wait_condition") if call.module in WAITING else None
    status = known(condition.get("status")) if isinstance(condition, dict) else None
    return status if status and status.lower() not in _STATUSES else None
