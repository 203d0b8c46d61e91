from collections.abc import Iterator

from hookcheck.api import Activity, Change, Problem, Resource
from hookcheck_rules.protected import MKE_FILES
from hookcheck_rules.wording import Deed, deed_of, forbid


def check(activity: Activity) -> Iterator[Problem]:
    return forbid("forbidden-mke-change", activity, _judge, "but only the platform may install or reconfigure MKE")


def _judge(change: Change) -> Deed | None:
    return deed_of(change) if change.resource is Resource.MKE or MKE_FILES.is_changed_by(change) else None
