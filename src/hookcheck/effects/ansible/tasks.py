"""Runs lists of tasks: blocks, conditions, loops, facts and notifications. What enters other files is left open."""

import ast
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TypeVar

from hookcheck.effects.ansible.actions import perform, prepare
from hookcheck.effects.ansible.context import Context
from hookcheck.effects.ansible.handlers import Handlers
from hookcheck.effects.ansible.lookups import Lookups
from hookcheck.effects.ansible.results import MAY_CHANGE, Ran, registered
from hookcheck.effects.ansible.scope import Layer
from hookcheck.effects.execution import Execution
from hookcheck.effects.jinja.evaluator import Evaluator, templated
from hookcheck.effects.jinja.operators import iterate
from hookcheck.effects.jinja.values import Guards, OneOf, Partial, Sample, Truth, Undefined, Unknown, conjunction
from hookcheck.effects.shell.result import merge
from hookcheck.effects.worlds import World
from hookcheck.model import limits
from hookcheck.model.holes import Hole
from hookcheck.syntax.data import Map, ParseError, listed, span_of
from hookcheck.syntax.tasks import FREE_FORM, Action, action_of, is_block

T = TypeVar("T")


class Tasks(ABC):
    def __init__(self, execution: Execution) -> None:
        self.execution = execution
        self.record = execution.record
        self.handlers = Handlers()
        self.facts: Layer = {}
        self.standing: Guards = ()  # What must hold for the play not to have ended by now.

    @abstractmethod
    def include(self, action: Action, task: Map, context: Context) -> bool:
        """Runs an action that enters other files. False if it is not one."""

    def run(self, tasks: object, context: Context) -> None:
        for task in listed(tasks):
            if isinstance(task, Map):
                self.task(task, context)
            elif task is not None:
                site = context.site._replace(span=span_of(task, span_of(tasks, context.site.span)))
                self.record.problem("syntax-error", "a task must be a mapping, so Ansible refuses this list", site)

    def task(self, task: Map, outer: Context) -> None:
        self.record.spend()
        context = self.current(outer).inheriting(task)
        try:
            if is_block(task):
                self._block(task, context)
            elif action := action_of(task):
                self._action(action, task, context)
            else:
                self.record.unseen("a task that names no module", context.site)
        except ParseError as error:
            self.record.unparsed(error, context.site)
        except limits.LimitError as error:
            self.record.past_limit(error, context.site)

    def current(self, context: Context) -> Context:
        if context.scope.facts is self.facts:
            return context
        return context._replace(scope=replace(context.scope, facts=self.facts))

    def flush(self) -> None:
        for handler, notifier in self.handlers.due():
            self.task(handler.task, handler.context._replace(site=notifier._replace(tolerated=False)))

    def explore(self, context: Context, read: Callable[[Evaluator], T]) -> list[tuple[T, Guards]]:
        """What `read` gives in each world where the enclosing conditions hold, with the guards that lead there."""
        lookups = Lookups(self.execution, context)

        def in_world(world: World) -> tuple[T, Guards] | None:
            evaluator = Evaluator(world, lookups)
            if any(evaluator.condition(written, scope) is False for written, scope in context.conditions):
                return None
            result = read(evaluator)
            if evaluator.unparsed:
                self.record.unseen("a template that does not parse", context.site)
            return None if evaluator.impossible else (result, evaluator.guards)

        return [result for result in self.record.explore(in_world, context.site) if result]

    def texts(self, written: object, context: Context) -> list[str]:
        """Each string that `written` may be or, if it is a list, hold."""
        if (value := templated(written, context.scope)) is written:
            return [] if written is None else [str(written)]
        worlds = self.explore(context, lambda evaluator: list(map(evaluator.text, listed(evaluator.force(value)))))
        return list(dict.fromkeys(text for texts, _ in worlds for text in texts))

    def admitted(self, conditions: object, context: Context) -> Context | None:
        """The context under a `when`. None if that is certainly false."""
        if conditions is None:
            return context
        worlds = self._verdicts(conditions, context)
        live = [(*guards, *getattr(verdict, "if_true", ())) for verdict, guards in worlds if verdict is not False]
        if not live:
            return None
        guards = tuple(guard for found in live for guard in found) if all(live) else ()
        site = context.site.under(guards, all(verdict is True for verdict, _ in worlds))
        if len(live) == len(worlds) and context.conditions:
            return context._replace(site=site)
        repeated = [(written, context.scope) for written in listed(conditions)]
        return context._replace(site=site, conditions=(*context.conditions, *repeated))

    def set_facts(self, values: Layer, context: Context) -> None:
        facts = dict(self.facts)
        for name, value in values.items():
            if not context.site.certain:
                before = context.scope.find(name) or (Undefined(str(name), optional=True),)
                value = OneOf(((value, context.site.guards), (before[0], ())))
            facts[name] = value
        self.facts = facts

    def _verdicts(self, conditions: object, context: Context) -> list[tuple[Truth, Guards]]:
        def verdict(evaluator: Evaluator) -> Truth:
            holds: Truth = True
            for written in listed(conditions):
                holds = holds is not False and conjunction(holds, evaluator.condition(written, context.scope))
            return holds

        return self.explore(context, verdict)

    def _block(self, block: Map, outer: Context) -> None:
        if context := self.admitted(block.get("when"), outer):
            site = context.site
            self.run(
                block.get("block"),
                context._replace(site=site._replace(tolerated=True)) if block.get("rescue") else context,
            )
            self.run(block.get("rescue"), context._replace(site=site.under(MAY_CHANGE.if_true)))
            self.run(block.get("always"), context)

    def _action(self, action: Action, task: Map, outer: Context) -> None:
        name = str(task.get("register") or "result")
        is_loop = any(key == "loop" or str(key).startswith("with_") for key in task)
        results = []
        for item, pending in self._items(task, outer) if is_loop else [({}, outer)]:
            self.record.spend()
            if context := self.admitted(task.get("when"), self.current(pending)):
                self.record.reached.add(task.span)
                ran = self._once(action, task, context)
                result = registered(name, ran, context.site.certain)
                result.update(item)
                results.append(result)
                self._notify(task, ran, context._replace(scope=context.scope.binding({name: result})))
        if "register" in task:
            self.facts = {**self.facts, name: _gathered(name, results, is_loop)}

    def _once(self, action: Action, task: Map, context: Context) -> Ran:
        if action.module == "set_fact":
            self.set_facts({key: templated(value, context.scope) for key, value in action.args.items()}, context)
        elif action.module in ("meta", "fail"):
            self._steer(str(action.args.get(FREE_FORM, "end_host")), task, context)
        elif not self.include(action, task, context):
            return self._module(action, context)
        return Ran(changed=False)

    def _module(self, action: Action, context: Context) -> Ran:
        worlds = self.explore(context, lambda evaluator: prepare(action, context, evaluator, self.record))
        if context.check_mode or not worlds:
            return Ran()
        calls = [world for index, world in enumerate(worlds) if world not in worlds[:index]]
        site = context.site.under(self.standing, certain=len(calls) == 1)
        runs = [perform(call, action.module, site.under(guards, True), self.execution) for call, guards in calls]
        return replace(runs[0], result=merge([run.result for run in runs if run.result]))

    def _steer(self, order: str, task: Map, context: Context) -> None:
        if order == "flush_handlers":
            self.flush()
        elif order.startswith("end_"):
            for verdict, _ in self._verdicts(task.get("when"), context._replace(conditions=())):
                self.standing += getattr(verdict, "if_false", ())

    def _notify(self, task: Map, ran: Ran, context: Context) -> None:
        if not context.notify:
            return
        changed = ran.changed
        if "changed_when" in task:
            verdicts = {verdict for verdict, _ in self._verdicts(task["changed_when"], context)}
            changed = verdicts.pop() if verdicts in ({True}, {False}) else MAY_CHANGE
        if changed is not False:
            site = context.site if changed is True else context.site.under(MAY_CHANGE.if_true)
            for name in (name for written in context.notify for name in self.texts(written, context)):
                self.handlers.notify(name, site.through("notified here"))

    def _items(self, task: Map, context: Context) -> Iterator[tuple[Layer, Context]]:
        key = next(key for key in task if key == "loop" or str(key).startswith("with_"))
        control = task["loop_control"] if isinstance(task.get("loop_control"), dict) else {}

        def read(evaluator: Evaluator) -> object:
            given = evaluator.force(templated(task[key], context.scope))
            if key == "loop" or isinstance(given, Undefined):
                return _as_literal(given)
            terms = Sample([given]) if isinstance(given, Unknown) else given if isinstance(given, list) else [given]
            return evaluator.lookup(evaluator, context.scope, key.removeprefix("with_").rpartition(".")[2], terms)

        lists = [items for items, _ in self.explore(context, lambda each: iterate(each, lambda: read(each)))]
        distinct = {
            item if isinstance(item, str) else id(getattr(item, "raw", item)): item for items in lists for item in items
        }
        if len(distinct) > limits.LOOP_ITEMS:
            self.record.unseen(f"the items beyond the first {limits.LOOP_ITEMS} of this loop", context.site)
        site = context.site.under((), len(lists) == 1 and not isinstance(lists[0], Sample))
        for item in list(distinct.values())[: limits.LOOP_ITEMS]:
            binding = {str(control.get("loop_var", "item")): item}
            yield binding, context._replace(site=site, scope=context.scope.binding(binding))


def _gathered(name: str, results: list[Partial], is_loop: bool) -> object:
    rest = Unknown(Hole.PROBED.named(name))
    if not results:
        return Partial({"changed": False, "failed": False, "skipped": True, "results": []}, rest)
    if not is_loop:
        return results[0]
    changed = any(result["changed"] is True for result in results) or MAY_CHANGE
    return Partial({"changed": changed, "results": Sample(results)}, rest)


def _as_literal(value: object) -> object:
    """Ansible reads a rendered `[...]` back as a list."""
    if isinstance(value, str) and value.lstrip().startswith("["):
        try:
            return ast.literal_eval(value.strip())
        except (ValueError, SyntaxError, TypeError, MemoryError):
            pass
    return value
