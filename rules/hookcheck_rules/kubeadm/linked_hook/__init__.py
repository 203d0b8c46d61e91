from collections.abc import Iterator

from hookcheck.api import Inspection, Problem, Span
from hookcheck.formats.kubeadm.skipped import SkipCause
from hookcheck_rules.kubeadm.plugins_root import root_of, skipped_for


def inspect(inspection: Inspection) -> Iterator[Problem]:
    for each in skipped_for(root_of(inspection), SkipCause.LINK):
        yield Problem("linked-hook", each.reason, Span(each.entry.path))
