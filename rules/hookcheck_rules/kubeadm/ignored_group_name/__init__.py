from collections.abc import Iterator

from hookcheck.api import Inspection, Problem
from hookcheck.formats.kubeadm.playbooks import CONTROL_PLANE, WORKER
from hookcheck.formats.kubeadm.roots import GROUPS
from hookcheck_rules.kubeadm.plugins_root import root_of

_GROUP_VARIABLES = {"kube_cp_group": GROUPS[CONTROL_PLANE], "kube_worker_group": GROUPS[WORKER]}


def inspect(inspection: Inspection) -> Iterator[Problem]:
    inventory = root_of(inspection).inventory
    for name, default in _GROUP_VARIABLES.items():
        for setting in (setting for setting in inventory.named(name) if setting.value != default):
            message = f"`hosts:` does not see inventory variables, so the plays ignore `{name}` and use `{default}`"
            yield Problem("ignored-group-name", message, setting.span)
