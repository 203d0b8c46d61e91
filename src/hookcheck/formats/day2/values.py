"""What the playbook reads, against what the platform gives it and the schema allows."""

from collections.abc import Iterator
from dataclasses import replace

from hookcheck.effects.outline.model import Outline, Read, Task
from hookcheck.effects.outline.reads import tested_by, value_reads
from hookcheck.formats.day2.shapes import Shape
from hookcheck.model.errors import nearest
from hookcheck.model.finding import Problem, Severity
from hookcheck.syntax.data import Map, mappings

_VALUES = "values"
_ANSIBLE_PREFIXES = ("ansible_", "inventory_", "role_", "template_", "playbook_", "discovered_", "getent_", "facter_")
_ANSIBLE_NAMES = {"hostvars", "groups", "group_names", "play_hosts", "vars", "environment", "item"} | {
    *("services", "packages", "gather_subset", "module_setup")  # Facts that have no prefix.
}
_CHECKS = ("assert", "fail", "meta")


def value_problems(outline: Outline, schema: object) -> Iterator[Problem]:
    shape = Shape.of(schema, [(schema, True)]) if isinstance(schema, Map) else None
    reads = list(_reads(outline))
    defined = outline.defined
    problems: dict[str, Problem] = {}  # One for each variable or key.
    for read in reads:
        if read.name not in defined and (problem := _problem(read, shape, complete=outline.complete)):
            problems.setdefault(problem.message, problem)
    yield from problems.values()
    if shape and outline.complete and _VALUES not in defined:
        yield from _unread(shape, reads, list(problems.values()))


def _reads(outline: Outline) -> Iterator[Read]:
    """Every read, with what earlier checks have made sure of."""
    tasks = (*outline.tasks, *outline.handlers)
    checked: set[tuple[str, ...]] = set()
    needed = set()
    for task in tasks:
        if task.action and task.action.module in _CHECKS:
            checked |= tested_by(task.reads)
        for read in task.reads:
            yield replace(read.given(checked), conditional=read.conditional or _may_not_fail(task))
            if not (read.guarded or read.conditional or task.whens):
                needed.add(read.name)
    # A variable is evaluated only where it is used, and the use may have the guard.
    for variables in mappings([task.node.get("vars") for task in tasks]):
        for name in (name for name in variables if name in needed):
            yield from (read.given(checked) for read in value_reads(variables[name], variables.span))
    yield from (replace(read, assured=len(read.path), conditional=True) for read in outline.definitions)


def _may_not_fail(task: Task) -> bool:
    return bool(task.whens or task.node.get("ignore_errors"))


def _problem(read: Read, shape: Shape | None, *, complete: bool) -> Problem | None:
    name = read.name
    if name == _VALUES:
        return _key_problem(read, shape) if shape else None
    if name in _ANSIBLE_NAMES or name.startswith(_ANSIBLE_PREFIXES):
        return None
    message = f"`{name}` is never defined: the playbook is given one variable, `values`"
    if shape and name in shape.declared:
        severity = Severity.ERROR if complete and not (read.guarded or read.printed) else Severity.WARNING
        return Problem("undefined-value", message, read.span, remedy=f"Read it as `values.{name}`.", severity=severity)
    if complete and not read.guarded:
        is_slip = nearest(name, [_VALUES]) is not None
        remedy = "Write `values`." if is_slip else f"Define it, or read it as `values.{name}`."
        severity = Severity.ERROR if is_slip and not read.printed else Severity.WARNING
        return Problem("undefined-value", message, read.span, remedy=remedy, severity=severity)
    return None


def _key_problem(read: Read, shape: Shape) -> Problem | None:
    for depth, key in enumerate(read.path[1:], 2):
        dotted, is_guarded = ".".join(read.path[:depth]), read.assured >= depth
        if not shape.has(key):
            if shape.is_free_form:
                return None
            outcome = "so it can never be set" if shape.is_closed else "so nothing checks it"
            meant = nearest(key, shape.declared)
            remedy = f"Did you mean `{meant}`? If not, declare `{key}`." if meant else f"Declare `{key}` in the schema."
            severity = Severity.ERROR if shape.is_closed and not (is_guarded or read.conditional) else None
            message = f"the schema does not declare `{dotted}`, {outcome}"
            return Problem("undeclared-value", message, read.span, remedy=remedy, severity=severity)
        is_there = shape.requires(key) or (read.conditional and shape.may_require(key))
        if not (is_guarded or is_there or read.printed):
            message = f"`{dotted}` is optional in the schema, and this fails without it"
            if any("default" in schema for schema, _ in shape.child(key).parts):
                message += "; a schema's `default` is not known to be filled in"
            return Problem("unguarded-value", message, read.span)
        shape = shape.child(key)
    return None


def _unread(shape: Shape, reads: list[Read], reported: list[Problem]) -> Iterator[Problem]:
    if any(read.path == (_VALUES,) for read in reads):  # It may be handed on as a whole.
        return
    used = {read.path[1] if read.name == _VALUES and read.path[1:] else read.name for read in reads}
    for key, holder in shape.declared.items():
        if key == "additionalProperties":  # Reported as a misplaced keyword.
            continue
        if key not in used and not any(f"`{key}`" in problem.remedy for problem in reported):
            message = f"the schema accepts `{key}`, but the playbook never reads `values.{key}`"
            yield Problem("unused-value", message, holder.key_span(key))
