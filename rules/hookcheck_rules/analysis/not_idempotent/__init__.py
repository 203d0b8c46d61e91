from collections.abc import Iterator
from dataclasses import replace

from hookcheck.api import Activity, Change, Problem, Resource, Severity
from hookcheck_rules.wording import Deed, by_place, deed_of, problem_at, told


def check(activity: Activity) -> Iterator[Problem]:
    for effects in by_place(effect for effect in activity.effects if effect.change.hazard):
        hazards = (effect.change.hazard for effect in effects if effect.change.hazard)
        worst = max(hazards, key=lambda hazard: hazard.certain)
        alike = [effect for effect in effects if effect.change.hazard == worst]
        message = f"{told([_deed(effect.change) for effect in alike])}, and a second run "
        message += worst.reason if worst.certain else f"probably {worst.reason}"
        if activity.hook.once:
            message += f"; {activity.hook.stage} normally fires once, but a retry repeats it"
        problem = problem_at("not-idempotent", message, alike)
        yield problem if worst.certain and not activity.hook.once else replace(problem, severity=Severity.WARNING)


def _deed(change: Change) -> Deed:
    deed = deed_of(change)
    if change.resource in (Resource.ACCOUNT, Resource.PACKAGE, Resource.UNIT):
        return deed._replace(subject=f"the {change.resource} {deed.subject}")
    return deed._replace(subject=deed.subject or f"a {change.resource}")
