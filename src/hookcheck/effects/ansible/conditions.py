"""Whether a `when` lets a task run."""

from dataclasses import dataclass
from typing import NamedTuple

from hookcheck.effects.ansible.context import Context
from hookcheck.effects.ansible.deferred import ABSENT, EVERY_SETTING, Mark
from hookcheck.effects.ansible.explorer import Evaluation, Explorer
from hookcheck.effects.ansible.scope import Scope
from hookcheck.effects.jinja.evaluator import Evaluator
from hookcheck.effects.jinja.values import Guards, Truth, conjunction
from hookcheck.effects.worlds import Choices
from hookcheck.syntax.data import listed


class Admission(NamedTuple):
    holds: bool | None  # None: it may.
    guards: Guards = ()
    worlds: tuple[Choices, ...] = ()  # The choices under which it holds.
    reads: frozenset[str] = frozenset()
    # If it is false: the settings that alone make it so. If it is true: those that it read.
    settings: tuple[str, ...] = ()

    def applied_to(self, context: Context) -> Context:
        if self.holds is False:
            return context._replace(switched_off=tuple(dict.fromkeys((*context.switched_off, *self.settings))))
        return context._replace(
            site=context.site.under(self.guards, bool(self.holds)),
            conditions=(*context.conditions, self.worlds) if any(self.worlds) else context.conditions,
            admitted_by=(*context.admitted_by, *self.settings) if self.holds else context.admitted_by,
        )


ALWAYS, PERHAPS = Admission(True), Admission(None)


def verdicts(conditions: object, context: Context, explorer: Explorer) -> Evaluation:
    def verdict(evaluator: Evaluator) -> Truth:
        holds: Truth = True
        for written in listed(conditions):
            holds = holds is not False and conjunction(holds, evaluator.condition(written, context.scope))
        return holds

    return explorer.evaluate_cached(context, verdict, ("when", repr(conditions)))


def admit(conditions: object, context: Context, explorer: Explorer) -> Admission:
    if conditions is None:
        return ALWAYS
    evaluation = verdicts(conditions, context, explorer)
    live = [result for result in evaluation.results if result.value is not False]
    if not live:
        # It may hold in a combination that was not tried, or with a value that the deployer gives.
        if not evaluation.is_complete or any(ABSENT in result.chosen for result in evaluation.results):
            return Admission(None, reads=evaluation.names)
        return Admission(False, reads=evaluation.names, settings=_switches(conditions, evaluation, context, explorer))
    found = [(*result.guards, *getattr(result.value, "if_true", ())) for result in live]
    guards = tuple(guard for each in found for guard in each) if all(found) else ()
    if evaluation.is_complete and len(live) < len(evaluation.results):
        worlds = tuple(result.assumed | result.chosen for result in live)
    else:
        worlds = (live[0].assumed,)
    is_certain = evaluation.is_complete and all(result.value is True for result in evaluation.results)
    return Admission(is_certain or None, guards, worlds, evaluation.names, _settings_read(evaluation))


def _switches(conditions: object, evaluation: Evaluation, context: Context, explorer: Explorer) -> tuple[str, ...]:
    """The settings that would have to change for false `conditions` to hold. Empty if that would not do it."""

    def with_open(*names: str) -> Evaluation:
        return verdicts(conditions, context._replace(switched_off=(*context.switched_off, *names)), explorer)

    def may_hold(opened: Evaluation) -> bool:
        return any(result.value is not False for result in opened.results)

    if not _settings_read(evaluation) or not may_hold(all_open := with_open(EVERY_SETTING)):
        return ()
    names = _settings_read(all_open)
    return tuple(name for name in names if len(names) > 1 and may_hold(with_open(name))) or names


def _settings_read(evaluation: Evaluation) -> tuple[str, ...]:
    marks = (key for result in evaluation.results for key in result.chosen if isinstance(key, Mark))
    return tuple(dict.fromkeys(mark.name for mark in marks if mark.kind == "setting"))


@dataclass(slots=True, eq=False)
class InheritedWhen:
    """The `when` of a block, an import or a role. Ansible tests it anew for each task, with that task's variables."""

    conditions: object
    scope: Scope  # That of the last test.
    admission: Admission | None  # None until it is first needed.
    is_applied: bool  # The last test is the one on entry, and the tasks inside already run under it.

    def retest(self, context: Context, explorer: Explorer) -> Admission:
        """What it adds to what the context already holds."""
        scope, last = context.scope, self.admission
        if last is None or (
            scope is not self.scope and any(scope.origins(name) != self.scope.origins(name) for name in last.reads)
        ):
            self.admission, self.is_applied = admit(self.conditions, context, explorer), False
        self.scope = scope
        return ALWAYS if self.is_applied or self.admission is None else self.admission
