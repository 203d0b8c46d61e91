"""Jinja that names a method of a mapping and does not call it."""

from collections.abc import Iterator

from jinja2 import nodes

from hookcheck.api import Inspection, Problem, make_fix
from hookcheck_rules.ansible.respelling import edits_in
from hookcheck_rules.conditions.expressions import Expression, expressions
from hookcheck_rules.conditions.values import spelt

_METHODS = frozenset({"items", "keys", "values", "update", "copy", "get", "pop", "popitem", "clear", "setdefault"})


def problems(inspection: Inspection) -> Iterator[Problem]:
    for expression in inspection.shared(expressions):
        for node in expression.parts.all:
            if isinstance(node, nodes.Getattr) and node.attr in _METHODS and not _is_meant(node, expression):
                message = f"`{spelt(node)}` is the mapping's method `{node.attr}`, and never its key of that name"
                remedy = f"Write `['{node.attr}']` in place of `.{node.attr}`, or call the method."
                key = f"['{node.attr}']"
                edits = edits_in(expression.jinja, rf"(?P<old>\.{node.attr})\b(?!\s*\()", key)
                yield expression.problem("method-as-key", message, node, remedy, make_fix(f"Write `{key}`", *edits))


def _is_meant(attribute: nodes.Getattr, expression: Expression) -> bool:
    owner = attribute.node.name if isinstance(attribute.node, nodes.Name) else None
    for node in expression.parts.all:
        match node:
            case nodes.Call(node=used) | nodes.Test(node=used, name="callable") if used is attribute:
                return True
            case (
                nodes.Assign(target=nodes.Name(name=name), node=nodes.Call(node=nodes.Name(name="namespace")))
                | nodes.Import(target=name)
            ) if name == owner:
                return True
    return False
