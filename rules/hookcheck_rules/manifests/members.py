"""The objects of an Argo CD application, and the places of their annotations."""

from collections.abc import Iterable

from hookcheck.api import Inspection, Map, Span, nearest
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


def suggestion(word: str, known: Iterable[str]) -> str:
    """Empty if nothing is near, which leaves the rule's own remedy."""
    close = nearest(word, known)
    return f"Did you mean `{close}`?" if close else ""
