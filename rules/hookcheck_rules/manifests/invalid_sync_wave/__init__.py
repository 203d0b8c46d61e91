from collections.abc import Iterator

from hookcheck.api import Inspection, Map, Problem
from hookcheck.formats.manifests import argocd
from hookcheck.formats.manifests.reading import is_placeholder
from hookcheck_rules.manifests.members import members, place

_RULE = "invalid-sync-wave"


def inspect(inspection: Inspection) -> Iterator[Problem]:
    validated = {problem.span for problem in inspection.bundle.problems}
    for member in members(inspection):
        found = argocd.annotations(member.document)
        key = argocd.WAVE if argocd.WAVE in found else argocd.HELM_WEIGHT
        if not isinstance(found, Map) or (value := found.get(key)) is None or place(member, key) in validated:
            continue
        if argocd.integer(value) is None and not is_placeholder(str(value)):
            shown = value if isinstance(value, str) else found.written(key)
            message = f"`{shown}` is not an integer, so {member.title} is in wave {argocd.wave(member.document)}"
            yield Problem(_RULE, message, place(member, key))
        elif not isinstance(value, str) and not member.is_kustomized:
            message = f"the wave of {member.title} is not in quotes, and an annotation must be a string"
            yield Problem(_RULE, message, place(member, key))
