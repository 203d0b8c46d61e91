"""Conditions whose result is a list."""

from collections.abc import Iterator

from jinja2 import nodes

from hookcheck.api import Inspection, Problem
from hookcheck_rules.conditions.expressions import Expression, expressions, sole_expression
from hookcheck_rules.conditions.values import LIST, filter_name, spelt

_RULE = "list-as-condition"


def problems(inspection: Inspection) -> Iterator[Problem]:
    """Each list is reported where it is first tested."""
    found: dict[str, Problem] = {}
    for expression in inspection.shared(expressions):
        if problem := next(_problems(expression), None):
            found.setdefault(problem.message, problem)
    yield from found.values()


def _problems(expression: Expression) -> Iterator[Problem]:
    for node in expression.parts.tests:
        if _is_mapped(node):
            message = f"`{spelt(node)}` is a list, which is true even if every item is false"
            yield expression.problem(_RULE, message, node, "End it with `is all` or `is any`.")
    if expression.jinja.is_condition and expression.definitions.may_be_recent:
        for node in _results(sole_expression(expression.jinja)):
            if not isinstance(node, nodes.List) and _is_list(node, expression):
                message = f"`{spelt(node)}` is a list, which ansible-core 2.19 and later refuse as a condition"
                yield expression.problem(_RULE, message, node, fixes=expression.filtered(node, "| length > 0"))


def _is_list(node: nodes.Node, expression: Expression) -> bool:
    match node:
        case nodes.Getitem(node=nodes.Name(name="groups")) | nodes.Getattr(node=nodes.Name(name="groups")):
            return True
    return expression.value(node).is_a(LIST)


def _is_mapped(node: nodes.Node | None) -> bool:
    """Whether it has one item for each of another list, which no filter has thinned."""
    while isinstance(node, nodes.Filter) and filter_name(node) in ("list", "unique"):
        node = node.node
    if not isinstance(node, nodes.Filter) or filter_name(node) != "map":
        return False
    return not any(filter_name(inner).startswith(("select", "reject")) for inner in node.find_all(nodes.Filter))


def _results(node: nodes.Node | None) -> Iterator[nodes.Node]:
    """The operands that `and` and `or` may give as they are."""
    if isinstance(node, nodes.And | nodes.Or):
        yield from _results(node.right)
        yield from _results(node.left)
    elif node:
        yield node
