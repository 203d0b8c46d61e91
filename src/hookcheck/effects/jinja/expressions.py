"""Expressions, as values and as conditions that are true, false or open."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from jinja2 import nodes

from hookcheck.effects.jinja import calls, filters, formatting, mappings, operators, predicates
from hookcheck.effects.jinja.frames import LIST_CHANGES, MAPPING_CHANGES, Frames, Function, Namespace
from hookcheck.effects.jinja.parsing import builtin_name, may_change_values, names_in
from hookcheck.effects.jinja.values import (
    NO_ELSE,
    Deferred,
    Sample,
    Truth,
    Tuple,
    Undefined,
    Unknown,
    computed_from,
    conjunction,
    disjunction,
    negation,
    truth,
)

if TYPE_CHECKING:
    from hookcheck.effects.jinja.evaluator import Evaluator, Variables

Arguments = tuple[list[object], dict[str, object]]


class Expressions:
    def __init__(self, evaluator: Evaluator, variables: Variables, source: str) -> None:
        self._evaluator = evaluator
        self._variables = variables
        self.may_change = may_change_values(source)
        self.frames = Frames(evaluator, source)

    def test(self, node: nodes.Node) -> Truth:
        evaluator = self._evaluator
        outer = evaluator.testing, evaluator.allows_undefined
        evaluator.testing, evaluator.allows_undefined = True, False
        try:
            if type(node) is nodes.Not:
                return negation(self.test(node.node))
            if type(node) is not nodes.And and type(node) is not nodes.Or:
                return truth(self.value(node))
            is_and = type(node) is nodes.And
            if (left := self.test(node.left)) is (not is_and):
                return left
            with self.frames.doubting(self.may_change and isinstance(left, Unknown)):
                right = self.test(node.right)
            return conjunction(left, right) if is_and else disjunction(left, right)
        finally:
            evaluator.testing, evaluator.allows_undefined = outer

    def decide(self, test: nodes.Node, verdict: Truth) -> bool:
        if isinstance(verdict, bool):
            return verdict
        # A loop whose position is open prints only a sketch, so one choice can serve all of its passes.
        names = tuple(name for name in names_in(test) if name != "loop" or not self.frames.is_doubtful)
        return self._evaluator.decide(test, verdict, self.frames.bindings(names))

    def value(self, node: nodes.Node) -> object:
        self._evaluator.steps += 1  # The next statement or variable compares them with the limit.
        if type(node) is nodes.Name:  # This and a constant are most of all nodes.
            value = self.variable(node.name)
        elif type(node) is nodes.Const:
            return node.value
        else:
            value = _EVALUATIONS.get(type(node), Expressions._unknown)(self, node)
        return self._evaluator.force(value) if isinstance(value, Deferred) else value

    def variable(self, name: str) -> object:
        frames = self.frames
        if frame := frames.find(name):
            return frame.values[name]
        value = self._evaluator.variable(self._variables, name)
        if not self.may_change:
            return value
        if name not in frames.copies and isinstance(value := self._evaluator.force(value), list | dict):
            frames.copies[name] = frames.own(value)
        return frames.copies.get(name, value)

    def assign(self, target: nodes.Node, value: object) -> None:
        if isinstance(target, nodes.Name):
            self.frames.bind(target.name, value)
        elif isinstance(target, nodes.Tuple):
            whole = self._evaluator.force(value)
            whole = operators.items_of(whole) if isinstance(whole, dict) else whole
            for index, part in enumerate(target.items):
                self.assign(part, operators.member(self._evaluator, whole, index))
        elif isinstance(target, nodes.NSRef) and isinstance(namespace := self.variable(target.name), Namespace):
            self.frames.set_attribute(namespace, target.attr, value)

    def filtered(self, node: nodes.Node | None, text: object) -> object:
        """`text` after the filters of a `filter` or `set` block."""
        if not isinstance(node, nodes.Filter):
            return text
        return self._evaluator.force(self._apply(node, self.filtered(node.node, text)))

    def call(self, node: nodes.Call, **extra: object) -> object:
        evaluator, callee = self._evaluator, node.node
        if (arguments := self._arguments(node)) is None:
            arguments = [computed_from()], {"unknown": computed_from()}  # Fits no signature that is modelled.
        given, named = arguments
        if isinstance(callee, nodes.Name) and not self.frames.find(callee.name):
            result = calls.function(evaluator, self._variables, callee.name, given, named)
            is_shared = self.may_change and callee.name not in ("dict", "namespace")
            return self.frames.own(result) if is_shared else result
        match callee:
            case nodes.Getattr(attr=name) | nodes.Getitem(arg=nodes.Const(value=str(name))):
                owner = self.value(callee.node)
                if not isinstance(owner, Namespace):
                    return self._method(owner, name, given, named)
                function = owner.attributes.get(name)
            case _:
                function = self.value(callee)
        return function.call(*given, **named, **extra) if isinstance(function, Function) else computed_from(given)

    def _method(self, owner: object, name: str, given: list[object], named: dict[str, object]) -> object:
        changes = LIST_CHANGES if isinstance(owner, list) else MAPPING_CHANGES
        if isinstance(owner, list | dict) and name in changes and self.may_change:
            return self.frames.change(owner, name, given, named)
        return calls.method(self._evaluator, owner, name, given, named)

    def _unknown(self, _: nodes.Node) -> object:
        return computed_from()

    def _attribute(self, node: nodes.Getattr) -> object:
        return self._member(self.value(node.node), node.attr, is_attribute=True)

    def _item(self, node: nodes.Getitem) -> object:
        if type(bounds := node.arg) is nodes.Slice:
            parts = [part and self.value(part) for part in (bounds.start, bounds.stop, bounds.step)]
            return operators.sliced(self.value(node.node), parts)
        return self._member(self.value(node.node), self._evaluator.key(self._subject(node.arg, False)))

    def _check(self, node: nodes.Test) -> object:
        subject = self._subject(node.node, builtin_name(node.name) in predicates.DEFINEDNESS)
        arguments = self._arguments(node)
        return predicates.check(self._evaluator, node.name, subject, *arguments) if arguments else computed_from()

    def _conditional(self, node: nodes.CondExpr) -> object:
        side = node.expr1 if self.decide(node.test, self.test(node.test)) else node.expr2
        return self.value(side) if side else NO_ELSE

    def _concatenation(self, node: nodes.Concat) -> object:
        return operators.joined([self._evaluator.string(self.value(part)) for part in node.nodes])

    def _signed(self, node: nodes.Neg | nodes.Pos) -> object:
        number = self.value(node.node)
        sign = -1 if node.operator == "-" else 1
        return sign * number if isinstance(number, int | float) else computed_from(number)

    def _mapping(self, node: nodes.Dict) -> object:
        entries = [(self.value(pair.key), self.value(pair.value)) for pair in node.items]
        return mappings.from_pairs(self._evaluator, entries)

    def _member(self, owner: object, key: object, is_attribute: bool = False) -> object:
        owner = owner.attributes if isinstance(owner, Namespace) else owner
        if is_attribute and isinstance(owner, dict) and hasattr(dict, str(key)):
            return computed_from()  # After a dot, a method wins over a key.
        found = operators.member(self._evaluator, owner, key)
        if self.may_change and isinstance(found, Deferred) and isinstance(owner, dict) and key in owner:
            found = owner[key] = self.frames.own(found)
        return found

    def _arithmetic(self, node: nodes.BinExpr) -> object:
        symbol, left, right = node.operator, self.value(node.left), self.value(node.right)
        if symbol != "%" or not isinstance(left, str):
            return operators.arithmetic(self._evaluator, symbol, left, right)
        is_spread = type(right) is Tuple or (isinstance(right, dict) and "%(" in left)
        return filters.attempt(self._evaluator, formatting.percent, left, [right if is_spread else [right]], {})

    def _arguments(self, node: nodes.Call | nodes.Filter | nodes.Test) -> Arguments | None:
        """None if `*` or `**` spreads something that is not known."""
        given = list(map(self.value, node.args))
        named: dict[str, object] = {}
        for pair in node.kwargs:
            if isinstance(pair, nodes.Keyword):
                named[pair.key] = self.value(pair.value)
        if node.dyn_args:
            if not isinstance(more := self.value(node.dyn_args), list) or isinstance(more, Sample):
                return None
            given += map(self._evaluator.force, more)
        if node.dyn_kwargs:
            more = self.value(node.dyn_kwargs)
            if not isinstance(more, dict) or isinstance(operators.items_of(more), Sample):
                return None
            named |= {str(key): self._evaluator.force(item) for key, item in more.items()}
        return given, named

    def _subject(self, node: nodes.Node, may_be_undefined: bool) -> object:
        evaluator = self._evaluator
        outer, evaluator.allows_undefined = evaluator.allows_undefined, may_be_undefined
        try:
            return self.value(node)
        finally:
            evaluator.allows_undefined = outer

    def _filter(self, node: nodes.Filter) -> object:
        name, subject = builtin_name(node.name), node.node
        if subject is None:
            return computed_from()
        if name == "ternary" and len(node.args) == 2 and not (node.kwargs or node.dyn_args or self.may_change):
            return self.value(node.args[0 if self.decide(subject, self.test(subject)) else 1])
        return self._apply(node, self._subject(subject, name in filters.DEFAULT or self._evaluator.allows_undefined))

    def _apply(self, node: nodes.Filter, value: object) -> object:
        if (arguments := self._arguments(node)) is None:
            return computed_from(value)
        return filters.apply(self._evaluator, node.name, value, *arguments)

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
        with self.frames.doubting(isinstance(verdict, Unknown)):
            right = self.value(node.right)
        if isinstance(verdict, bool):
            return right
        if isinstance(right, Undefined):
            return left
        result = (conjunction if is_and else disjunction)(verdict, truth(right))
        if isinstance(right, bool | Unknown) and (isinstance(result, Unknown) or _is_boolean(node.left)):
            return result
        return right if self.decide(node.left, verdict) == is_and else left


_ARITHMETIC = (nodes.Add, nodes.Sub, nodes.Mul, nodes.Div, nodes.FloorDiv, nodes.Mod, nodes.Pow)
# A `match` would try each type in turn, and a lint evaluates nodes by the hundred thousand.
_EVALUATIONS: dict[type, Callable[[Expressions, Any], object]] = {
    nodes.Getattr: Expressions._attribute,
    nodes.Getitem: Expressions._item,
    nodes.Filter: Expressions._filter,
    nodes.Test: Expressions._check,
    nodes.Call: Expressions.call,
    nodes.Compare: Expressions._comparison,
    nodes.CondExpr: Expressions._conditional,
    nodes.Concat: Expressions._concatenation,
    nodes.Dict: Expressions._mapping,
    nodes.List: lambda expressions, node: list(map(expressions.value, node.items)),
    nodes.Tuple: lambda expressions, node: Tuple(map(expressions.value, node.items)),
    nodes.Not: lambda expressions, node: negation(truth(expressions.value(node.node))),
    **dict.fromkeys((nodes.And, nodes.Or), Expressions._junction),
    **dict.fromkeys((nodes.Neg, nodes.Pos), Expressions._signed),
    **dict.fromkeys(_ARITHMETIC, Expressions._arithmetic),
}


def _is_boolean(node: nodes.Node) -> bool:
    if isinstance(node, nodes.And | nodes.Or):
        return _is_boolean(node.left) and _is_boolean(node.right)
    return isinstance(node, nodes.Compare | nodes.Test | nodes.Not)
