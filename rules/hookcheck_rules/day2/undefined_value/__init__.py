import re
from collections.abc import Iterator

from hookcheck.api import Inspection, Outline, Problem, Read, Severity, nearest
from hookcheck_rules.ansible.mentions import Mentions
from hookcheck_rules.ansible.respelling import respelt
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
        if read.name not in problems and (problem := _problem(read, outline, is_declared=read.name in declared)):
            problems[read.name] = problem
    for read in values.undefined:
        # These do not fail, or only where the variable that holds them is used.
        if read.name not in problems and (meant := _meant(read, inspection)):
            problems[read.name] = _undefined(read, outline, f"Write `{meant}`.", Severity.WARNING, meant)
    yield from problems.values()
    yield from _fact_problems(outline)


def _undefined(read: Read, outline: Outline, remedy: str, severity: Severity, meant: str | None) -> Problem:
    message = f"`{read.name}` is never defined: the playbook is given one variable, `values`"
    fixes = respelt(read, 0, meant, outline)
    return Problem("undefined-value", message, read.span, remedy=remedy, severity=severity, fixes=fixes)


def _meant(read: Read, inspection: Inspection) -> str | None:
    known = [VALUES, *sorted(outline_of(inspection).defined)]
    is_values = len(read.path) > 1 and is_kin(read.name, VALUES)
    meant = VALUES if is_values else next((name for name in known if is_slip(read.name, name)), None)
    return meant if meant and not Mentions(inspection, inspection.bundle.path).definers(read.name) else None


def _problem(read: Read, outline: Outline, *, is_declared: bool) -> Problem | None:
    name, complete = read.name, outline.complete
    if is_declared:
        severity = Severity.ERROR if complete and not (read.guarded or read.printed) else Severity.WARNING
        return _undefined(read, outline, f"Read it as `values.{name}`.", severity, f"{VALUES}.{name}")
    if complete and not read.guarded:
        is_values = nearest(name, [VALUES]) is not None
        remedy = "Write `values`." if is_values else f"Define it, or read it as `values.{name}`."
        severity = Severity.ERROR if is_values and not read.printed else Severity.WARNING
        return _undefined(read, outline, remedy, severity, VALUES if is_values else None)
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
