"""The order in which Argo CD applies hooks."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hookcheck.formats.manifests import argocd
from hookcheck.formats.manifests.application import Member
from hookcheck.model.bundle import Hook, Plan, Step

TARGET = "cluster"
_SCENARIOS = {"sync": argocd.SYNC_PHASES, "sync-fail": ("SyncFail",), "delete": argocd.DELETE_PHASES}
# Within a wave, these kinds are made first, one after the other. Whatever runs is only started, so the rest overlap.
_MADE_FIRST = (
    *("Namespace", "NetworkPolicy", "ResourceQuota", "LimitRange", "PodSecurityPolicy", "PodDisruptionBudget"),
    *("ServiceAccount", "Secret", "ConfigMap", "StorageClass", "PersistentVolume", "PersistentVolumeClaim"),
    *("CustomResourceDefinition", "ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding", "Service"),
)


class Moment(NamedTuple):
    phase: int
    wave: int = 0
    kind: int = 0


def moment_of(member: Member, phase: str) -> Moment:
    """The hooks of a failed sync all start at once, and so do those of a deletion, which have no order of kinds."""
    number = argocd.PHASES.index(phase)
    if phase in argocd.DELETE_PHASES:
        return Moment(number)
    kind = _MADE_FIRST.index(member.kind) if member.kind in _MADE_FIRST else len(_MADE_FIRST)
    return Moment(number, argocd.wave(member.document) if phase in argocd.SYNC_PHASES else 0, kind)


def plans_of(firings: Sequence[tuple[Member, Hook]]) -> Iterator[Plan]:
    for scenario, phases in _SCENARIOS.items():
        timed = [(moment_of(member, hook.stage), hook) for member, hook in firings if hook.stage in phases]
        if timed:
            yield Plan(scenario, steps_of(sorted(timed, key=lambda each: (each[0], each[1].name))))


def steps_of(timed: Sequence[tuple[Moment, Hook]]) -> tuple[Step, ...]:
    together = Counter(moment for moment, _ in timed)
    seen: Counter[str] = Counter()
    steps = []
    for moment, hook in timed:
        name = f"{hook.stage}/{hook.name.partition(' ')[0]}"
        seen[name] += 1
        tie = f"{hook.stage}/{moment.wave}/{moment.kind}" if together[moment] > 1 else ""
        steps.append(Step(name if seen[name] == 1 else f"{name}#{seen[name]}", hook, TARGET, tie))
    return tuple(steps)
