from collections.abc import Iterator

from hookcheck.api import Inspection, Problem, dig
from hookcheck.formats.manifests import argocd
from hookcheck.formats.manifests.application import Member
from hookcheck.formats.manifests.reading import is_placeholder
from hookcheck_rules.comma_lists import with_entry
from hookcheck_rules.manifests.members import members, place


def inspect(inspection: Inspection) -> Iterator[Problem]:
    for member in filter(_may_stay, members(inspection)):
        policies = argocd.delete_policies(member.document)
        if "HookSucceeded" not in policies:
            outcome = "stays after it has succeeded, so the next sync does not run it"
        elif "HookFailed" not in policies:
            outcome = "stays after it has failed, so each later sync fails until someone deletes it"
        else:
            continue
        is_own = argocd.DELETE_POLICY in argocd.annotations(member.document)
        key = argocd.DELETE_POLICY if is_own else argocd.HELM_DELETE_POLICY
        policy = "BeforeHookCreation" if is_own else "before-hook-creation"
        fixes = with_entry(argocd.annotations(member.document).get(key), policy)
        yield Problem("leftover-sync-hook", f"{member.title} {outcome}", place(member, key), fixes=fixes)


def _may_stay(member: Member) -> bool:
    document = member.document
    is_named_run = member.kind in ("Job", "Pod", "Workflow") and dig(document, "metadata", "name")
    is_synced = argocd.is_hook(document) and set(argocd.phases(document)).difference(argocd.DELETE_PHASES)
    is_removed = (
        "BeforeHookCreation" in argocd.delete_policies(document)
        or any(map(is_placeholder, (member.name, *argocd.words(document, argocd.DELETE_POLICY))))
        or {"Force=true", "Replace=true"}.issubset(argocd.words(document, argocd.SYNC_OPTIONS))
        or dig(document, "spec", "ttlSecondsAfterFinished") is not None
        or dig(document, "spec", "ttlStrategy") is not None
    )
    return bool(is_named_run and is_synced and not (is_removed or member.is_patch or member.left_out))
