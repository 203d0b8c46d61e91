from collections.abc import Iterator

from hookcheck.api import Activity, Change, Problem, Resource, Verb
from hookcheck_rules.protected import NETWORK_DAEMONS, NETWORK_FILES
from hookcheck_rules.units import INTERRUPTIONS
from hookcheck_rules.wording import Deed, deed_of, forbid, verb_of


def check(activity: Activity) -> Iterator[Problem]:
    return forbid("forbidden-network-change", activity, _judge, "which can cut the node off from its cluster")


def _judge(change: Change) -> Deed | None:
    if change.resource is Resource.NETWORK or NETWORK_FILES.is_changed_by(change):
        return deed_of(change)
    if (change.verb in INTERRUPTIONS or change.verb is Verb.RELOAD) and (daemon := NETWORK_DAEMONS.hit_by(change)):
        return Deed(verb_of(change), *daemon)
    return None
