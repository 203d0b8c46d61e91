"""The objects of an Argo CD application, and the places of their annotations."""

from hookcheck.api import Inspection, Map, Problem, Span, replace_word
from hookcheck.formats.manifests import argocd
from hookcheck.formats.manifests.application import Application, Member


def members(inspection: Inspection) -> list[Member]:
    """Not those that are switched off on purpose."""
    details = inspection.bundle.details
    found = details.members if isinstance(details, Application) else ()
    return [member for member in found if not argocd.is_skipped(member.document)]


def place(member: Member, key: str) -> Span:
    found = argocd.annotations(member.document)
    return found.value_span(key) if isinstance(found, Map) else member.span


def misspelt(rule: str, message: str, member: Member, key: str, word: str, meant: str | None) -> Problem:
    """A problem with one word of an annotation. If nothing is near, the rule's own remedy stays."""
    remedy = f"Did you mean `{meant}`?" if meant else ""
    fixes = replace_word(argocd.annotations(member.document).get(key), word, meant)
    return Problem(rule, message, place(member, key), remedy=remedy, fixes=fixes)
