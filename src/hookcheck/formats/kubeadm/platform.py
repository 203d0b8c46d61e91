"""ansible-kubeadm: each hook file goes through `include_tasks`, in a play that stands for upstream's.

Nodes cannot reach each other, so each step is one ansible-playbook inside its own node. What the hosts know is handed
from step to step, as if there were one controller.
"""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from hookcheck.effects.outline.model import Outline
from hookcheck.effects.outline.walk import outline
from hookcheck.formats.kubeadm import access
from hookcheck.formats.kubeadm.details import PluginsRoot
from hookcheck.formats.kubeadm.inventory import ROOT_VARIABLE, KubeadmInventory, mentions
from hookcheck.formats.kubeadm.playbooks import ALL, CONTROL_PLANE, playbooks_at
from hookcheck.formats.kubeadm.scope import ROLE_DEFAULTS, HookScope
from hookcheck.harness import playbook
from hookcheck.harness.cluster.access import ADMIN_CONF, NODE_KUBECONFIG
from hookcheck.harness.cluster.use import ClusterUse
from hookcheck.harness.platform import Machine, Pass, Platform
from hookcheck.harness.trace import Purpose, StepRun
from hookcheck.harness.volatile import WORKSPACE
from hookcheck.harness.workspace import Workspace, write
from hookcheck.model.bundle import Bundle, Plan, Step
from hookcheck.model.node import Node, NodeSpec
from hookcheck.project import Project

_HANDOVER = f"{WORKSPACE}/handover.json"
_ENVIRONMENT = {"ANSIBLE_CALLBACKS_ENABLED": "hookcheck_handover", "HOOKCHECK_HANDOVER": _HANDOVER}
_DEFAULT_VERSION = "1.34"


