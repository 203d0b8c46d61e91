from collections.abc import Iterator

from hookcheck.api import Inspection, Problem, Severity, dig, is_known
from hookcheck.formats.helm.hooks import BEFORE_CREATION, DELETE_POLICY, EVENTS, FAILED, SCENARIOS, SUCCEEDED, ChartHook
from hookcheck.formats.helm.release import RenderedRelease
from hookcheck_rules.comma_lists import with_entry
from hookcheck_rules.helm.releases import annotation_span, releases, title


def inspect(inspection: Inspection) -> Iterator[Problem]:
    for release in releases(inspection):
        for event in dict.fromkeys(EVENTS.values()):
            for hook in release.hooks_at(event):
                if _keeps_its_name(hook, release) and (fault := _fault(hook)):
                    message, severity = fault
                    span = annotation_span(hook.document, DELETE_POLICY)
                    fixes = with_entry(hook.document.annotations.get(DELETE_POLICY), BEFORE_CREATION)
                    yield Problem(
                        "hook-blocks-retry", message, span, release.values.via, "", severity, event, fixes=fixes
                    )


def _keeps_its_name(hook: ChartHook, release: RenderedRelease) -> bool:
    """One that is named after the revision, the time or chance never meets the one before it."""
    own = hook.document
    later = release.next_upgrade if own in release.upgrade else release.upgrade
    successors = [each for each in later if (each.source, each.kind) == (own.source, own.kind)]
    return bool(own.name) and (not successors or any(each.name == own.name for each in successors))


def _fault(hook: ChartHook) -> tuple[str, Severity] | None:
    policies, subject = hook.delete_policies, title(hook.document)
    ends_itself = dig(hook.document.content, "spec", "ttlSecondsAfterFinished") is not None
    if BEFORE_CREATION in policies or ends_itself or not all(map(is_known, policies)):
        return None
    if SUCCEEDED not in policies:
        if {*hook.events} & {*SCENARIOS["upgrade"]}:
            return f"{subject} stays after it has run, so the next upgrade cannot create it again", Severity.ERROR
        return f"{subject} stays after it has run, so Helm cannot create it a second time", Severity.WARNING
    if FAILED not in policies and hook.is_awaited:
        return f"{subject} stays if it fails, so the retry cannot create it again", Severity.WARNING
    return None
