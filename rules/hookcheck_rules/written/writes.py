"""What a hook does to each file."""

from typing import NamedTuple

from hookcheck.api import Activity, Effect, Inspection, Resource, TaskCall


class Touch(NamedTuple):
    effect: Effect
    call: TaskCall | None  # None if a command does it.
    position: int  # In the activity's effects.


Histories = dict[str, list[Touch]]  # By path, in order.


def histories(inspection: Inspection) -> list[tuple[Activity, Histories]]:
    return [(activity, _of(activity)) for activity in inspection.activities]


def _of(activity: Activity) -> Histories:
    calls = {index: call for call in activity.calls for index in call.effects}
    found: Histories = {}
    for index, effect in enumerate(activity.effects):
        if effect.change.resource is Resource.FILE:
            is_command = effect.runners or effect.operands
            found.setdefault(effect.change.name, []).append(
                Touch(effect, None if is_command else calls.get(index), index)
            )
    return found
