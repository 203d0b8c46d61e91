"""Expressions, as values and as conditions that are true, false or open."""

from __future__ import annotations

from typing import TYPE_CHECKING

from jinja2 import nodes

from hookcheck.effects.jinja import calls, filters, operators, predicates
from hookcheck.effects.jinja.values import (
    Deferred,
    Truth,
    Undefined,
    computed_from,
    conjunction,
    disjunction,
    negation,
    truth,
)

if TYPE_CHECKING:
    from hookcheck.effects.jinja.evaluator import Evaluator, Variables


class Expressions:
    def __init__(self, evaluator: Evaluator, variables: Variables) -> None:
        self._evaluator = evaluator
        self._variables = variables
        self.locals: dict[str, object] = {}

    def test(self, node: nodes.Node) -> Truth:
        evaluator = self._evaluator
        outer, evaluator.testing = evaluator.testing, True
        try:
            match node:
                case nodes.And():
                    left = self.test(node.left)
                    return False if left is False else conjunction(left, self.test(node.right))
                case nodes.Or():
                    left = self.test(node.left)
                    return True if left is True else disjunction(left, self.test(node.right))
                case nodes.Not():
                    return negation(self.test(node.node))
            return truth(self.value(node))
        finally:
            evaluator.testing = outer

    def value(self, node: nodes.Node) -> object:
        evaluator = self._evaluator
        evaluator.spend()
        if type(node) is nodes.TemplateData:  # This and a name are most of all nodes.
            return node.data
        if type(node) is nodes.Name:
            name = node.name
            value = self.locals[name] if name in self.locals else evaluator.variable(self._variables, name)
        else:
            value = self._evaluate(node)
        return evaluator.force(value) if isinstance(value, Deferred) else value

    def assign(self, target: nodes.Node, value: object) -> None:
        if isinstance(target, nodes.Name):
            # A copy, because a template may change its own lists and mappings.
            self.locals[target.name] = self._copy(value)
        elif isinstance(target, nodes.Tuple):
            for index, part in enumerate(target.items):
                self.assign(part, operators.member(self._evaluator, self._evaluator.force(value), index))
        elif isinstance(target, nodes.NSRef) and isinstance(namespace := self.locals.get(target.name), dict):
            namespace[target.attr] = computed_from(value)

    def _copy(self, value: object) -> object:
        self._evaluator.spend()
        if type(value) is list:
            return list(map(self._copy, value))
        return {key: self._copy(item) for key, item in value.items()} if type(value) is dict else value

    def _evaluate(self, node: nodes.Node) -> object:
        evaluator = self._evaluator
        match node:
            case nodes.Const():
                return node.value
            case nodes.Getattr():
                return operators.member(evaluator, self.value(node.node), node.attr)
            case nodes.Getitem(arg=nodes.Slice() as bounds):
                parts = [part and self.value(part) for part in (bounds.start, bounds.stop, bounds.step)]
                return operators.sliced(self.value(node.node), parts)
            case nodes.Getitem():
                return operators.member(evaluator, self.value(node.node), evaluator.key(self.value(node.arg)))
            case nodes.Filter() if node.node:
                return self._filter(node, node.node)
            case nodes.Test():
                positional, named = self._arguments(node)
                return predicates.check(evaluator, node.name, self.value(node.node), [*positional, *named.values()])
            case nodes.Call():
                return self._call(node)
            case nodes.Compare():
                return self._comparison(node)
            case nodes.CondExpr():
                side = node.expr1 if evaluator.decide(node.test, self.test(node.test)) else node.expr2
                return self.value(side) if side else ""
            case nodes.And() | nodes.Or():
                return self._junction(node)
            case nodes.Not():
                return negation(truth(self.value(node.node)))
            case nodes.Concat():
                texts = [evaluator.text(self.value(part)) for part in node.nodes]
                operators.bounded(sum(map(len, texts)))
                return "".join(texts)
            case nodes.BinExpr():
                return operators.arithmetic(evaluator, node.operator, self.value(node.left), self.value(node.right))
            case nodes.UnaryExpr():
                return operators.arithmetic(evaluator, node.operator, 0, self.value(node.node))
            case nodes.List() | nodes.Tuple():
                return [self.value(item) for item in node.items]
            case nodes.Dict():
                return {evaluator.key(self.value(pair.key)): self.value(pair.value) for pair in node.items}
        return computed_from()

    def _arguments(self, node: nodes.Call | nodes.Filter | nodes.Test) -> filters.Arguments:
        named = {pair.key: self.value(pair.value) for pair in node.kwargs if isinstance(pair, nodes.Keyword)}
        return filters.Arguments([self.value(argument) for argument in node.args], named)

    def _filter(self, node: nodes.Filter, subject: nodes.Node) -> object:
        name = node.name.rpartition(".")[2]
        if name == "ternary" and len(node.args) >= 2:
            return self.value(node.args[0 if self._evaluator.decide(subject, self.test(subject)) else 1])
        return filters.apply(self._evaluator, name, self.value(subject), self._arguments(node))

    def _call(self, node: nodes.Call) -> object:
        arguments = self._arguments(node)
        if isinstance(node.node, nodes.Name):
            return calls.function(self._evaluator, self._variables, node.node.name, arguments)
        if not isinstance(node.node, nodes.Getattr):
            return computed_from(arguments.positional)
        owner = root = node.node.node
        while isinstance(root, nodes.Getattr | nodes.Getitem):
            root = root.node
        is_local = isinstance(root, nodes.Name) and root.name in self.locals
        return calls.method(self._evaluator, self.value(owner), node.node.attr, arguments, is_local)

    def _comparison(self, node: nodes.Compare) -> Truth:
        verdict: Truth = True
        left = self.value(node.expr)
        for operand in node.ops:
            right = self.value(operand.expr)
            verdict, left = conjunction(verdict, operators.compare(self._evaluator, operand.op, left, right)), right
        return verdict

    def _junction(self, node: nodes.And | nodes.Or) -> object:
        is_and = isinstance(node, nodes.And)
        left = self.value(node.left)
        if (verdict := truth(left)) is (not is_and):
            return left
        right = self.value(node.right)
        if isinstance(verdict, bool):
            return right
        # With a name or a list on the right it is a fallback, not a condition.
        if not is_and and isinstance(right, str | list | dict) and truth(right) is True:
            return left if self._evaluator.decide(node.left, verdict) else right
        other = verdict if isinstance(right, Undefined) else truth(right)
        return (conjunction if is_and else disjunction)(verdict, other)
