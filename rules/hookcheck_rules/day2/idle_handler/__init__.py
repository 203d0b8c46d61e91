from collections.abc import Iterator

from hookcheck.api import Inspection, Problem
from hookcheck_rules.day2.handlers import notifications
from hookcheck_rules.day2.modules import outline_of


def inspect(inspection: Inspection) -> Iterator[Problem]:
    outline = outline_of(inspection)
    wanted = {name for each in notifications(outline) for name in (*each.spellings, each.meant or each.name)}
    if not outline.complete or any("{{" in name for name in wanted):
        return
    # The tasks of a file that a handler includes run with that handler.
    homes = {play.span.path for play in outline.plays}
    for handler in outline.handlers:
        is_own = handler.file in homes or (handler.file.parent.name, handler.file.stem) == ("handlers", "main")
        names = handler.answers_to
        can_be_notified = handler.action and not handler.action.module.startswith("import_")
        if is_own and can_be_notified and names and wanted.isdisjoint(names) and "{{" not in "".join(names):
            yield Problem("idle-handler", f"nothing notifies the handler `{names[0]}`", handler.span)
