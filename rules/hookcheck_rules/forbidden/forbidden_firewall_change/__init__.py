from collections.abc import Iterator

from hookcheck.api import Activity, Problem, Resource
from hookcheck_rules.protected import FIREWALL_DAEMONS, FIREWALL_FILES
from hookcheck_rules.subsystems import Subsystem
from hookcheck_rules.wording import forbid

_FIREWALL = Subsystem(Resource.FIREWALL, FIREWALL_FILES, FIREWALL_DAEMONS)


def check(activity: Activity) -> Iterator[Problem]:
    why = "which can break the cluster's own packet filtering"
    return forbid("forbidden-firewall-change", activity, _FIREWALL.judge, why)
