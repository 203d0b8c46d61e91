from collections.abc import Iterator
from dataclasses import replace

from hookcheck.api import Activity, Change, Inspection, Problem, Resource, Severity, TaskCall
from hookcheck_rules.calls import judge_calls, known
from hookcheck_rules.wording import Deed, by_place, deed_of, problem_at, told

from .guards import fixes_at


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
        problem = replace(problem, fixes=fixes_at(problem.span, activity))
        yield problem if worst.certain and not activity.hook.once else replace(problem, severity=Severity.WARNING)


def inspect(inspection: Inspection) -> Iterator[Problem]:
    return judge_calls(inspection, _replacements)


def _replacements(call: TaskCall) -> Iterator[Problem]:
    if not (call.module == "k8s" and call.flag("force") and call.flag("apply") is False and call.state == "present"):
        return
    for found in (found for found in call.objects if isinstance(found.get("metadata"), dict)):
        kind, spec = known(found.get("kind")), found.get("spec")
        has_address = not isinstance(spec, dict) or "clusterIP" in spec or spec.get("type") == "ExternalName"
        if kind in ("Job", "PersistentVolumeClaim") or (kind == "Service" and not has_address):
            assigned = {"Service": "cluster IP", "Job": "selector"}.get(str(kind), "volume name")
            message = f"`force: true` replaces the {kind}, "
            message += f"and a second run may fail on the {assigned} that it was assigned"
            yield call.problem("not-idempotent", message, "Remove `force`, or use `apply: true`.", Severity.WARNING)


def _deed(change: Change) -> Deed:
    deed = deed_of(change)
    if change.resource in (Resource.ACCOUNT, Resource.PACKAGE, Resource.UNIT):
        return deed._replace(subject=f"the {change.resource} {deed.subject}")
    return deed._replace(subject=deed.subject or f"a {change.resource}")
