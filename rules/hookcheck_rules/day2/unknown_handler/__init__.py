from collections.abc import Iterator

from hookcheck.api import Inspection, Problem
from hookcheck_rules.day2.handlers import notifications
from hookcheck_rules.day2.modules import outline_of


def inspect(inspection: Inspection) -> Iterator[Problem]:
    outline = outline_of(inspection)
    if not outline.complete:
        return
    for lost in (each for each in notifications(outline) if each.is_lost):
        remedy = f"Did you mean `{lost.meant}`?" if lost.meant else "Add the handler, or remove the `notify`."
        message = f"no handler is named `{lost.name}` or listens to it, so the play fails once this task changes"
        yield Problem("unknown-handler", message, lost.task.node.key_span("notify"), remedy=remedy)