class Kubeadm(Platform):
    node = NodeSpec(ansible="2.16")
    own_files = (NODE_KUBECONFIG,)

    def __init__(self, bundle: Bundle, project: Project) -> None:
        super().__init__(bundle, project)
        assert isinstance(bundle.details, PluginsRoot)
        self._details = bundle.details
        root = Path(os.path.commonpath([bundle.path, self._details.inventory_directory]))
        self._workspace = Workspace(root, project.files)
        self._known = "{}"
        self._gathered: dict[str, str] = {}  # When each host's facts were last gathered.

    def needs_cluster(self) -> bool:
        return self.on_cluster_nodes or self._cluster_use.is_needed

    def obstacle(self) -> str:
        return self._details.fatal and f"ansible-kubeadm stops before it calls any hook: {self._details.fatal}"

    def machines(self) -> Sequence[Machine]:
        busy = [machine.name for machine in super().machines()]
        return [Machine(target, (target,), target) for target in ALL if target in busy or self._uses("hostvars")]

    def schedule(self) -> Sequence[tuple[Purpose, Plan]]:
        init, rerun, *others = self.bundle.plans
        rounds = [(Purpose.APPLY, init), (Purpose.REPEAT, rerun)]
        for plan in others:
            fired = {step.id for _, earlier in rounds for step in earlier.steps}
            if any(step.id not in fired for step in plan.steps):
                rounds += [(Purpose.APPLY, plan), (Purpose.REPEAT, plan)]
        return [(purpose, plan) for purpose, plan in rounds if plan.steps]

    def reset_plan(self) -> Plan:
        """The cluster exists by now, so `init` cannot happen again."""
        return self.schedule()[-1][1]

    def stand_ins(self) -> Sequence[str]:
        usual = "ansible-kubeadm's groups, variables and handlers, without its own tasks"
        phrases = [usual, self._access_phrase()] if self.needs_cluster() else [f"{usual} or a cluster"]
        if self._delegates:
            phrases.append("`delegate_to` and `run_once`: such a task runs on each node that reaches it")
        return phrases

    def install(self, node: Node) -> None:
        playbook.install(node, self._workspace)
        call = {"name": "Load the hook file", "include_tasks": "{{ item }}", "loop": "{{ _hookcheck_files }}"}
        playbook.scaffold(node, "roles/hooks_call/tasks/main.yml", [call])
        playbook.scaffold(node, "roles/common_vars/defaults/main.yml", ROLE_DEFAULTS)
        if self.needs_cluster():
            access.move_to_admin_conf(node, self._administrators)

    def begin(self, pass_: Pass) -> None:
        self._known, self._gathered = "{}", {}

    def fire(self, step: Step, pass_: Pass) -> StepRun:
        play = self._details.plays[step.id]
        version = self.project.config.kubernetes_version or _DEFAULT_VERSION
        scope = HookScope(playbooks_at(self._details.revision), pass_.scenario, play, step.hook.stage, version)
        if pass_.cluster and step.target in self._administrators and scope.has_home_kubeconfig:
            access.give_root_a_kubeconfig(pass_.nodes[step.target])
        if self._uses("hostvars"):  # A hook may read the facts of a host that has run no hook yet.
            for host in (host for host in play.targets if host in pass_.nodes and host != step.target):
                if host not in self._gathered:
                    self._play(replace(step, target=host), scope, pass_, [])
        return self._play(step, scope, pass_, [self._workspace.in_node(step.hook.span.path)])

    def _play(self, step: Step, scope: HookScope, pass_: Pass, hook_files: list[str]) -> StepRun:
        node = pass_.nodes[step.target]
        # Upstream gathers in most plays. That is slow, and it is local facts that hooks change for one another.
        occasion = scope.play.id if self._uses("ansible_local") else pass_.scenario
        play = {
            "hosts": step.target,
            "gather_facts": self._gathered.get(step.target) != occasion,
            "vars": {"_hookcheck_files": hook_files},
            "roles": ["common_vars"] if scope.has_role_defaults else [],
            "tasks": [{"include_role": {"name": "hooks_call"}}],
            "handlers": [{"name": name, "debug": {"msg": name}} for name in scope.play.handlers],
        }
        self._gathered[step.target] = occasion
        root = {ROOT_VARIABLE: self._workspace.in_node(self.bundle.path)}
        call = playbook.Invocation(
            playbook.scaffold(node, "site.yml", [play]),
            {**pass_.values, **root, **playbook.LOCAL},  # These outrank how the project reaches its real hosts.
            self._inventory(scope),
            self._workspace.in_node(self._details.inventory_directory),
            _ENVIRONMENT,
            reboots=pass_.reboots,
        )
        write(node, _HANDOVER, self._known)
        run = playbook.run(node, self._workspace, step, call, pass_.step_seconds)
        if not run.failure:
            known = node.run(["cat", _HANDOVER], timeout=30)
            if known.code or known.truncated:
                return replace(run, failure="left variables that could not be handed to the next hook")
            self._known = known.stdout.decode(errors="replace")
        return run

    def _inventory(self, scope: HookScope) -> dict[str, Any]:
        """Ansible reads `group_vars` itself. The project's inventory files give variables, but no hosts."""
        groups: dict[str, Any] = {name: {"hosts": dict.fromkeys(hosts)} for name, hosts in scope.groups().items()}
        groups["all"] = {"hosts": {host: scope.variables(host) for host in ALL}}
        for setting in self._project_inventory.settings:
            if setting.owner in groups and setting.span.path in self._project_inventory.sources:
                groups[setting.owner].setdefault("vars", {})[setting.name] = setting.value
        return groups

    @cached_property
    def _cluster_use(self) -> ClusterUse:
        return ClusterUse(self.bundle, self.project, self.case.prepare.commands)

    @cached_property
    def _project_inventory(self) -> KubeadmInventory:
        return KubeadmInventory.read(self._details.inventory_directory, self.project.files)

    @cached_property
    def _outlines(self) -> list[Outline]:
        files, inventory = self.project.files, self._details.inventory_directory
        return [outline(hook.span.path, files, inventory) for hook in self.bundle.hooks]

    @cached_property
    def _task_files(self) -> frozenset[Path]:
        return frozenset(hook.span.path for hook in self.bundle.hooks).union(*(each.files for each in self._outlines))

    @cached_property
    def _delegates(self) -> bool:
        return self._uses("delegate_to") or self._uses("run_once")

    @property
    def _administrators(self) -> tuple[str, ...]:
        """The hosts that hold admin.conf. A worker runs a delegated task itself here, and so needs it too."""
        return ALL if self._delegates else (CONTROL_PLANE,)

    def _access_phrase(self) -> str:
        hosts = " and ".join(self._administrators)
        return f"{ADMIN_CONF} on {hosts}: it is there from the first hook, and leads to a kind cluster"

    def _uses(self, word: str) -> bool:
        variable_files = (setting.span.path for setting in self._project_inventory.settings)
        return any(mentions(path, word, self.project.files) for path in {*self._task_files, *variable_files})
