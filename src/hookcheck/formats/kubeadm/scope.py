"""The groups and variables that ansible-kubeadm has set by the time it calls a hook."""

from dataclasses import dataclass

from hookcheck.formats.kubeadm.playbooks import ALL, CONTROL_PLANE, WORKER, Playbooks, UpstreamPlay
from hookcheck.formats.kubeadm.roots import GROUPS

_WITHOUT_DEFAULTS = ("cp-proxy-migration", "workers-proxy-migration", "post-run")
_FLAG_UNSET = ("proxy", "cp-proxy-migration", "workers-proxy-migration", "first-tasks", "config-update")
_FLAG_FALSE = ("cp-preflight", "nodes-preflight", "kube-upgrade")
_JOINED = {
    CONTROL_PLANE: "post_cp_join",
    WORKER: "post_workers_join",
}
ROLE_DEFAULTS = {"cp_node": CONTROL_PLANE, "kube_cp_group": GROUPS[CONTROL_PLANE], "kube_worker_group": GROUPS[WORKER]}


@dataclass(frozen=True, slots=True)
class HookScope:
    """One call of a hook. Each host is named after its target."""

    playbooks: Playbooks
    scenario: str
    play: UpstreamPlay
    stage: str
    version: str  # Such as "1.34".

    @property
    def has_role_defaults(self) -> bool:
        return self.play.id not in _WITHOUT_DEFAULTS

    @property
    def has_home_kubeconfig(self) -> bool:
        """Whether a control-plane host has `~/.kube/config` by now."""
        return self.scenario != "init" or self._reached("post_cp_join")

    def groups(self) -> dict[str, tuple[str, ...]]:
        groups: dict[str, tuple[str, ...]] = {GROUPS[target]: (target,) for target in ALL}
        if self.scenario != "init" or self._reached("post_init"):
            groups["cp_running"] = (CONTROL_PLANE,)
        if self.scenario == "init" and self._reached("post_first_tasks_cp"):
            groups["cp_init"] = (CONTROL_PLANE,)
        if self.scenario == "upgrade" and self._reached("post_first_tasks_cp"):
            groups |= {"cp_upgrade": (CONTROL_PLANE,), "nodes_upgrade": ALL}
        if self.scenario == "proxy-migration":
            groups["haproxy_upgrade_group"] = ALL
        return groups

    def variables(self, host: str) -> dict[str, object]:
        is_control_plane = host == CONTROL_PLANE
        variables: dict[str, object] = {}
        if self._reached("post_preflight_cp" if is_control_plane else "post_preflight_nodes"):
            variables |= dict.fromkeys(("_target_kube_version", "_target_kubeadm_version"), self._target_version)
            if is_control_plane:
                variables["_current_cp_version"] = "" if self.scenario == "init" else f"{self.version}.0"
        if self._reached(_JOINED[host]):
            joined = self.scenario in ("init", "join") and not is_control_plane
            variables["kubeadm_node_join"] = {"changed": joined, "failed": False, "skipped": not joined}
        if self.play.id not in _FLAG_UNSET:
            variables["_control_plane"] = is_control_plane and self.play.id not in _FLAG_FALSE
        return variables

    @property
    def _target_version(self) -> str:
        return f"{self.version}.{1 if self.scenario == 'upgrade' else 0}"

    def _reached(self, milestone: str) -> bool:
        return not self.playbooks.precedes(self.play, self.stage, milestone)
