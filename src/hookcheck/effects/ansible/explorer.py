"""Evaluates part of a task in each world that its enclosing conditions allow."""

from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from hookcheck.effects.ansible.context import Context
from hookcheck.effects.ansible.deferred import open_settings
from hookcheck.effects.ansible.lookups import Lookups
from hookcheck.effects.ansible.search import search_from
from hookcheck.effects.execution import Execution
from hookcheck.effects.jinja.evaluator import Evaluator, Shared, templated
from hookcheck.effects.jinja.memo import Memo, ValueKeys
from hookcheck.effects.jinja.values import Guards
from hookcheck.effects.worlds import Choice, Choices, World, explore
from hookcheck.model import limits
from hookcheck.model.finding import Problem
from hookcheck.syntax.data import listed
from hookcheck.syntax.reads import Reads

_BULKY_CHARACTERS = 2**14
_KEPT_CHARACTERS = 2**21  # Of bulky results, from one hook to the next.


class WorldResult(NamedTuple):
    """What was read in one world."""

    value: Any
    guards: Guards
    chosen: Choices
    assumed: Choices
    unparsed: bool
    missing: tuple[Problem, ...]  # Files, which only count if this world is allowed.


class Evaluation(NamedTuple):
    results: list[WorldResult]
    is_complete: bool  # Every combination of choices was tried.
    overflowed: bool  # Not even every option was.
    names: frozenset[str]  # The variables that were read.
    is_cut_short: bool = False  # The worlds that were tried took all the steps that they may.


@dataclass(frozen=True, slots=True, eq=False)
class _Filed:
    evaluation: Evaluation
    cost: int  # In template steps.
    reads: Reads


class _Bulky(dict[Hashable, int]):
    """The characters that are filed under each key that has many, from the oldest on. Shared by all hooks."""

    def trim(self, memo: Memo) -> None:
        """Only between hooks, so that what a hook pays does not depend on the earlier ones."""
        while sum(self.values()) > _KEPT_CHARACTERS:
            memo.forget(oldest := next(iter(self)))
            del self[oldest]


class _TooCostlyError(Exception):
    pass


