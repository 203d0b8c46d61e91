import re
from collections.abc import Iterator

from hookcheck.api import Inspection, Outline, Problem, Read, Severity, nearest
from hookcheck_rules.ansible.mentions import Mentions
from hookcheck_rules.ansible.spelling import is_kin, is_slip
from hookcheck_rules.day2.modules import outline_of
from hookcheck_rules.day2.values import VALUES, values_of

_FACT = re.compile(
    r"ansible_(?:distribution|os_family|architecture|kernel|hostname|fqdn|default_ipv|processor|mem|lsb|mounts|env$)"
)


def inspect(inspection: Inspection) -> Iterator[Problem]:
    outline = outline_of(inspection)
    values = inspection.shared(values_of)
    declared = values.shape.declared if values.shape else {}
    problems: dict[str, Problem] = {}  # One for each variable.
    for read in values.undefined:
        if problem := _problem(read, is_declared=read.name in declared, complete=outline.complete):
            problems.setdefault(read.name, problem)
    for read in values.undefined:
        # These do not fail, or only where the variable that holds them is used.
        if read.name not in problems and (meant := _meant(read, inspection)):
            problems[read.name] = Problem(
                "undefined-value", _message(read), read.span, remedy=f"Write `{meant}`.", severity=Severity.WARNING
            )
    yield from problems.values()
    yield from _fact_problems(outline)


def _message(read: Read) -> str:
    return f"`{read.name}` is never defined: the playbook is given one variable, `values`"


def _meant(read: Read, inspection: Inspection) -> str | None:
    known = [VALUES, *sorted(outline_of(inspection).defined)]
    is_values = len(read.path) > 1 and is_kin(read.name, VALUES)
    meant = VALUES if is_values else next((name for name in known if is_slip(read.name, name)), None)
    return meant if meant and not Mentions(inspection, inspection.bundle.path).definers(read.name) else None


def _problem(read: Read, *, is_declared: bool, complete: bool) -> Problem | None:
    name = read.name
    message = _message(read)
    if is_declared:
        severity = Severity.ERROR if complete and not (read.guarded or read.printed) else Severity.WARNING
        return Problem("undefined-value", message, read.span, remedy=f"Read it as `values.{name}`.", severity=severity)
    if complete and not read.guarded:
        is_values = nearest(name, [VALUES]) is not None
        remedy = "Write `values`." if is_values else f"Define it, or read it as `values.{name}`."
        severity = Severity.ERROR if is_values and not read.printed else Severity.WARNING
        return Problem("undefined-value", message, read.span, remedy=remedy, severity=severity)
    return None


def _fact_problems(outline: Outline) -> Iterator[Problem]:
    gathers = any(task.action and task.action.module in ("setup", "gather_facts") for task in outline.tasks)
    if gathers or not outline.complete or any(play.get("gather_facts") is not False for play in outline.plays):
        return
    defined = outline.defined
    for read in (read for task in outline.tasks for read in task.reads if not read.guarded):
        if _FACT.match(read.dotted.replace("ansible_facts.", "ansible_")) and read.name not in defined:
            message = f"`{read.dotted}` is a fact, but the play has `gather_facts: false`"
            yield Problem("undefined-value", message, read.span, remedy="Gather facts.", severity=Severity.WARNING)
            return
