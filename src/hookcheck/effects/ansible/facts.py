"""What `set_fact` sets, at a cost that stays linear when a fact is built on its own earlier values."""

import re
from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

from hookcheck.effects.ansible.context import Context
from hookcheck.effects.ansible.deferred import TENTATIVE, UNSET, Fact, Repeated, Tentative, generation, may_be_unset
from hookcheck.effects.ansible.explorer import Explorer, WorldResult
from hookcheck.effects.ansible.flow import Flow
from hookcheck.effects.ansible.layers import Layer, one_of
from hookcheck.effects.ansible.scope import UNNAMED_FACTS
from hookcheck.effects.jinja.evaluator import Evaluator, Templated, templated
from hookcheck.effects.jinja.values import OneOf, Overridable, Partial, Sample, Undefined, computed_from
from hookcheck.effects.worlds import Choice
from hookcheck.model import limits
from hookcheck.model.holes import Hole, fill, is_known
from hookcheck.syntax.tasks import FREE_FORM, Action

_GENERATIONS = 4  # Each conditional one doubles the values that a fact may have.
_MANY_STATEMENTS = 12
_ANY_NAME = Hole.UNKNOWN.named("name")


class Facts:
    def __init__(self, flow: Flow, explorer: Explorer) -> None:
        self._flow = flow
        self._explorer = explorer
        self._growing: set[str] = set()  # Those that are built on themselves.

    def given_by(self, action: Action, context: Context) -> dict[object, object]:
        """The new value of each fact that a `set_fact` may set."""
        values: dict[object, object] = {}
        current = self._flow.state.facts
        for key, written in action.args.items():
            if key == "cacheable":
                continue
            if "pipe" in str(written):  # Its command runs whether or not the fact is read.
                self._explorer.texts(written, context)
            names = [_ANY_NAME] if key == FREE_FORM else self._explorer.texts(key, context)
            for name in names:
                value = self._value(name, written, context)
                if not is_known(name):
                    values |= _with_unknown_name(fill(name, "*"), {**current, **values})
                elif len(names) == 1:
                    values[name] = value
                else:
                    values[name] = one_of([(value, ()), (current.get(name, UNSET), ())], Choice())
        return values

    def summarise(self, context: Context) -> None:
        """Replaces each long chain of values by what they may come to."""
        facts = self._flow.state.facts
        for name in sorted(name for name in self._growing if generation(facts.get(name)) >= _GENERATIONS):
            # Only the fact itself is read, whatever hides it here.
            scope = replace(context.scope, items={}, parameters=(), role_parameters=(), facts=facts)
            self._flow.assign({name: self._summary(name, context._replace(scope=scope, conditions=()))})

    def _value(self, name: str, written: object, context: Context) -> object:
        value = templated(written, context.scope.of_another_host() if context.runs_once else context.scope)
        if not isinstance(value, Templated):
            return value
        if is_known(name) and re.search(rf"\{{[{{%].*(?<![\w.]){re.escape(name)}\b", str(written), re.DOTALL):
            self._growing.add(name)
            value = Fact(value, generation(context.scope.facts.get(name)) + 1)
            value = Repeated(value) if context.repeats else value
        elif isinstance(written, str):
            value = Fact(value)
        statements = str((written, context.scope.written[:1])).count("{%")
        is_program = statements >= (1 if name in self._growing else _MANY_STATEMENTS)
        return self._affordable(value, context) if is_program else value

    def _affordable(self, value: object, context: Context) -> object:
        """Each task that reads a fact works it out again, so a costly one is worked out here, as far as that goes."""
        evaluation = self._explorer.evaluate(context, lambda evaluator: evaluator.force(value), limits.COSTLY_FACT)
        if not evaluation.is_cut_short:
            return value
        evaluation = self._explorer.evaluate(context, lambda evaluator: evaluator.settle(value), 0)
        return _unknown_or([result.value for result in evaluation.results])

    def _summary(self, name: str, context: Context) -> object:
        def read(evaluator: Evaluator) -> tuple[object, bool]:
            return evaluator.settle(evaluator.variable(context.scope, name)), evaluator.read_default

        evaluation = self._explorer.evaluate(context, read, limits.COSTLY_FACT)
        results = list({repr(result.value[0]): result for result in evaluation.results}.values())
        if not results:
            return computed_from()
        if evaluation.is_cut_short:
            return _unknown_or([_widened(results)])
        summary = _widened(results) if len(results) > 1 or not evaluation.is_complete else results[0].value[0]
        if any(result.value[1] for result in evaluation.results):
            return Overridable(name, summary)
        return Tentative(summary) if any(TENTATIVE in result.chosen for result in evaluation.results) else summary


def _unknown_or(values: Sequence[object]) -> object:
    """An unknown value, which may be the first of these."""
    rest = computed_from(*values)
    return OneOf(((Tentative(values[0]), ()), (rest, ()))) if values else rest


def _widened(results: Sequence[WorldResult]) -> object:
    """One or two values that stand for all of these, and for any that were not tried."""
    values = [result.value[0] for result in results if not isinstance(result.value[0], Undefined)]
    filled = [result.guards for result in results if result.value[0] and result.value[0] in values]
    guards = tuple(dict.fromkeys(guard for each in filled for guard in each)) if all(filled) else ()
    rest = computed_from(*values)
    options: list[object]
    if all(isinstance(value, list) for value in values):
        options = [Sample({repr(item): item for value in values for item in value}.values())]
    elif all(isinstance(value, dict) for value in values):
        entries = {key: Tentative(item) for value in values for key, item in value.items()}
        options = [Partial(entries, rest)]
    else:
        options = [max(values, key=lambda value: len(str(value))), rest]
    empty = {repr(result.value[0]): result.value[0] for result in results if _is_empty(result.value[0])}
    return OneOf((*((option, guards) for option in options), *((value, ()) for value in empty.values())))


def _is_empty(value: object) -> bool:
    return isinstance(value, Undefined) or not value


def _with_unknown_name(pattern: str, facts: Layer) -> dict[object, object]:
    """Any variable that matches may have been given another value."""
    hit: dict[object, object] = {
        name: _doubted(value) for name, value in facts.items() if isinstance(name, str) and fnmatchcase(name, pattern)
    }
    return {**hit, UNNAMED_FACTS: frozenset({*facts.get(UNNAMED_FACTS, ()), pattern})}


def _doubted(value: object) -> object:
    if isinstance(value, OneOf):
        return OneOf(tuple((_doubted(option), guards) for option, guards in value.options), value.choice)
    return value if isinstance(value, Tentative | Partial) or may_be_unset(value) else Tentative(value)
