import re
from collections.abc import Iterator

from hookcheck.api import Inspection, Map, Problem, Severity, rename_key, show
from hookcheck.formats.manifests import argocd
from hookcheck_rules.manifests.members import members

_RULE = "ignored-sync-annotation"
_SLIPS = {
    argocd.WAVE: re.compile(r"(?i)argo[\w.-]*/(?:(?:sync|hook)[-_]?)?(?:wave|weight)s?"),
    argocd.DELETE_POLICY: re.compile(r"(?i)argo[\w.-]*/(?:hook[-_]?)?delet\w*?[-_]?polic\w*"),
}


def inspect(inspection: Inspection) -> Iterator[Problem]:
    for member in members(inspection):
        for holder, key, what in argocd.stray_hooks(member.document):
            message = show(f"`{key}` is {what}, so {member.title} is no hook and is applied with everything else")
            remedy = f"Put `{argocd.HOOK}` in the object's own `metadata.annotations`."
            fixes = rename_key(holder, key, argocd.HOOK) if holder is argocd.annotations(member.document) else ()
            yield Problem(_RULE, message, holder.key_span(key), remedy=remedy, fixes=fixes)
        if isinstance(found := argocd.annotations(member.document), Map):
            for meant, slip in _SLIPS.items():
                for key in () if meant in found else filter(slip.fullmatch, map(str, found)):
                    message, remedy = f"Argo CD does not read `{key}`", f"Did you mean `{meant}`?"
                    fixes = rename_key(found, key, meant)
                    yield Problem(_RULE, message, found.key_span(key), (), remedy, Severity.WARNING, fixes=fixes)
