"""Puts each release between its hooks, and swaps the apps of one priority."""

from collections import Counter
from dataclasses import replace

from hookcheck.formats.helmsman.firing import stages
from hookcheck.formats.helmsman.releases import Deployment, Release
from hookcheck.model.bundle import Hook, Plan, Program, Step

RELEASE = "release"  # The stage of a step that runs helm.
TARGET = "cluster"


def with_releases(plan: Plan, deployment: Deployment) -> Plan:
    sign = -1 if plan.scenario == "delete" and deployment.reverse_delete else 1
    hooks = {(step.hook.name, step.hook.stage): step.hook for step in plan.steps}
    acting = [release for release in deployment.releases if stages(release, plan.scenario, deployment)]
    apps_at = Counter(release.priority for release in acting)
    steps = []
    for release in sorted(acting, key=lambda each: sign * each.priority):
        before, after = (hooks.get((release.app, stage)) for stage in stages(release, plan.scenario, deployment))
        tie = f"priority {release.priority}" if apps_at[release.priority] > 1 else ""
        steps += [Step(f"{h.name}/{h.stage}", h, TARGET, tie) for h in (before, release_hook(release), after) if h]
    return Plan(plan.scenario, tuple(steps))


def with_apps_swapped(plan: Plan) -> Plan:
    """Each app keeps its own steps in order."""
    groups: dict[str, dict[str, list[Step]]] = {}
    for step in plan.steps:
        groups.setdefault(step.tie or step.id, {}).setdefault(step.hook.name, []).append(step)
    swapped = (step for apps in groups.values() for steps in reversed(apps.values()) for step in steps)
    return replace(plan, steps=tuple(swapped))


def release_hook(release: Release) -> Hook:
    return Hook(release.app, RELEASE, release.span, Program(("helm",)))
