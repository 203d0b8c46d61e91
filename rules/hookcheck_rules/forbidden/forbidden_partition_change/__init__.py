from collections.abc import Iterator

from hookcheck.api import Activity, Change, Problem, Resource, show
from hookcheck_rules.places import WRITES, matches, node_path
from hookcheck_rules.protected import DISKS
from hookcheck_rules.wording import Deed, deed_of, forbid


def check(activity: Activity) -> Iterator[Problem]:
    return forbid("forbidden-partition-change", activity, _judge, "which can destroy data on the node's disks")


def _judge(change: Change) -> Deed | None:
    if change.resource is Resource.DISK:
        return deed_of(change)
    if change.verb in WRITES and matches(node_path(change), DISKS):
        return Deed("writes straight to", show(change.name))
    return None
