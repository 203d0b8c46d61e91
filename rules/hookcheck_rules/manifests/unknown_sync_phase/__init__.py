from collections.abc import Iterator

from hookcheck.api import Inspection, Problem, nearest
from hookcheck.formats.manifests import argocd
from hookcheck.formats.manifests.reading import is_placeholder
from hookcheck_rules.manifests.members import members, misspelt, place

_RULE = "unknown-sync-phase"


def inspect(inspection: Inspection) -> Iterator[Problem]:
    for member in members(inspection):
        document = member.document
        has_phase = bool(argocd.phases(document))
        outcome = "so that word is ignored" if has_phase else f"so {member.title} is never applied"
        own = argocd.words(document, argocd.HOOK)
        for word in own:
            if word not in (*argocd.PHASES, argocd.SKIP) and not is_placeholder(word):
                meant = nearest(argocd.HELM_PHASES.get(word, word), (*argocd.PHASES, argocd.SKIP))
                message = f"Argo CD has no phase `{word}`, {outcome}"
                yield misspelt(_RULE, message, member, argocd.HOOK, word, meant)
        for word in () if own else argocd.words(document, argocd.HELM_HOOK):
            if word not in (*argocd.HELM_PHASES, *argocd.HELM_ONLY) and not is_placeholder(word):
                message = f"Argo CD knows no Helm hook `{word}`, {outcome}"
                yield misspelt(_RULE, message, member, argocd.HELM_HOOK, word, nearest(word, argocd.HELM_PHASES))
        is_blank = argocd.HOOK in argocd.annotations(document) and not own
        if is_blank and not has_phase and not member.is_patch:  # In a patch, a null removes the annotation.
            yield Problem(_RULE, f"the annotation names no phase, {outcome}", place(member, argocd.HOOK))
