"""Whether a `when` lets a task run."""

from dataclasses import dataclass
from typing import NamedTuple

from hookcheck.effects.ansible.context import Context
from hookcheck.effects.ansible.deferred import ABSENT, EVERY_SETTING, Mark
from hookcheck.effects.ansible.explorer import Explorer, Survey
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


def verdicts(conditions: object, context: Context, explorer: Explorer) -> Survey:
    def verdict(evaluator: Evaluator) -> Truth:
        holds: Truth = True
        for written in listed(conditions):
            holds = holds is not False and conjunction(holds, evaluator.condition(written, context.scope))
        return holds

    return explorer.survey(context, verdict, ("when", repr(conditions)))


def admit(conditions: object, context: Context, explorer: Explorer) -> Admission:
    if conditions is None:
        return ALWAYS
    survey = verdicts(conditions, context, explorer)
    live = [reading for reading in survey.readings if reading.value is not False]
    if not live:
        # It may hold in a combination that was not tried, or with a value that the deployer gives.
        if not survey.is_complete or any(ABSENT in reading.chosen for reading in survey.readings):
            return Admission(None, reads=survey.names)
        return Admission(False, reads=survey.names, settings=_switches(conditions, survey, context, explorer))
    found = [(*reading.guards, *getattr(reading.value, "if_true", ())) for reading in live]
    guards = tuple(guard for each in found for guard in each) if all(found) else ()
    if survey.is_complete and len(live) < len(survey.readings):
        worlds = tuple(reading.assumed | reading.chosen for reading in live)
    else:
        worlds = (live[0].assumed,)
    is_certain = survey.is_complete and all(reading.value is True for reading in survey.readings)
    return Admission(is_certain or None, guards, worlds, survey.names, _settings_read(survey))


def _switches(conditions: object, survey: Survey, context: Context, explorer: Explorer) -> tuple[str, ...]:
    """The settings that would have to change for false `conditions` to hold. Empty if that would not do it."""

    def with_open(*names: str) -> Survey:
        return verdicts(conditions, context._replace(switched_off=(*context.switched_off, *names)), explorer)

    def may_hold(opened: Survey) -> bool:
        return any(reading.value is not False for reading in opened.readings)

    if not _settings_read(survey) or not may_hold(all_open := with_open(EVERY_SETTING)):
        return ()
    names = _settings_read(all_open)
    return tuple(name for name in names if len(names) > 1 and may_hold(with_open(name))) or names


def _settings_read(survey: Survey) -> tuple[str, ...]:
    marks = (key for reading in survey.readings for key in reading.chosen if isinstance(key, Mark))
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
