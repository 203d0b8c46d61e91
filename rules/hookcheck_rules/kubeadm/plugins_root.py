"""What the rules of this group share."""

from typing import cast

from hookcheck.api import Hop, Inspection, Problem, Severity, Span
from hookcheck.formats.kubeadm.details import PluginsRoot
from hookcheck.formats.kubeadm.firing import Firing
from hookcheck.formats.kubeadm.skipped import SkipCause, SkippedFile


def root_of(inspection: Inspection) -> PluginsRoot:
    return cast(PluginsRoot, inspection.bundle.details)


def problem_in(
    firing: Firing, rule: str, message: str, span: Span, remedy: str = "", severity: Severity | None = None
) -> Problem:
    """A problem in a hook file, or in a file that it leads to."""
    via = () if span.path == firing.entry.path else (Hop(Span(firing.entry.path), f"runs at {firing.stage}"),)
    return Problem(rule, message, span, via, remedy, severity, firing.stage)


def skipped_for(root: PluginsRoot, *causes: SkipCause) -> list[SkippedFile]:
    """Leaves out the files beside one that has `invalid-hook-name`, which says enough."""
    return [
        each for each in root.skipped if each.cause in causes and each.entry.path.parent not in root.fatal_directories
    ]
