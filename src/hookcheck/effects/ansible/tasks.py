"""Runs lists of tasks: blocks, conditions, loops, facts and notifications. What enters other files is left open."""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from dataclasses import replace

from hookcheck.effects.ansible.actions import perform, prepare
from hookcheck.effects.ansible.context import Context
from hookcheck.effects.ansible.explorer import Explorer, Survey
from hookcheck.effects.ansible.handlers import Handlers
from hookcheck.effects.ansible.kubernetes import Namespaces, check_name, expects_no_change, is_kubernetes_module
from hookcheck.effects.ansible.loops import loop_keyword, passes
from hookcheck.effects.ansible.results import MAY_CHANGE, Ran, registered
from hookcheck.effects.ansible.scope import Layer
from hookcheck.effects.execution import Execution
from hookcheck.effects.jinja.evaluator import Evaluator, templated
from hookcheck.effects.jinja.values import Guards, OneOf, Partial, Sample, Truth, Undefined, Unknown, conjunction
from hookcheck.effects.shell.result import merge
from hookcheck.model import limits
from hookcheck.model.holes import Hole
from hookcheck.syntax.data import Map, ParseError, listed, span_of
from hookcheck.syntax.tasks import FREE_FORM, Action, action_of, is_block


class Tasks(ABC):
    def __init__(self, execution: Execution) -> None:
        self.execution = execution
        self.record = execution.record
        self.explorer = Explorer(execution)
        self.handlers = Handlers()
        self.namespaces = Namespaces(self.record.effects)
        self.facts: Layer = {}
        self.standing: Guards = ()  # What must hold for the play not to have ended by now.

    @abstractmethod
    def include(self, action: Action, task: Map, context: Context) -> bool:
        """Runs an action that enters other files. False if it is not one."""

    def run(self, tasks: object, context: Context) -> None:
        displaced: dict[object, tuple[object, Guards]] = {}
        for index, task in enumerate(entries := listed(tasks)):
            if isinstance(task, Map):
                before = self.facts
                is_inert = expects_no_change(entries, index)
                self.task(task, context._replace(site=context.site.under(MAY_CHANGE.if_true)) if is_inert else context)
                if self.facts is not before and not context.site.certain and _always_sets_facts(task):
                    self._affirm(before, displaced)
            elif task is not None:
                site = context.site._replace(span=span_of(task, span_of(tasks, context.site.span)))
                self.record.problem("syntax-error", "a task must be a mapping, so Ansible refuses this list", site)
        if displaced:
            guards = context.site.guards
            merged = {name: OneOf(((self.facts[name], guards), earlier)) for name, earlier in displaced.items()}
            self.facts = {**self.facts, **merged}

    def task(self, task: Map, outer: Context) -> None:
        self.record.spend()
        context = self.current(outer).inheriting(task)
        try:
            if is_block(task):
                self._block(task, context)
            elif action := action_of(task):
                check_name(action, context, self.record)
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

    def texts(self, written: object, context: Context) -> list[str]:
        """Each string that `written` may be or, if it is a list, hold."""
        if (value := templated(written, context.scope)) is written:
            return [] if written is None else [str(written)]
        survey = self.explorer.survey(
            context,
            lambda evaluator: list(map(evaluator.text, listed(evaluator.force(value)))),
            ("texts", repr(written)),
        )
        return list(dict.fromkeys(text for reading in survey.readings for text in reading.value))

    def admitted(self, conditions: object, context: Context) -> Context | None:
        """The context under a `when`. None if that is certainly false."""
        if conditions is None:
            return context
        survey = self._verdicts(conditions, context)
        live = [reading for reading in survey.readings if reading.value is not False]
        if not live:
            # It may still hold in a combination that was not tried.
            return None if survey.is_complete else context._replace(site=context.site.under(()))
        found = [(*reading.guards, *getattr(reading.value, "if_true", ())) for reading in live]
        guards = tuple(guard for each in found for guard in each) if all(found) else ()
        site = context.site.under(guards, all(reading.value is True for reading in survey.readings))
        if survey.is_complete and len(live) < len(survey.readings):
            worlds = tuple(reading.assumed | reading.chosen for reading in live)
        else:
            worlds = (live[0].assumed,)
        return context._replace(site=site, conditions=(*context.conditions, worlds))

    def set_facts(self, values: Layer, context: Context) -> None:
        facts = dict(self.facts)
        for name, value in values.items():
            if not context.site.certain:
                before = context.scope.find(name) or (Undefined(str(name), optional=True),)
                value = OneOf(((value, context.site.guards), (before[0], ())))
            facts[name] = value
        self.facts = facts

    def _affirm(self, before: Layer, displaced: dict[object, tuple[object, Guards]]) -> None:
        """The rest of a list only runs if this task did, so the earlier values are set aside until the list ends."""
        facts = dict(self.facts)
        for name, value in self.facts.items():
            if isinstance(value, OneOf) and value is not before.get(name):
                facts[name] = value.options[0][0]
                displaced.setdefault(name, value.options[1])
        self.facts = facts

    def _verdicts(self, conditions: object, context: Context) -> Survey:
        def verdict(evaluator: Evaluator) -> Truth:
            holds: Truth = True
            for written in listed(conditions):
                holds = holds is not False and conjunction(holds, evaluator.condition(written, context.scope))
            return holds

        return self.explorer.survey(context, verdict, ("when", repr(conditions)))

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
        loop = loop_keyword(task)
        results = []
        for item, pending in passes(task, loop, outer, self.explorer, self.record) if loop else [({}, outer)]:
            self.record.spend()
            if context := self.admitted(task.get("when"), self.current(pending)):
                self.record.reached.add(task.span)
                ran = self._once(action, task, context)
                if "register" not in task and not context.notify:
                    continue
                result = registered(name, ran, context.site.certain)
                result.update(item)
                results.append(result)
                self._notify(task, ran, context._replace(scope=context.scope.binding({name: result})))
        if "register" in task:
            self.facts = {**self.facts, name: _gathered(name, results, loop is not None)}

    def _once(self, action: Action, task: Map, context: Context) -> Ran:
        if action.module == "set_fact":
            self.set_facts({key: templated(value, context.scope) for key, value in action.args.items()}, context)
        elif action.module in ("meta", "fail"):
            self._steer(str(action.args.get(FREE_FORM, "end_host")), task, context)
        elif not self.include(action, task, context):
            return self._module(action, task, context)
        return Ran(changed=False)

    def _module(self, action: Action, task: Map, context: Context) -> Ran:
        inherited = (*context.environment, *context.module_defaults.values())
        key: tuple[Hashable, ...] = (task.span, context.is_local, *map(id, inherited))
        if is_kubernetes_module(action):
            self.record.uses_kubernetes = True
            key += (context.role, context.playbook_directory)  # Either may hold a module of the same name.
        survey = self.explorer.survey(context, lambda evaluator: prepare(action, context, evaluator, self.record), key)
        worlds = [(reading.value, reading.guards) for reading in survey.readings]
        if context.check_mode or not worlds:
            return Ran()
        calls = [world for index, world in enumerate(worlds) if world not in worlds[:index]]
        site = context.site.under(self.standing, certain=len(calls) == 1)
        runs = []
        for call, guards in calls:
            start = len(self.record.effects)
            runs.append(perform(call, action.module, site.under(guards, True), self.execution))
            if call.review:
                self.namespaces.note(call.review.footprint, start, certain=context.site.certain)
        return replace(runs[0], result=merge([run.result for run in runs if run.result]))

    def _steer(self, order: str, task: Map, context: Context) -> None:
        if order == "flush_handlers":
            self.flush()
        elif order.startswith("end_"):
            for reading in self._verdicts(task.get("when"), context._replace(conditions=())).readings:
                self.standing += getattr(reading.value, "if_false", ())

    def _notify(self, task: Map, ran: Ran, context: Context) -> None:
        if not context.notify:
            return
        changed = ran.changed
        if "changed_when" in task:
            verdicts = {reading.value for reading in self._verdicts(task["changed_when"], context).readings}
            changed = verdicts.pop() if verdicts in ({True}, {False}) else MAY_CHANGE
        if changed is not False:
            site = context.site if changed is True else context.site.under(MAY_CHANGE.if_true)
            for name in (name for written in context.notify for name in self.texts(written, context)):
                self.handlers.notify(name, site.through("notified here"))


def _always_sets_facts(task: Map) -> bool:
    action = action_of(task)
    return action is not None and action.module == "set_fact" and "when" not in task and not loop_keyword(task)


def _gathered(name: str, results: list[Partial], is_loop: bool) -> object:
    rest = Unknown(Hole.PROBED.named(name))
    if not results:
        return Partial({"changed": False, "failed": False, "skipped": True, "results": []}, rest)
    if not is_loop:
        return results[0]
    changed = any(result["changed"] is True for result in results) or MAY_CHANGE
    return Partial({"changed": changed, "results": Sample(results)}, rest)
