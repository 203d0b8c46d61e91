"""The claims whose data an upgrade deletes, or takes away from its workload."""

from collections.abc import Iterator
from dataclasses import dataclass

from hookcheck.run.checks.release_upgrade.inventory import Claim, Inventory, Workload

_KEEP = "Keep its name, or give it `helm.sh/resource-policy: keep` in an earlier upgrade."


@dataclass(frozen=True, slots=True)
class ClaimChange:
    claim: str
    release: str
    told: str  # Completes "the claim ...".
    remedy: str = ""  # Empty if no data is lost.


def changes(before: Inventory, after: Inventory) -> Iterator[ClaimChange]:
    for name, claim in sorted(before.claims.items()):
        users = before.users(name)
        if not users and _is_scratch(claim, before):
            continue
        release = claim.release or next((each.release for each in users), "")
        now = after.claims.get(name)
        fresh_start = next(filter(None, (_fresh_start(name, user, before, after) for user in users)), "")
        if now and claim.uid and claim.uid != now.uid:
            told = "would be lost: it is deleted and made again, empty"
            remedy = "Do not delete it in a hook or with its release"
            why = ". Helm makes the objects of a hook anew each time, so do not make it a hook." if claim.hook else "."
            yield ClaimChange(name, release, told, remedy + why)
        elif claim.uid and not now:
            told = ", and ".join(filter(None, ("would be lost: it is deleted", fresh_start)))
            yield ClaimChange(name, release, told, _KEEP)
        elif _lost_its_owner(claim, after):
            told = "would be lost: its StatefulSet is deleted, and has `whenDeleted: Delete`"
            yield ClaimChange(name, release, told, "Keep the StatefulSet's name, or set `whenDeleted: Retain` first.")
        elif fresh_start:
            remedy = "Keep the names of the claim, its template and its StatefulSet, or mount the old claim."
            yield ClaimChange(name, release, f"would be left behind with its data, and {fresh_start}", remedy)
        elif users and not after.users(name):
            yield ClaimChange(name, release, "stays with its data, but nothing mounts it any more")


def _is_scratch(claim: Claim, before: Inventory) -> bool:
    """A chart's hook makes it for its own Job, or for `helm test`."""
    is_mounted = any(claim.name in each.claims for each in before.workloads.values())
    return bool(claim.hook) and (is_mounted or "test" in claim.hook)


def _lost_its_owner(claim: Claim, after: Inventory) -> bool:
    """The garbage collector may not have got to it yet."""
    return bool(claim.goes_with) and all(each.uid != claim.goes_with for each in after.workloads.values())


def _fresh_start(claim: str, user: Workload, before: Inventory, after: Inventory) -> str:
    """Tells which workload has a new claim in its place: `user`, or one that its release has in place of `user`."""
    added = (each for name, each in after.workloads.items() if name not in before.workloads and not each.runs_once)
    same = after.workloads.get(user.name)
    heirs = [same] if same else [each for each in added if each.release == user.release]
    if any(claim in heir.claims for heir in heirs):
        return ""
    for heir in heirs:
        for name in sorted(heir.claims - before.claims.keys()):
            if name in after.claims and not after.claims[name].is_filled:
                return f"{heir.name} starts with the new, empty {name}"
    return ""