class Explorer:
    def __init__(self, execution: Execution) -> None:
        self._execution = execution
        self._record = execution.record
        self.memo: Memo = self._record.lasting(Memo)
        # A hook pays what it would if it were the only one, so a partial lint gives up no more than a full one.
        self._paid: set[_Filed] = set()  # The results that cost this hook nothing more.
        self._bulky = self._record.lasting(_Bulky)
        self._bulky.trim(self.memo)

    def evaluate_cached(self, context: Context, read: Callable[[Evaluator], object], key: Hashable) -> Evaluation:
        """`key` stands for `read`: under the same key and the same variables and files, a result is used again."""
        evaluation = self._remembered(context, read, (key, context.switched_off))
        results = evaluation.results
        if evaluation.is_complete and context.conditions:
            results = [each for each in results if not each.chosen or is_allowed(each.chosen, context)]
        for result in results:
            self._record.problems += result.missing
            if result.unparsed:
                self._record.unseen("a template that does not parse", context.site)
        if evaluation.overflowed:
            self._record.overflowed(context.site)
        if evaluation.is_cut_short:
            self._record.unseen("some of the values that are possible here, as they take too long to try", context.site)
        return evaluation if results is evaluation.results else evaluation._replace(results=results)

    def texts(self, written: object, context: Context) -> list[str]:
        """Each string that `written` may be or, if it is a list, hold."""
        if (value := templated(written, context.scope)) is written:
            return [] if written is None else [str(written)]
        evaluation = self.evaluate_cached(
            context,
            lambda evaluator: list(map(evaluator.text, listed(evaluator.force(value)))),
            ("texts", repr(written)),
        )
        if not evaluation.is_complete:
            self._record.untried_combinations(context.site)
        return list(dict.fromkeys(text for result in evaluation.results for text in result.value))

    def evaluate(
        self, context: Context, read: Callable[[Evaluator], object], steps: int = limits.COSTLY_TASK
    ) -> Evaluation:
        """In as many worlds as `steps` pay for, with nothing remembered or reported."""
        lookups = Lookups(self._execution, context, search_from(context, self._record))
        return self._evaluate(lookups, read, Shared(), min(steps, self._allowances()[-1]))

    def _allowances(self) -> tuple[int, ...]:
        """The steps that a task of this hook has had for its worlds so far. The last is what one has now."""
        spent = self._record.template_steps
        if spent <= limits.CHEAP_TEMPLATES:
            return (limits.COSTLY_TASK,)
        if spent <= limits.COSTLY_TEMPLATES:
            return limits.COSTLY_TASK, limits.CHEAP_TASK
        return limits.COSTLY_TASK, limits.CHEAP_TASK, 0

    def _remembered(self, context: Context, read: Callable[[Evaluator], object], key: Hashable) -> Evaluation:
        search = search_from(context, self._record)
        allowances = self._allowances()
        for steps in allowances:
            prints = self.memo.fingerprints(context.scope, search)
            filed: _Filed | None = self.memo.recall((key, steps), prints)
            if filed and (filed in self._paid or steps == allowances[-1]):
                if filed not in self._paid:
                    self._record.spend_on_templates(filed.cost)
                    self._paid.add(filed)
                self._record.files.rely_on(filed.reads)
                return from_numbers(filed.evaluation, prints)
        return self._worked_out(Lookups(self._execution, context, search), read, key, allowances[-1])

    def _worked_out(
        self, lookups: Lookups, read: Callable[[Evaluator], object], key: Hashable, steps: int
    ) -> Evaluation:
        memo, record = self.memo, self._record
        shared, before, start = Shared(), record.progress, record.template_steps
        with record.files.recording() as file_reads:
            evaluation = self._evaluate(lookups, read, shared, steps)
        if record.progress != before or not all(map(_is_lasting, evaluation.results)):
            return evaluation
        prints = memo.fingerprints(lookups.context.scope, lookups.search)
        if (reads := memo.describe(shared.reads, prints)) is not None:
            filed = _Filed(to_numbers(evaluation, prints), record.template_steps - start, file_reads)
            memo.file((key, steps), reads, filed)
            self._paid.add(filed)
            if (size := _characters(shared)) > _BULKY_CHARACTERS:
                self._bulky[key, steps] = self._bulky.get((key, steps), 0) + size
        return evaluation

    def _evaluate(
        self, lookups: Lookups, read: Callable[[Evaluator], object], shared: Shared, steps: int
    ) -> Evaluation:
        problems = self._record.problems
        overflows: list[bool] = []
        results: list[WorldResult | None] = []
        last_step = self._record.template_steps + steps

        def visit(world: World) -> None:
            if self._record.template_steps > last_step:
                raise _TooCostlyError
            results.append(in_world(world))

        def in_world(world: World) -> WorldResult | None:
            evaluator, start = Evaluator(world, lookups, shared), len(problems)
            open_settings(world, lookups.context.switched_off)
            try:
                value = read(evaluator)
            finally:
                self._record.spend_on_templates(evaluator.steps)
            missing: tuple[Problem, ...] = ()
            if len(problems) > start:
                missing = tuple(problem for problem in problems[start:] if problem.rule == "missing-include")
                problems[start:] = [problem for problem in problems[start:] if problem not in missing]
            if evaluator.impossible:
                return None
            return WorldResult(value, evaluator.guards, world.chosen, world.assumed, evaluator.unparsed, missing)

        is_cut_short = True
        with suppress(_TooCostlyError):
            explore(visit, lambda: overflows.append(True))
            is_cut_short = False
        is_complete = len(results) < limits.COMBINATIONS and not is_cut_short
        names = frozenset(name for _, name in shared.reads)
        return Evaluation(list(filter(None, results)), is_complete, bool(overflows), names, is_cut_short)


def _characters(shared: Shared) -> int:
    """A long file in many worlds takes much memory."""
    values = (rendering.value for each in shared.renderings.values() for rendering in each)
    return sum(len(value) for value in values if isinstance(value, str))


def _is_lasting(result: WorldResult) -> bool:
    """Other loop items than strings may hold templates, which are tied to this scope."""
    items = result.value if isinstance(result.value, list) else ()
    return not result.missing and all(isinstance(item, str) for item in items)


def is_allowed(chosen: Choices, context: Context) -> bool:
    return all(
        any(all(live.get(key, index) == index for key, index in chosen.items()) for live in condition)
        for condition in context.conditions
    )


def to_numbers(evaluation: Evaluation, prints: ValueKeys) -> Evaluation:
    """A fact's alternatives are another object in each play, so the memo knows them by number."""
    return _rekeyed(evaluation, Choice, prints.numbers.__getitem__)


def from_numbers(evaluation: Evaluation, prints: ValueKeys) -> Evaluation:
    return _rekeyed(evaluation, int, prints.sources.__getitem__)


def _rekeyed(evaluation: Evaluation, kind: type, rename: Callable[[Any], Hashable]) -> Evaluation:
    if not any(kind in map(type, result.chosen) for result in evaluation.results):
        return evaluation
    results = []
    for result in evaluation.results:
        chosen = {rename(key) if type(key) is kind else key: index for key, index in result.chosen.items()}
        results.append(result._replace(chosen=chosen))
    return evaluation._replace(results=results)
