import re
from collections.abc import Iterator

from hookcheck.api import FREE_FORM, Hop, Inspection, Problem, Task
from hookcheck_rules.day2.modules import lasts, outline_of

_RESET_KEY = re.compile(r"reset|revert|purge|clean|remove|uninstall|rollback|restore|undo|absent|^(?:state|enabled?)$")


def inspect(inspection: Inspection) -> Iterator[Problem]:
    outline = outline_of(inspection)
    module, cases = inspection.bundle.path, inspection.project.config.cases
    has_reset_case = any(case.reset is not None and case.path.is_relative_to(module) for case in cases)
    reads = (*outline.definitions, *(read for task in outline.tasks for read in task.reads))
    has_switch = any(read.name == "values" and any(map(_RESET_KEY.search, read.path[1:])) for read in reads)
    if has_reset_case or has_switch or not outline.complete or not outline.plays or any(map(_undoes, outline.tasks)):
        return
    if lasting := next(filter(lasts, outline.tasks), None):
        via = (Hop(lasting.span, "changes the node here"),)
        message = "no values reset this module, and the platform rolls nothing back"
        yield Problem("missing-reset", message, outline.plays[0].span, via)


def _undoes(task: Task) -> bool:
    args = task.action.args if task.action else {}
    if "{{" in f"{args.get('state')}{args.get('enabled')}":
        return True
    removes = args.get("state") in ("absent", "stopped") or args.get("enabled") is False
    is_chosen = any("ansible_" not in str(condition) for condition in task.whens)  # By values, not by the node's facts.
    return is_chosen and (removes or bool(re.search(r"\brm\s", str(args.get(FREE_FORM, args.get("cmd"))))))
