from collections.abc import Iterator

from hookcheck.api import Inspection, Problem, nearest
from hookcheck.formats.manifests import argocd
from hookcheck.formats.manifests.reading import is_placeholder
from hookcheck_rules.manifests.members import members, misspelt

_KNOWN = {argocd.DELETE_POLICY: argocd.POLICIES, argocd.HELM_DELETE_POLICY: tuple(argocd.HELM_POLICIES)}


def inspect(inspection: Inspection) -> Iterator[Problem]:
    for member in members(inspection):
        for key, known in _KNOWN.items() if argocd.is_hook(member.document) else ():
            for word in argocd.words(member.document, key):
                if word not in known and not is_placeholder(word):
                    used = ",".join(sorted(argocd.delete_policies(member.document)))
                    message = f"Argo CD ignores the delete policy `{word}`, and uses `{used}` for {member.title}"
                    yield misspelt("unknown-sync-delete-policy", message, member, key, word, nearest(word, known))
