"""The plan for programs. Keys are only ever added."""

import json
from collections.abc import Sequence

from hookcheck.model.bundle import Step
from hookcheck.model.holes import show
from hookcheck.plan.schedule import Schedule
from hookcheck.project import Project
from hookcheck.report.json import environment, position


def render(schedules: Sequence[Schedule], project: Project) -> str:
    document: dict[str, list[object]] = {"plans": [], "never_fire": [], "obstacles": [], "gaps": []}
    for schedule in schedules:
        origin = {"bundle": project.display(schedule.bundle.path), "format": schedule.bundle.format}
        origin |= environment(schedule.bundle)
        document["plans"] += [
            {**origin, "scenario": plan.scenario, "steps": [_step(step, schedule, project) for step in plan.steps]}
            for plan in schedule.plans
        ]
        document["never_fire"] += [
            {**origin, "stage": hook.stage, "name": hook.name, "reason": hook.reason, **position(hook.span, project)}
            for hook in schedule.bundle.idle
        ]
        for key, problems in (("obstacles", schedule.obstacles), ("gaps", schedule.gaps)):
            document[key] += [
                {**origin, "rule": problem.rule, "message": problem.message, **position(problem.span, project)}
                for problem in problems
            ]
    return json.dumps({"version": 1, **document}, indent=2) + "\n"


def _step(step: Step, schedule: Schedule, project: Project) -> dict[str, object]:
    return {
        "id": step.id,
        "stage": step.hook.stage,
        "name": step.hook.name,
        "target": step.target,
        "tie": step.tie or None,
        **position(step.hook.span, project),
        "effects": [
            {
                "verb": effect.change.verb,
                "resource": effect.change.resource,
                "name": show(effect.change.name),
                "deferred": effect.deferred,
                **position(effect.span, project),
            }
            for effect in schedule.effects_of(step)
        ],
    }
