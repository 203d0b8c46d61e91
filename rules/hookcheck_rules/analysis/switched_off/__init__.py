from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from hookcheck.api import Activity, Effect, Problem
from hookcheck_rules.forbidden import (
    forbidden_firewall_change,
    forbidden_mke_bundle,
    forbidden_mke_change,
    forbidden_network_change,
    forbidden_node_labels,
    forbidden_partition_change,
    forbidden_path_change,
    forbidden_reboot,
    forbidden_service_restart,
)
from hookcheck_rules.wording import listed

_POLICIES = (
    forbidden_firewall_change,
    forbidden_mke_bundle,
    forbidden_mke_change,
    forbidden_network_change,
    forbidden_node_labels,
    forbidden_partition_change,
    forbidden_path_change,
    forbidden_reboot,
    forbidden_service_restart,
)


def check(activity: Activity) -> Iterator[Problem]:
    by_switch: dict[tuple[str, ...], list[Effect]] = defaultdict(list)
    for each in activity.switched_off:
        by_switch[each.variables].append(each.effect)
    reported = set()
    for variables, effects in by_switch.items():
        switched_on = replace(activity, effects=tuple(effects), switched_off=())
        for problem in (problem for policy in _POLICIES for problem in policy.check(switched_on)):
            if (problem.span, problem.rule) not in reported:
                reported.add((problem.span, problem.rule))
                switches = listed(f"`{name}`" for name in variables)
                message = f"is switched off only by {switches}, and otherwise {problem.message}"
                yield Problem("switched-off", message, problem.span, problem.via, stage=problem.stage)
