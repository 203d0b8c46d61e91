"""Runs a task's module in each world, and records its effects."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import NamedTuple

from hookcheck.effects.ansible.actions import ActionCall, Given, perform, prepare
from hookcheck.effects.ansible.context import Context
from hookcheck.effects.ansible.explorer import Explorer, WorldResult
from hookcheck.effects.ansible.kubernetes import Namespaces, is_kubernetes_module
from hookcheck.effects.ansible.results import MAY_CHANGE, Ran
from hookcheck.effects.ansible.variants import Variants
from hookcheck.effects.calls import TaskCall
from hookcheck.effects.execution import Execution
from hookcheck.effects.jinja.values import Guards
from hookcheck.effects.record import Site
from hookcheck.effects.shell.result import merge
from hookcheck.model.effect import Change
from hookcheck.syntax.data import Map
from hookcheck.syntax.tasks import Action


class _Alike(NamedTuple):
    """The worlds in which a task has the same effects."""

    call: ActionCall
    guards: Guards
    given: list[Given]  # Each once.


class Modules:
    def __init__(self, execution: Execution, explorer: Explorer) -> None:
        self._execution = execution
        self._record = execution.record
        self._explorer = explorer
        self._namespaces = Namespaces(self._record.effects)

    def run(self, action: Action, task: Map, context: Context) -> Ran:
        record = self._record
        inherited = (*context.environment, *context.module_defaults.values())
        key: tuple[Hashable, ...] = (task.span, context.is_local, *map(id, inherited))
        if is_kubernetes_module(action):
            record.uses_kubernetes = True
            # The role or the playbook's directory may hold a module of the same name.
            key += (context.role, context.playbook_directory, record.validator.applied)
        evaluation = self._explorer.evaluate_cached(
            context, lambda evaluator: prepare(action, context, evaluator, record), key
        )
        if context.check_mode or not evaluation.results:
            return Ran(may_skip=True)
        groups = _grouped(evaluation.results)
        calls = [group.call for group in groups]
        if not evaluation.is_complete and not evaluation.overflowed and _differ_in_kind(calls):
            record.untried_combinations(context.site)
        site = context.site.under((), certain=len(calls) == 1 and not evaluation.is_cut_short)
        if action.module in ("template", "copy"):
            calls = Variants(action, task, context, self._execution, self._explorer.memo).added_to(calls)
        runs = []
        for call, group in zip(calls, groups, strict=True):
            start, first_command, at = len(record.effects), len(record.command_calls), site.under(group.guards, True)
            runs.append(perform(call, action.module, at, self._execution))
            self._note(group.given, context, at, start, first_command, is_sole=len(calls) == 1)
            if call.review and not context.switched_off:
                self._namespaces.note(call.review.footprint, start, certain=context.site.certain)
        if evaluation.is_cut_short:  # The values that were not tried may give any result.
            return Ran(may_skip=True)
        return runs[0]._replace(
            result=merge([run.result for run in runs if run.result]),
            changed=runs[0].changed if len({run.changed for run in runs}) == 1 else MAY_CHANGE,
            may_skip="check_mode" in task or any(call.guards for call in calls),
        )

    def _note(
        self, given: list[Given], context: Context, site: Site, start: int, first_command: int, *, is_sole: bool
    ) -> None:
        """Shows the rules the arguments that have just led to the effects from `start` on."""
        record = self._record
        is_sole = is_sole and len(given) == 1
        for each in given:
            record.calls.append(
                TaskCall(
                    each.module,
                    each.args,
                    each.written,
                    context.site.span,
                    has_changed_when=context.changed_when is not None,
                    via=site.via,
                    stage=record.stage,
                    tolerated=site.tolerated,
                    certain=site.certain and is_sole,
                    guards=site.guards,
                    conditions=context.selectors if is_sole else context.selectors | {f"values: {len(record.calls)}"},
                    is_local=context.is_local,
                    notifies=tuple(map(str, context.notify)),
                    effects=range(start, len(record.effects)),
                    commands=range(first_command, len(record.command_calls)),
                )
            )


def _grouped(results: Sequence[WorldResult]) -> list[_Alike]:
    groups: list[_Alike] = []
    for call, guards, *_ in results:
        # The outcomes alone tell most calls apart.
        alike = (each for each in groups if each.call.outcomes == call.outcomes and each[:2] == (call, guards))
        if (group := next(alike, None)) is None:
            groups.append(group := _Alike(call, guards, []))
        if call.given and call.given not in group.given:
            group.given.append(call.given)
    return groups


def _differ_in_kind(calls: Sequence[ActionCall]) -> bool:
    """Whether the values decide what is done, and not just what a file or an object then holds."""
    kinds = [
        (call.script, [replace(each, content=None) if isinstance(each, Change) else each for each in call.outcomes])
        for call in calls
    ]
    return any(kind != kinds[0] for kind in kinds)
