from collections.abc import Iterator

from hookcheck.api import Inspection, Problem, Span
from hookcheck.formats.kubeadm.names import meant
from hookcheck.formats.kubeadm.playbooks import RENAMED
from hookcheck.formats.kubeadm.revisions import LAST_WITHOUT_EARLY_HOOKS
from hookcheck.formats.kubeadm.skipped import SkipCause
from hookcheck_rules.kubeadm.plugins_root import root_of, skipped_for


def inspect(inspection: Inspection) -> Iterator[Problem]:
    root = root_of(inspection)
    skipped = skipped_for(root, SkipCause.UNKNOWN_HOOK)
    first_in_directory = {each.entry.directory(2): each for each in reversed(skipped)}
    for each in first_in_directory.values():
        close = meant(each.entry.stage, root.stages)
        remedy = f"Rename the directory to `{close}`." if close else ""
        if each.entry.stage in RENAMED:
            remedy += (
                " If you run an older ansible-kubeadm, "
                f'name its commit in a [[bundle]] table, such as `revision = "{LAST_WITHOUT_EARLY_HOOKS}"`.'
            )
        yield Problem("unknown-hook", each.reason, Span(each.entry.path), remedy=remedy)
