"""Runs lists of tasks as Ansible's executor does: blocks, conditions, loops and results."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from hookcheck.effects.ansible.blocks import run_block
from hookcheck.effects.ansible.conditions import ALWAYS, PERHAPS, InheritedWhen, admit, verdicts
from hookcheck.effects.ansible.context import Context
from hookcheck.effects.ansible.explorer import Explorer
from hookcheck.effects.ansible.flow import Flow, Notice
from hookcheck.effects.ansible.handlers import Handlers, foremost
from hookcheck.effects.ansible.kubernetes import check_name, expects_no_change
from hookcheck.effects.ansible.layers import Layer, either
from hookcheck.effects.ansible.loops import Iteration, loop_keyword, loop_variables, passes
from hookcheck.effects.ansible.results import MAY_CHANGE, Ran, gathered, registered, skipped
from hookcheck.effects.execution import Execution
from hookcheck.effects.jinja.values import Partial, Truth, unknown
from hookcheck.effects.resolver import Include, include_of
from hookcheck.model import limits
from hookcheck.syntax.data import Map, ParseError, listed, span_of
from hookcheck.syntax.tasks import Action, action_of, is_block

_HANDLER_RUNS = 2  # In one flush. Handlers may notify one another in a circle.
_UNREAD = Partial({"skipped": False}, None)  # The result of a task that has run, if nothing else is asked of it.
_CARRY_STATE = frozenset({"set_fact", "include_vars"})
_CANNOT_FAIL = frozenset({"set_fact", "debug", "meta"})  # Unless a template does.


class _Actions:
    """What each task names. Shared by all hooks."""

    def __init__(self) -> None:
        # By the id of the task, which is kept so that the id stays its own.
        self._known: dict[int, tuple[Map, Action | None, Include | None]] = {}

    def of(self, task: Map) -> tuple[Action | None, Include | None]:
        if id(task) not in self._known:
            action = action_of(task)
            self._known[id(task)] = (task, action, include_of(action) if action else None)
        return self._known[id(task)][1:]


class Tasks(ABC):
    def __init__(self, execution: Execution) -> None:
        self.execution = execution
        self.record = execution.record
        self.explorer = Explorer(execution)
        self.flow = Flow()
        self.handlers = Handlers()
        self.certain_runs = 0  # How many tasks have certainly run.
        self.action_of = self.record.lasting(_Actions).of
        self._results: list[tuple[int, str, object]] = []  # What was registered, and within how many dynamic includes.

    @abstractmethod
    def current(self, context: Context) -> Context:
        """`context` with the variables that tasks have set since it was made."""

    @abstractmethod
    def include(self, include: Include, task: Map, outer: Context, items: Layer) -> None:
        """`items` are the variables of the include's own loop."""

    @abstractmethod
    def perform(self, action: Action, task: Map, context: Context) -> Ran:
        """Any other action."""

    @abstractmethod
    def settle(self, context: Context) -> None:
        """Called between steps."""

    def run(self, tasks: object, context: Context) -> None:
        for index, task in enumerate(entries := listed(tasks)):
            if self.flow.state.has_ended:
                return
            context = self.current(context)
            if isinstance(task, Map):
                is_inert = expects_no_change(entries, index)
                self.task(task, context._replace(site=context.site.under(MAY_CHANGE.if_true)) if is_inert else context)
            elif task is not None and not context.is_dormant:
                site = context.site._replace(span=span_of(task, span_of(tasks, context.site.span)))
                self.record.problem("syntax-error", "a task must be a mapping, so Ansible refuses this list", site)

    def task(self, task: Map, outer: Context) -> None:
        action, include = self.action_of(task)
        is_static = include is not None and include.is_static and not loop_keyword(task)
        context = self.current(outer).inheriting(task, is_dynamic_include=include is not None and not is_static)
        try:
            if is_block(task):
                self.for_each_task(task, context, lambda inside: run_block(task, inside, self.flow, self.run))
            elif include and is_static:
                self.for_each_task(task, context, lambda inside: self._import(include, task, inside))
            elif context.has_role_run:
                return
            elif action and not include and self._is_out_of_focus(action, task, context):
                self._pass_over(action, task)
            elif action:
                self._action(action, include, task, context)
            elif not context.is_dormant:
                self.record.unseen("a task that names no module", context.site)
        except ParseError as error:
            self.record.unparsed(error, context.site)
        except limits.LimitError as error:
            self.record.past_limit(error, context.site)

    def for_each_task(self, keywords: Layer, context: Context, body: Callable[[Context], object]) -> None:
        """Runs a block, an import or a role, whose `when` and `tags` pass to each of the tasks in it."""
        self.record.spend()
        conditions, entry = keywords.get("when"), ALWAYS
        if conditions is not None and context.is_dormant:
            inherited = InheritedWhen(conditions, context.scope, None, is_applied=False)
            context = context._replace(inherited_when=(*context.inherited_when, inherited))
        elif conditions is not None:
            entry = admit(conditions, context, self.explorer)
            inherited = InheritedWhen(conditions, context.scope, entry, is_applied=entry.holds is not False)
            context = context._replace(is_dormant=True) if entry.holds is False else entry.applied_to(context)
            context = context._replace(inherited_when=(*context.inherited_when, inherited))
        if entry.holds is not None:
            body(context)
            return
        start = len(self._results)
        with self.flow.maybe(context.site.guards) as otherwise:
            body(PERHAPS.applied_to(context))
            # A task that is skipped still registers a result, which these stand for.
            depth = context.dynamic_depth
            otherwise |= {name: result for within, name, result in self._results[start:] if within == depth}

    def flush(self) -> None:
        """Runs the notified handlers in the order in which they are defined, with those that they notify."""
        waiting: dict[int, list[Notice]] = {}
        runs: Counter[int] = Counter()
        position = -1
        while not self.flow.state.has_ended:
            for notice in self.flow.take_notices():
                for reached in self.handlers.reached_by(notice):
                    if runs[reached] < _HANDLER_RUNS:
                        waiting.setdefault(reached, []).append(notice)
            if not waiting:
                return
            position = min((each for each in waiting if each > position), default=min(waiting))
            runs[position] += 1
            self._handle(position, waiting.pop(position))

    @contextmanager
    def _aside(self, settings: tuple[str, ...]) -> Iterator[None]:
        with self.record.aside(settings), self.flow.aside(settings[-1]):
            yield

    def _handle(self, position: int, notices: list[Notice]) -> None:
        handler = self.handlers.defined[position]
        notices = [notice for notice in notices if not notice.switched_off] or notices
        settings = tuple(dict.fromkeys((*handler.context.switched_off, *notices[0].switched_off)))
        site = foremost([notice.site for notice in notices])._replace(tolerated=False)
        with ExitStack() as branch:
            if settings:
                branch.enter_context(self._aside(settings))
            if not (handler.hides_namesakes and any(notice.site.certain for notice in notices)):
                branch.enter_context(self.flow.maybe(site.guards))
            # Whether a handler sees the parameters of the include that loaded it depends on how often that ran.
            parameters = tuple(either([layer, {}]) for layer in handler.context.scope.parameters)
            scope = replace(handler.context.scope, parameters=parameters)
            self.task(handler.task, handler.context._replace(site=site, scope=scope, switched_off=settings))

    def _is_out_of_focus(self, action: Action, task: Map, context: Context) -> bool:
        focus = self.record.focus
        if focus is None or focus.concerns(action, task, context.roles, notifies=bool(context.notify)):
            return False
        return not focus.wrote_script(self.record.written)

    def _pass_over(self, action: Action, task: Map) -> None:
        if "register" in task:
            self.flow.assign({str(task["register"]): unknown(str(task["register"]))})
        if _may_fail(action, task):
            self.flow.may_fail()

    def _import(self, include: Include, task: Map, context: Context) -> None:
        if not context.is_dormant:
            self.record.reached.add(task.span)
        self.include(include, task, context, {})

    def _admitted(self, conditions: object, context: Context) -> tuple[Context, bool] | None:
        """The context in which a task runs, and whether it must, given the branch. None if nothing can make it run."""
        is_certain = True
        if ended_by := self.flow.state.ended_by:
            context = context._replace(switched_off=tuple(dict.fromkeys((*context.switched_off, *ended_by))))
        for inherited in (*context.inherited_when, None):
            if inherited:
                admission = inherited.retest(context, self.explorer)
            else:
                admission = admit(conditions, context, self.explorer)
            if admission.holds is False and not admission.settings:
                return None
            if admission is not ALWAYS:
                context, is_certain = admission.applied_to(context), is_certain and admission.holds is not None
        return context._replace(is_dormant=False) if context.is_dormant else context, is_certain

    def _action(self, action: Action, include: Include | None, task: Map, outer: Context) -> None:
        name, keyword = str(task.get("register") or "result"), loop_keyword(task)
        if not outer.is_dormant:
            self.record.spend()
            check_name(action, outer, self.record)
        each_pass: list[Iteration] | Iterator[Iteration] = [Iteration({}, outer)]
        if keyword:
            counts = include is not None or action.module in _CARRY_STATE
            is_skipped = self._is_skipped_whole(task, outer)
            each_pass = [] if is_skipped else passes(task, keyword, outer, self.explorer, self.record, counts=counts)
        results: list[Partial] = []
        would_be, settings, start = [], outer.switched_off, self.flow.mark()
        for variables, pending, is_certain in each_pass:
            if results and action.module == "set_fact":
                pending = self._with_facts_since(start, pending)
            result, switched_off = self._pass(action, include, task, pending, variables, is_certain=is_certain)
            is_off = switched_off != outer.switched_off
            results.append(_with_item(skipped(name), variables) if is_off else result)
            would_be.append(result)
            settings = switched_off if is_off else settings
        if "register" in task:
            with ExitStack() as branch:
                if outer.is_on_request:
                    branch.enter_context(self.flow.maybe(()))
                self._register(name, gathered(name, results) if keyword else results[0], outer)
            if settings != outer.switched_off:
                with self.flow.aside(settings[-1]):
                    self.flow.assign({name: gathered(name, would_be) if keyword else would_be[0]})
        if any(result["skipped"] is not True for result in results) and _may_fail(action, task):
            self.flow.may_fail()

    def _with_facts_since(self, start: int, context: Context) -> Context:
        """Within a loop, the facts of its earlier passes beat even parameters."""
        scope, facts = context.scope, self.flow.state.facts
        hidden = {name for layer in (*scope.parameters, *scope.role_parameters) for name in layer}
        carried = {name: facts[name] for name in self.flow.assigned_since(start) if name in hidden and name in facts}
        return context._replace(scope=scope.with_items(either([carried, {}]))) if carried else context

    def _is_skipped_whole(self, task: Map, context: Context) -> bool:
        if self._admitted(None, context):
            return False
        reads = (each.admission.reads for each in context.inherited_when if each.admission)
        return all(names.isdisjoint(loop_variables(task)) for names in reads)

    def _register(self, name: str, result: object, context: Context) -> None:
        self.flow.assign({name: result})
        if not context.is_on_request:
            self._results.append((context.dynamic_depth, name, result))

    def _pass(
        self, action: Action, include: Include | None, task: Map, pending: Context, items: Layer, *, is_certain: bool
    ) -> tuple[Partial, tuple[str, ...]]:
        """One run of a task: its result, and the settings that switch it off."""
        name = str(task.get("register") or "result")
        if not (admitted := self._admitted(task.get("when"), self.current(pending))):
            return _with_item(skipped(name), items), pending.switched_off
        context, must_run = admitted
        self.record.spend()
        with ExitStack() as branch:
            if context.switched_off != pending.switched_off:
                branch.enter_context(self._aside(context.switched_off))
            if not (is_certain and must_run) or context.is_on_request:
                context = PERHAPS.applied_to(context)
                branch.enter_context(self.flow.maybe(context.site.guards))
            self.record.reached.add(task.span)
            if (include or action.module in _CARRY_STATE) and _may_fail(action, task):
                self.flow.may_fail()
            self.certain_runs += context.site.certain and not context.switched_off and action.module != "meta"
            ran = Ran(changed=False)
            if include:
                self.include(include, task, context._replace(dynamic_depth=context.dynamic_depth + 1), items)
            else:
                ran = self.perform(action, task, context)
            is_read = "register" in task or context.notify
            result = _with_item(registered(name, ran, context.site.certain), items) if is_read else _UNREAD
            if "changed_when" in task and is_read:
                ran = ran._replace(changed=self._changed(task, context, {name: result}))
                result = _with_item(registered(name, ran, context.site.certain), items)
            if context.notify and not include:
                self._notify(ran.changed, context._replace(scope=context.scope.with_items({name: result})))
        self.settle(pending)
        return result, context.switched_off

    def _changed(self, task: Map, context: Context, result: Layer) -> Truth:
        inside = context._replace(scope=context.scope.with_items(result))
        evaluation = verdicts(task["changed_when"], inside, self.explorer)
        found = {each.value for each in evaluation.results}
        return found.pop() if evaluation.is_complete and found in ({True}, {False}) else MAY_CHANGE

    def _notify(self, changed: Truth, context: Context) -> None:
        if changed is False:
            return
        site = context.site if changed is True else context.site.under(MAY_CHANGE.if_true)
        site = site.through("notified here", notifies=True)
        for written in context.notify:
            names = self.explorer.texts(written, context)
            for name in names:
                notifier = site.under((), certain=len(names) == 1)
                self.flow.notify(Notice(name, notifier, len(self.handlers.defined), context.switched_off))


def _with_item(result: Partial, items: Layer) -> Partial:
    result.update(items)
    return result


def _may_fail(action: Action, task: Map) -> bool:
    if task.get("ignore_errors") is True:
        return False
    return action.module not in _CANNOT_FAIL or "failed_when" in task or "{{" in str(action.args)
