from collections.abc import Iterator

from hookcheck.api import Activity, Problem, Resource, Verb

_CONFIGURATION = "/etc/k0s/k0s.yaml"
_EDITS = {Verb.WRITE, Verb.APPEND, Verb.EDIT}


def check(activity: Activity) -> Iterator[Problem]:
    for effect in activity.effects:
        change = effect.change
        if change.resource is Resource.FILE and change.verb in _EDITS and change.name == _CONFIGURATION:
            message = f"this edits {_CONFIGURATION}, which k0sctl writes"
            yield Problem("k0s-config-edited", message, effect.span, effect.via, stage=effect.stage)
