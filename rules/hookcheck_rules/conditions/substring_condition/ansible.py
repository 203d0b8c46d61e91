"""Jinja that searches a status for a word."""

from collections.abc import Iterator

from jinja2 import nodes

from hookcheck.api import Inspection, Problem
from hookcheck_rules.conditions.expressions import Expression, expressions, written_conditions
from hookcheck_rules.conditions.substring_condition.statuses import WORDS, message, opposite
from hookcheck_rules.conditions.values import LIST, spelt


def problems(inspection: Inspection) -> Iterator[Problem]:
    for expression in inspection.shared(expressions):
        for word, subject in filter(None, map(_search, expression.parts.all)):
            if subject and word in WORDS and (longer := _opposite(word, subject, expression)):
                remedy = f"Compare the whole status, as in `{spelt(subject)} == '{word}'`, or match a whole word."
                yield expression.problem("substring-condition", message(word, longer), subject, remedy)


def _search(node: nodes.Node) -> tuple[str, nodes.Node | None] | None:
    match node:
        case (
            nodes.Compare(expr=nodes.Const(value=str(word)), ops=[nodes.Operand(op="in" | "notin", expr=subject)])
            | nodes.Test(name="search" | "regex" | "contains", node=subject, args=[nodes.Const(value=str(word))])
            | nodes.Filter(name="regex_search", node=subject, args=[nodes.Const(value=str(word))])
            | nodes.Call(
                node=nodes.Getattr(node=subject, attr="find" | "count" | "endswith"),
                args=[nodes.Const(value=str(word))],
            )
        ):
            return word, subject
    return None


def _opposite(word: str, subject: nodes.Node | None, expression: Expression) -> str | None:
    value, task = expression.value(subject), expression.task
    if value.is_a(LIST) or (value.task and not value.path) or "split" in spelt(subject):
        return None
    source = spelt(subject)
    if value.task and value.task.action and value.path == ("stdout",):
        source = " ".join(
            " ".join(map(str, each)) if isinstance(each, list) else str(each)
            for each in value.task.action.args.values()
        )
    elif not source.lower().endswith(("state", "status", "state']", "status']")):
        return None
    conditions = [str(written) for _, written in written_conditions(task)] if task else []
    return opposite(word, source, " ".join([expression.jinja.text, *conditions]))
