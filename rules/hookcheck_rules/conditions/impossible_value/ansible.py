"""Comparisons of a value with something that its schema rules out."""

import re
from collections.abc import Iterator

from jinja2 import nodes

from hookcheck.api import Fix, Inspection, Problem, make_fix, nearest
from hookcheck_rules.ansible.respelling import edits_in
from hookcheck_rules.conditions.expressions import Comparison, Expression, expressions
from hookcheck_rules.conditions.values import BOOLEAN, LIST, NUMBER, Value, item, spelt, type_of
from hookcheck_rules.wording import listed

_RULE = "impossible-value"


def problems(inspection: Inspection) -> Iterator[Problem]:
    for expression in inspection.shared(expressions):
        if not expression.definitions.schemas and not any(expression.definitions.options.values()):
            return
        for compared in expression.parts.comparisons:
            yield from _compared(compared, expression)
        for node in expression.parts.all:
            match node:
                case nodes.Compare(expr=nodes.Const(value=sought), ops=[nodes.Operand(op="in" | "notin", expr=held)]):
                    value = expression.value(held)
                    if value.is_a(LIST) and not any(value.default) and (remedy := _refusal(item(value), sought)):
                        message = f"the schema never allows `{sought}` in `{spelt(held)}`"
                        yield expression.problem(_RULE, message, held, remedy, _fixes(item(value), sought, expression))


def _compared(compared: Comparison, expression: Expression) -> Iterator[Problem]:
    value, subject = expression.value(compared.subject), spelt(compared.subject)
    if not value.schema:
        return
    if compared.operator in ("eq", "ne", "in", "notin"):
        # Beside a spelling that can occur, one of another type is only cautious.
        is_cautious = any(not _refusal(value, each) for each in compared.constants)
        for constant in compared.constants:
            is_spare = is_cautious and type_of(constant) not in value.types
            if constant not in (None, "") and not is_spare and (remedy := _refusal(value, constant)):
                message = f"the schema never allows `{subject}` to be {spelt(nodes.Const(constant))}"
                fixes = _fixes(value, constant, expression)
                yield expression.problem(_RULE, message, compared.subject, remedy, fixes)
    elif value.is_a(NUMBER) and isinstance(bound := compared.constants[0], int | float):
        numbers = [each for each in value.schema.choices if isinstance(each, int | float)] or list(value.schema.bounds)
        numbers += (each for each in value.default if isinstance(each, int | float))
        low, high = min(numbers), max(numbers)
        sign, can_hold = {
            "lt": ("<", low < bound),
            "lteq": ("<=", low <= bound),
            "gt": (">", high > bound),
            "gteq": (">=", high >= bound),
        }[compared.operator]
        if not can_hold and not _is_a_check(expression):
            message = f"the schema never allows `{subject} {sign} {bound}`"
            yield expression.problem(_RULE, message, compared.subject, f"It allows {low} to {high}.")


def _is_a_check(expression: Expression) -> bool:
    """To check a range again does no harm."""
    action = expression.task and expression.task.action
    return bool(action and action.module in ("fail", "assert"))


def _meant(value: Value, constant: object) -> str | None:
    choices = value.schema.choices if value.schema else ()
    return nearest(str(constant), [str(each) for each in choices if str(each) != str(constant)])


def _fixes(value: Value, constant: object, expression: Expression) -> tuple[Fix, ...]:
    meant = _meant(value, constant)
    if not meant or not re.fullmatch(r"[\w ./:-]+", meant):
        return ()
    edits = edits_in(expression.jinja, rf"""(['"])(?P<old>{re.escape(str(constant))})\1""", meant)
    return make_fix(f"Write `{meant}`", *edits) if len(edits) == 1 else ()


def _refusal(value: Value, constant: object) -> str | None:
    """What the schema allows, if that does not include `constant`."""
    if not value.schema or constant in value.default:
        return None
    if choices := value.schema.choices:
        if constant in choices:
            return None
        meant = _meant(value, constant)
        allowed = f"It allows {listed(spelt(nodes.Const(each)) for each in choices)}."
        return f"Did you mean `{meant}`? {allowed}" if meant else allowed
    types = value.schema.types
    is_flag = constant in (0, 1) and types & {NUMBER, BOOLEAN}
    if types and type_of(constant) not in types and not is_flag:
        return f"Its type is {' or '.join(sorted(types))}."
    low, high = value.schema.bounds
    return f"It allows {low} to {high}." if isinstance(constant, int | float) and not low <= constant <= high else None
