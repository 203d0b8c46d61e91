from collections.abc import Iterator

from hookcheck.api import Inspection, Map, Need, Problem, dig, pod_needs
from hookcheck.formats.manifests import argocd
from hookcheck.formats.manifests.application import Application, Member
from hookcheck.formats.manifests.schedule import moment_of
from hookcheck_rules.manifests.members import members

# Kinds of which a controller makes a Secret, and where they name it if it is not named like them.
_MAKE_SECRETS = {
    "SealedSecret": ("spec", "template", "metadata", "name"),
    "ExternalSecret": ("spec", "target", "name"),
    "Certificate": ("spec", "secretName"),
}


def inspect(inspection: Inspection) -> Iterator[Problem]:
    details = inspection.bundle.details
    if not isinstance(details, Application) or details.is_reordered:
        return
    applied = [each for each in details.everything if not (each.is_patch or each.left_out)]
    for hook in members(inspection):
        document = hook.document
        is_awaited = argocd.is_hook(document) and hook.kind != "CronJob" and not (hook.is_patch or hook.left_out)
        for need in pod_needs(document) if is_awaited and isinstance(document, Map) else ():
            makers = [each for each in applied if _makes(each, need) and each.shares_namespace(hook)]
            if not makers or any(argocd.has_open_order(each.document) for each in (hook, *makers)):
                continue
            for phase in argocd.phases(document):
                reasons = [_why_missing(maker, hook, phase) for maker in makers]
                if all(reasons):
                    message = f"{hook.title} needs the {need.kind} `{need.name}` {_when(hook, phase)}, but {reasons[0]}"
                    yield Problem("sync-hook-too-early", message, need.span, stage=phase)


def _makes(member: Member, need: Need) -> bool:
    if need.kind == "Secret" and member.kind in _MAKE_SECRETS:
        return (dig(member.document, *_MAKE_SECRETS[member.kind]) or member.name) == need.name
    return (member.kind, member.name) == (need.kind, need.name)


def _why_missing(maker: Member, hook: Member, phase: str) -> str:
    """Empty if it may be there in time."""
    made_in = argocd.phases(maker.document)
    if phase == "PostDelete" and not argocd.is_hook(maker.document):
        is_kept = "Delete=false" in argocd.words(maker.document, argocd.SYNC_OPTIONS)
        is_kept |= "keep" in argocd.words(maker.document, "helm.sh/resource-policy")
        return "" if is_kept else "that has been deleted by then"
    if made_in and moment_of(maker, made_in[0])[:2] > moment_of(hook, phase)[:2]:
        return f"that is only made {_when(maker, made_in[0])}"
    return ""


def _when(member: Member, phase: str) -> str:
    wave = moment_of(member, phase).wave
    return f"in wave {wave} of {phase}" if wave else f"in {phase}"
