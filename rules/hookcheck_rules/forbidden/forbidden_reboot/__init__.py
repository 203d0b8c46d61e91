from collections.abc import Iterator
from dataclasses import replace

from hookcheck.api import Activity, Change, Problem, Verb
from hookcheck_rules.places import WRITES, node_path
from hookcheck_rules.protected import DRAINED_STAGES, SYSRQ_TRIGGER
from hookcheck_rules.wording import Deed, forbid

_SYSRQ_KEYS = {"b": "reboots", "o": "powers off", "c": "crashes"}
_AFTER_DRAIN = "though ansible-kubeadm has a reboot of its own for a drained node"
_OWN_REBOOT = "Set `reboot_node: true`, or add an [[allow]] for this stage if the hook must go on after the reboot."


def check(activity: Activity) -> Iterator[Problem]:
    if activity.hook.stage not in DRAINED_STAGES:
        return forbid("forbidden-reboot", activity, _judge, "without the platform draining it first")
    problems = forbid("forbidden-reboot", activity, _judge, _AFTER_DRAIN)
    return (replace(problem, remedy=_OWN_REBOOT) for problem in problems)


def _judge(change: Change) -> Deed | None:
    if change.verb is Verb.REBOOT:
        return Deed("reboots or powers off", "the node")
    if change.verb in WRITES and node_path(change) == SYSRQ_TRIGGER:
        text = change.content or ""
        # The kernel reads one key, or all of them after an underscore.
        for key in text[1:] if text.startswith("_") else text[:1]:
            if key in _SYSRQ_KEYS:
                return Deed(_SYSRQ_KEYS[key], f"the node through {SYSRQ_TRIGGER}")
    return None
