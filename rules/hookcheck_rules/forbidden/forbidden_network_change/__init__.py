from collections.abc import Iterator

from hookcheck.api import Activity, Problem, Resource
from hookcheck_rules.protected import NETWORK_DAEMONS, NETWORK_FILES
from hookcheck_rules.subsystems import Subsystem
from hookcheck_rules.wording import forbid

_NETWORK = Subsystem(Resource.NETWORK, NETWORK_FILES, NETWORK_DAEMONS)


def check(activity: Activity) -> Iterator[Problem]:
    why = "which can cut the node off from its cluster"
    return forbid("forbidden-network-change", activity, _NETWORK.judge, why)
