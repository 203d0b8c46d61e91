"""Jinja that is always true or always false."""

import re
from collections.abc import Iterator
from itertools import pairwise

from jinja2 import nodes

from hookcheck.api import Inspection, Problem
from hookcheck_rules.conditions.code import outlines
from hookcheck_rules.conditions.expressions import (
    Comparison,
    Expression,
    comparison,
    expressions,
    sole_expression,
    written_conditions,
)
from hookcheck_rules.conditions.values import BOOLEAN, DEFAULTS, LIST, NUMBER, filter_name, spelt, type_of

_RULE = "constant-condition"
_Fault = tuple[str, str]  # A message and a remedy.
_BUILT = {nodes.Or, nodes.And, nodes.Test, nodes.Filter, nodes.Compare}  # What `_misbuilt` judges.
_NOUNS = {"array": "list", "object": "mapping"}
_BOOLEAN_WORDS = ("true", "false", "yes", "no")
_UNEVALUATED = re.compile(r"(?:[\w.]+|'?\{\{[^{}]*\}\}'?) +(?:[=!<>]=|[<>]|is defined|is not |(?:not )?in \[).*")
_QUOTED_TEMPLATE = re.compile(r"""(['"])(?=.*\{\{)(?=.* (?:[=!]=|in|is) )(?:(?!\1).)*\1""")
_COMMAND_KEYS = {"rc", "stdout", "stderr", "stdout_lines", "stderr_lines", "cmd", "start", "end", "delta", "msg"} | {
    *("changed", "failed", "skipped", "skip_reason", "results", "attempts", "unreachable", "finished", "exception")
}
# What people compare a gathered fact with, and what Ansible gives.
_FACTS = {
    "os_family": {"Ubuntu": "Debian", "CentOS": "RedHat", "Fedora": "RedHat", "RHEL": "RedHat"},
    "architecture": {"amd64": "x86_64"},
    "distribution": {"RHEL": "RedHat"},
}
_SPELLINGS = {name.lower(): name for name in ("Ubuntu", "Debian", "RedHat", "CentOS", "Fedora", "Rocky", "Suse")}


def problems(inspection: Inspection) -> Iterator[Problem]:
    yield from _not_expressions(inspection)
    yield from _exclusive_items(inspection.shared(expressions))
    for expression in inspection.shared(expressions):
        faults = [(node, _as_boolean(node, expression)) for node in expression.parts.tests]
        faults += ((each.subject, _never_equal(each, expression)) for each in expression.parts.comparisons)
        faults += ((node, _misbuilt(node, expression)) for node in expression.parts.all if type(node) in _BUILT)
        for node, fault in faults:
            if fault:
                yield expression.problem(_RULE, fault[0], node, fault[1])
                break


def _not_expressions(inspection: Inspection) -> Iterator[Problem]:
    for task in (task for outline in outlines(inspection) for task in (*outline.tasks, *outline.handlers)):
        for keyword, written in written_conditions(task):
            if written and isinstance(written, dict):
                message = f"YAML reads `{next(iter(written))}: ...` as a mapping, so this `{keyword}` is always true"
                yield Problem(_RULE, message, task.node.value_span(keyword), remedy="Quote the whole condition.")
            elif isinstance(written, str) and _QUOTED_TEMPLATE.fullmatch(written):
                message = f"`{written}` is in quotes, so it is a string, which is always true"
                yield Problem(_RULE, message, task.node.value_span(keyword), remedy="Remove the quotes and the braces.")
            elif written and isinstance(written, list):
                message = f"a list inside `{keyword}` is always true, so `{written[0]}` is never tested"
                yield Problem(_RULE, message, task.node.value_span(keyword), remedy="Write one flat list.")


def _exclusive_items(found: list[Expression]) -> Iterator[Problem]:
    """The items of a list of conditions must all hold, though people take them for alternatives."""
    for first, second in pairwise(found):
        if first.task is second.task and first.jinja.is_condition and first.jinja.keyword == second.jinja.keyword:
            left, right = (comparison(sole_expression(each.jinja)) for each in (first, second))
            if right and (fault := _contradiction(left, right, is_or=False)):
                yield second.problem(_RULE, fault[0].replace("`and`", "list"), right.subject, fault[1])


def _as_boolean(node: nodes.Node, expression: Expression) -> _Fault | None:
    match node:
        case nodes.Const(value=str(text)) if text and not expression.is_wrapped:
            remedy = "Remove the quotes around an expression. To test for several values, write `x in ['a', 'b']`."
            return f"`{text}` is in quotes, so it is a string, which is always true", remedy
        case nodes.List(items=[_, *_]) | nodes.Tuple(items=[_, *_]):
            return f"`{spelt(node)}` is a list, which is true whatever its items are", "Join them with `and` or `or`."
        case nodes.Call(node=nodes.Getattr(attr="find" | "rfind")):
            return f"`{spelt(node)}` gives -1 if the text is missing, which is true as well", "Use `in`."
        case nodes.Name() | nodes.Getattr() | nodes.Getitem():
            value = expression.value(node)
            if value.task and value.path in ((), ("stat",)):
                meant = f"`{spelt(node)}.exists`" if value.path else f"a field of it, or `{spelt(node)} is succeeded`"
                return f"`{spelt(node)}` is a task's result, a mapping that is always true", f"Test {meant}."
            texts = [each for each in value.samples if isinstance(each, str) and _UNEVALUATED.fullmatch(each)]
            if texts and not expression.is_wrapped:
                message = f"`{spelt(node)}` is the text `{texts[0]}`, which is not evaluated and so is always true"
                return message, "Put the whole expression in one pair of braces where the variable is defined."
    return None


