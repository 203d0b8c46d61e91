"""Upstream's two playbooks as data: which play calls which hooks, on which hosts, in which scenario."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from hookcheck.formats.kubeadm.revisions import Revision

CONTROL_PLANE, WORKER = "control-plane", "worker"
ALL = (CONTROL_PLANE, WORKER)
_CP, _W = (CONTROL_PLANE,), (WORKER,)
_AFTER_DRAIN = ("Pause after upgrade", "Restart kubelet", "Reboot node", "Wait for node", "Uncordon node")


@dataclass(frozen=True, slots=True)
class UpstreamPlay:
    id: str
    targets: tuple[str, ...]
    stages: tuple[str, ...]  # The hooks that it calls, in order.
    only_in: str | None = None  # The one scenario in which it has hosts.
    handlers: tuple[str, ...] = ()


def _node_upgrade(kind: str, targets: tuple[str, ...]) -> UpstreamPlay:
    before = (f"early_{kind}_upgrade", "early_nodes_upgrade", "pre_nodes_upgrade")
    stages = (*before, f"post_{kind}_upgrade", "post_nodes_upgrade")
    return UpstreamPlay(f"{kind}-upgrade", targets, stages, "upgrade", _AFTER_DRAIN)


def _join(kind: str, targets: tuple[str, ...]) -> UpstreamPlay:
    return UpstreamPlay(
        f"{kind}-join", targets, (f"pre_{kind}_join", "pre_nodes_join", f"post_{kind}_join", "post_nodes_join")
    )


_MIGRATION = ("pre_proxy_upgrade_haproxy", "post_proxy_upgrade_haproxy")
_KUBE_UPGRADE = ("pre_kube_upgrade", "pre_nodes_upgrade", "post_kube_upgrade")
_PLAYS = (
    UpstreamPlay("proxy", ALL, ("pre_apiserver_proxy", "post_apiserver_proxy"), handlers=("Reload HAProxy",)),
    UpstreamPlay("cp-proxy-migration", _CP, _MIGRATION, "proxy-migration"),
    UpstreamPlay("workers-proxy-migration", _W, _MIGRATION, "proxy-migration"),
    UpstreamPlay("cp-preflight", _CP, ("pre_run", "post_preflight_cp")),
    UpstreamPlay("nodes-preflight", ALL, ("post_preflight_nodes",)),
    UpstreamPlay("first-tasks", _CP, ("post_first_tasks_cp",)),
    UpstreamPlay("init", _CP, ("pre_init", "post_init"), "init"),
    UpstreamPlay("config-update", _CP, ("pre_config_update", "post_config_update")),
    UpstreamPlay("kube-upgrade", _CP, _KUBE_UPGRADE, "upgrade", _AFTER_DRAIN),
    _node_upgrade("cp", _CP),
    _node_upgrade("workers", _W),
    _join("cp", _CP),
    _join("workers", _W),
    UpstreamPlay("post-run", ALL, ("post_run",)),
)
SCENARIOS = ("init", "rerun", "join", "upgrade", "proxy-migration")
# The hooks that 56ad6f4 replaced, with those that now fire in their place.
RENAMED = {"pre_cp_upgrade": "early_cp_upgrade", "pre_workers_upgrade": "early_workers_upgrade"}


@dataclass(frozen=True, slots=True)
class Playbooks:
    plays: tuple[UpstreamPlay, ...]

    @property
    def stages(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(stage for play in self.plays for stage in play.stages))

    def calling(self, stage: str) -> list[UpstreamPlay]:
        return [play for play in self.plays if stage in play.stages]

    def calls(self, scenario: str | None = None) -> Iterator[tuple[UpstreamPlay, str]]:
        """In firing order. With no scenario, those of them all."""
        for play in self.plays:
            if scenario is None or play.only_in in (None, scenario):
                yield from ((play, stage) for stage in play.stages)

    def precedes(self, play: UpstreamPlay, stage: str, milestone: str) -> bool:
        """Whether this call comes before the first call of the hook `milestone`."""
        calls = list(self.calls())
        return calls.index((play, stage)) < [name for _, name in calls].index(milestone)


def playbooks_at(revision: Revision) -> Playbooks:
    return Playbooks(_PLAYS if revision is Revision.CURRENT else tuple(map(_before_early_hooks, _PLAYS)))


def _before_early_hooks(play: UpstreamPlay) -> UpstreamPlay:
    names = {new: old for old, new in RENAMED.items()} | {"early_nodes_upgrade": "pre_nodes_upgrade"}
    return replace(
        play,
        stages=tuple(names.get(stage, stage) for stage in play.stages if stage != "pre_nodes_upgrade"),
        handlers=tuple(name for name in play.handlers if name != "Restart kubelet"),
    )
