"""Which hooks fire in each scenario, in what order, and why the others never do."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from hookcheck.formats.helmsman.releases import Deployment, Release
from hookcheck.model.bundle import Hook, Plan, Step

SCENARIOS = ("install", "rerun", "upgrade", "delete")


def plans(
    deployment: Deployment, hooks: Sequence[Mapping[str, Hook]], charts: Sequence[Mapping[str, Sequence[Step]]] = ()
) -> Iterator[Plan]:
    """`hooks` has those of each release, by stage, and `charts` the steps of its chart's hooks, by scenario."""
    for scenario in SCENARIOS:
        sign = -1 if scenario == "delete" and deployment.reverse_delete else 1
        firing = [
            (sign * release.priority, fired)
            for release, own, chart in zip(deployment.releases, hooks, charts or [{}] * len(hooks), strict=True)
            if (fired := _steps(own, stages(release, scenario, deployment), chart.get(scenario, ())))
        ]
        apps_at = Counter(priority for priority, _ in firing)
        steps = (
            replace(step, tie=f"priority {priority}" if apps_at[priority] > 1 else "")
            for priority, fired in sorted(firing, key=lambda each: each[0])
            for step in fired
        )
        yield Plan(scenario, tuple(steps))


def _steps(hooks: Mapping[str, Hook], around: Sequence[str], between: Sequence[Step]) -> list[Step]:
    def at(stages: Sequence[str]) -> list[Step]:
        return [Step(f"{hooks[stage].name}/{stage}", hooks[stage], "cluster") for stage in stages if stage in hooks]

    return [*at(around[:1]), *between, *at(around[1:])]


def stages(release: Release, scenario: str, deployment: Deployment) -> tuple[str, ...]:
    if not (release.enabled and release.targeted) or deployment.invocation.has("destroy"):
        return ()
    if scenario == "install" or (not release.tracked and scenario != "delete"):
        return ("preInstall", "postInstall")
    if release.protected or not release.tracked:
        return ()
    if scenario == "delete":
        return ("preDelete", "postDelete")
    return ("preUpgrade", "postUpgrade") if scenario == "upgrade" or deployment.invocation.has("always-upgrade") else ()


def why_idle(release: Release, stage: str, deployment: Deployment) -> str | None:
    if any(stage in stages(release, scenario, deployment) for scenario in SCENARIOS):
        return None
    if deployment.invocation.has("destroy"):
        return "`--destroy` runs no hook; only `enabled: false` runs delete hooks"
    if not release.targeted:
        return "the app is outside `--target` and `--group`"
    if not release.enabled and not stage.endswith("Delete"):
        return "the app is not enabled"
    if not release.tracked:
        return "its namespace is not under `namespaces`, so Helmsman never sees the release"
    if release.protected:
        return "the release is protected, so it is neither upgraded nor deleted"
    return "the app is not enabled, so this fires only if a release of it is still installed"
