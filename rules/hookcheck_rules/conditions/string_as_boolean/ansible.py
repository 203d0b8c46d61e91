"""Jinja that takes a word such as "false" for a boolean."""

import re
from collections.abc import Iterator

from jinja2 import nodes

from hookcheck.api import FREE_FORM, Inspection, Problem
from hookcheck_rules.conditions.expressions import expressions
from hookcheck_rules.conditions.values import Value, spelt

_FALSE = ("false", "no", "off", "0")
_PRINTS_FALSE = re.compile(r"""\becho\s+["']?(false|no|0)["']?\s*(?:$|[;)])""", re.IGNORECASE | re.MULTILINE)


def problems(inspection: Inspection) -> Iterator[Problem]:
    for expression in inspection.shared(expressions):
        for node in expression.parts.tests:
            if isinstance(node, nodes.Const) or (expression.is_wrapped and len(expression.parts.tests) == 1):
                continue
            if (word := _false_word(expression.value(node))) and not _is_guard(node, expression.parts.all, word):
                message = f'`{spelt(node)}` may be the string "{word}", which counts as true without `bool`'
                yield expression.problem("string-as-boolean", message, node, fixes=expression.filtered(node, "| bool"))


def _false_word(value: Value) -> str | None:
    if value.task and value.task.action and value.path == ("stdout",):
        args = value.task.action.args
        printed = _PRINTS_FALSE.search(str(args.get(FREE_FORM, args.get("cmd"))))
        return printed[1] if printed else None
    return next((each for each in value.samples if isinstance(each, str) and each.lower() in _FALSE), None)


def _is_guard(test: nodes.Node, everything: list[nodes.Node], word: str) -> bool:
    """Whether it only asks if there is a value, which is then converted or, like `off`, written to a file."""
    for node in everything:
        match node:
            case nodes.And(left=left, right=nodes.Filter(node=inner) | nodes.Compare(expr=inner)) if inner == test:
                if left is test or getattr(left, "right", None) is test:
                    return True
            case nodes.Output(nodes=printed) if word.lower() != "false" and len(printed) > 1 and test in printed:
                return True
    return False