def _never_equal(compared: Comparison, expression: Expression) -> _Fault | None:
    value, subject = expression.value(compared.subject), spelt(compared.subject)
    if value.schema or compared.operator not in ("eq", "ne", "in", "notin"):
        return None
    # `x == 1 or x == '1'` allows for both types.
    constants = [
        each for other in expression.parts.comparisons if other.subject == compared.subject for each in other.constants
    ]
    shown = spelt(nodes.Const(first := compared.constants[0]))
    if value.is_fact and len(value.path) == 1 and value.path[0] in _FACTS and isinstance(first, str):
        meant = _FACTS[value.path[0]].get(first) or (first.islower() and _SPELLINGS.get(first))
        if meant and len(set(constants)) == 1:
            return f"`{subject}` is never {shown}", f"Ansible calls it `{meant}`."
    is_lowered = isinstance(compared.subject, nodes.Filter) and compared.subject.name == "lower"
    if is_lowered and all(isinstance(each, str) and each != each.lower() for each in constants):
        return f"`{subject}` has no capitals, so it is never {shown}", "Write the text in lower case."
    types = {NUMBER, BOOLEAN} | value.types if value.types & {NUMBER, BOOLEAN} else value.types
    if len(value.types) != 1 or first is None or any(type_of(each) in types for each in constants):
        return None
    if value.is_setting and not _is_same_in_another_type(first, value.samples):
        return None
    if first == "" and compared.operator == "ne" and re.search(r"\bis defined\b", expression.jinja.text):
        return None  # A habitual guard, which does no harm.
    (kind,) = value.types
    message = f"`{subject}` is a {_NOUNS.get(kind, kind)}, so it never equals the {type_of(first)} {shown}"
    return message, "Compare values of one type: mend the quotes, or convert with `int`, `bool` or `string`."


def _is_same_in_another_type(constant: object, samples: tuple[object, ...]) -> bool:
    """A setting that is `false` by default may well be given a word, but hardly the word `true`."""
    words = [str(each).lower() for each in (constant, *samples)]
    return bool(samples) and (all(map(str.isdecimal, words)) or all(word in _BOOLEAN_WORDS for word in words))


def _misbuilt(node: nodes.Node, expression: Expression) -> _Fault | None:
    match node:
        case nodes.Or(left=nodes.Const(value=str(text))) | nodes.And(left=nodes.Const(value=str(text))) if text:
            if not expression.is_wrapped:
                return f"`{text}` is a string, which is always true", "Compare with each value in turn."
        case nodes.Or(left=left, right=right) | nodes.And(left=left, right=right):
            return _contradiction(comparison(left), comparison(right), isinstance(node, nodes.Or))
        case nodes.Test(name="defined" | "undefined", node=subject):
            return _always_defined(subject, expression)
        case nodes.Filter(node=subject) if filter_name(node) == "bool":
            value = expression.value(subject)
            if value.is_a(LIST) or (value.task and value.path in ((), ("stat",))):
                message = f"`{spelt(node)}` is always false, as `bool` is given a list or a mapping"
                return message, "Test its length, or one of its fields."
        case nodes.Compare(expr=nodes.Const(value=str(text)), ops=[nodes.Operand(op="in" | "notin", expr=subject)]):
            value = expression.value(subject)
            module = value.task.action.module if value.task and value.task.action and not value.path else ""
            if module in ("command", "shell") and text not in _COMMAND_KEYS:
                message = f"`{text}` is sought among the keys of the result `{spelt(subject)}`, so it is never found"
                return message, f"Search `{spelt(subject)}.stdout`."
    return None


def _contradiction(left: Comparison | None, right: Comparison | None, is_or: bool) -> _Fault | None:
    if not left or not right or left.subject != right.subject or left.constants == right.constants:
        return None
    if left.operator == right.operator == ("ne" if is_or else "eq"):
        subject, both = spelt(left.subject), f"{left.constants[0]!r} and {right.constants[0]!r}"
        outcome, meant = ("`or` is always true", "and") if is_or else ("`and` is always false", "or")
        return f"`{subject}` cannot be both {both}, so this {outcome}", f"Join the comparisons with `{meant}`."
    return None


def _always_defined(subject: nodes.Node, expression: Expression) -> _Fault | None:
    message = f"`{spelt(subject)}` is always defined"
    match subject:
        case nodes.Const(value=str()) if not expression.is_wrapped:
            return f"{message}, as it is a string", "Remove the quotes."
        case nodes.Filter(args=[nodes.Const() | nodes.List() | nodes.Dict(), *_]) if filter_name(subject) in DEFAULTS:
            return f"{message} after `default`", "Remove the `default`, or test the value."
    value, task = expression.value(subject), expression.task
    if value.task and value.path == ("stat", "exists") and not value.task.whens and task:
        written = " ".join(jinja.text for jinja in task.jinja) + str(task.whens)
        if not re.search(r"exists\b(?!\W*is (?:not |un)?defined)", written):
            return f"{message}, whether or not the file exists", "Remove `is defined`."
    return None
