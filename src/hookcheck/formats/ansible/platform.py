"""Playbooks, roles and task files that belong to no installer. One node plays every host."""

from collections.abc import Sequence
from functools import cached_property

from hookcheck.formats.ansible.details import AnsibleDetails
from hookcheck.harness import playbook
from hookcheck.harness.cluster.access import Object
from hookcheck.harness.cluster.use import ClusterUse
from hookcheck.harness.hooks import host_patterns, run_ansible
from hookcheck.harness.platform import Pass, Platform
from hookcheck.harness.trace import StepRun
from hookcheck.harness.workspace import Workspace
from hookcheck.model.bundle import Playbook, Step
from hookcheck.model.node import Node, NodeSpec

_HISTORIC_MODULE = (
    "the removed `kubernetes` module: a stand-in, which uses the test cluster whatever `api_endpoint` says"
)


class PlainAnsible(Platform):
    node = NodeSpec(ansible="2.16")

    def is_run(self, *, has_case: bool) -> bool:
        details = self.bundle.details
        if has_case or not isinstance(details, AnsibleDetails):
            return has_case
        code = details.hook.code
        is_playbook = isinstance(code, Playbook) and code.path == self.bundle.path
        return is_playbook and (details.is_named or self._cluster_use.has_modules or self._only_drives_a_cluster())

    def needs_cluster(self) -> bool:
        return self._cluster_use.is_needed

    def ignores(self, object_: Object) -> bool:
        return object_.get("type") == "helm.sh/release.v1"  # Helm's history, which grows with each upgrade.

    def stand_ins(self) -> Sequence[str]:
        inventory = "the inventory: one node, which is in every group that a play names"
        return (inventory, _HISTORIC_MODULE) if self._cluster_use.has_historic_module else (inventory,)

    def install(self, node: Node) -> None:
        self._workspace.copy_to(node)
        if self._cluster_use.has_historic_module:
            playbook.install_historic_kubernetes(node)

    def fire(self, step: Step, pass_: Pass) -> StepRun:
        return run_ansible(step, pass_, self._workspace)

    def _only_drives_a_cluster(self) -> bool:
        """A playbook for other hosts that calls kubectl on the way is more likely an installer, which needs a case."""
        hosts = set(host_patterns(self.bundle.path, self.project.files, set()))
        return bool(hosts) and hosts <= {"localhost", "127.0.0.1"} and self._cluster_use.calls_a_client

    @property
    def _cluster_use(self) -> ClusterUse:
        details = self.bundle.details
        return details.cluster_use if isinstance(details, AnsibleDetails) else ClusterUse(self.bundle, self.project)

    @cached_property
    def _workspace(self) -> Workspace:
        """The Ansible project around the bundle, which holds the roles and variables that it uses."""
        code = self.bundle.hooks[0].code
        home = (code.path if isinstance(code, Playbook) else self.bundle.path).parent
        files = self.project.files
        above = [place for place in (home, *home.parents) if place.is_relative_to(self.project.config.directory)]
        roots = (place for place in above if files.is_file(place / "ansible.cfg") or files.is_dir(place / "roles"))
        return Workspace(next(roots, home if files.is_dir(home) else self.bundle.path), files)
