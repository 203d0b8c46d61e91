from collections.abc import Iterator

from hookcheck.api import Inspection, Map, Problem, dig
from hookcheck.formats.manifests import argocd
from hookcheck.formats.manifests.reading import is_placeholder
from hookcheck_rules.manifests.members import members

_LONGEST_JOB_NAME = 63
_REVISION_AND_TIME = len("1a2b3c4--1700000000")


def inspect(inspection: Inspection) -> Iterator[Problem]:
    for member in members(inspection):
        document, metadata = member.document, member.document.get("metadata")
        if member.kind != "Job" or not argocd.is_hook(document) or not isinstance(metadata, Map):
            continue
        prefix = str(metadata.get("generateName") or "")
        phases = [phase for phase in argocd.phases(document) if phase not in argocd.DELETE_PHASES]
        if metadata.get("name") or not phases or is_placeholder(prefix) or dig(document, "spec", "manualSelector"):
            continue
        room = _LONGEST_JOB_NAME - _REVISION_AND_TIME - max(map(len, phases))
        if len(prefix) > room:
            message = f"`generateName` has {len(prefix)} characters, and Argo CD's suffix leaves room for {room}"
            yield Problem("overlong-sync-hook-name", message, metadata.value_span("generateName"))
