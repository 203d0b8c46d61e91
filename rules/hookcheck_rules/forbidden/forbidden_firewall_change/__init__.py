from collections.abc import Iterator

from hookcheck.api import Activity, Change, Problem, Resource, Verb
from hookcheck_rules.protected import FIREWALL_DAEMONS, FIREWALL_FILES
from hookcheck_rules.units import INTERRUPTIONS
from hookcheck_rules.wording import Deed, deed_of, forbid, verb_of


def check(activity: Activity) -> Iterator[Problem]:
    return forbid("forbidden-firewall-change", activity, _judge, "which can break the cluster's own packet filtering")


def _judge(change: Change) -> Deed | None:
    if change.resource is Resource.FIREWALL or FIREWALL_FILES.is_changed_by(change):
        return deed_of(change)
    if (change.verb in INTERRUPTIONS or change.verb is Verb.RELOAD) and (daemon := FIREWALL_DAEMONS.hit_by(change)):
        return Deed(verb_of(change), *daemon)
    return None
