import re
from collections.abc import Iterator

from hookcheck.api import Activity, Change, Problem, Resource, fill, hole_names, show
from hookcheck_rules.places import WRITES, matches, node_path
from hookcheck_rules.protected import DISKS
from hookcheck_rules.wording import Deed, deed_of, forbid

_DISK_VARIABLE = re.compile("disk|drive|part|volume", re.IGNORECASE)


def check(activity: Activity) -> Iterator[Problem]:
    return forbid("forbidden-partition-change", activity, _judge, "which can destroy data on the node's disks")


def _judge(change: Change) -> Deed | None:
    if change.resource is Resource.DISK:
        return deed_of(change)
    if change.verb not in WRITES:
        return None
    if matches(node_path(change), DISKS):
        return Deed("writes straight to", show(change.name))
    if fill(change.name, "") == "/dev/" and any(map(_DISK_VARIABLE.search, hole_names(change.name))):
        return Deed("writes straight to", show(change.name), "the device is taken for a disk by its variable's name")
    return None
