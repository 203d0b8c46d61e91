"""A day-2 module: the node's agent unpacks its archive, and runs its playbook on that one machine."""

from collections.abc import Sequence

from hookcheck.formats.day2.archives import SUFFIXES
from hookcheck.harness import playbook
from hookcheck.harness.platform import Pass, Platform
from hookcheck.harness.trace import StepRun
from hookcheck.harness.workspace import Workspace
from hookcheck.model.bundle import Playbook, Step
from hookcheck.model.node import Node, NodeSpec

_DEFAULT_CONFIGURATION = "/etc/ansible/mcc.cfg"
_PACKED_MODE = 0o600  # A directory is published as an archive too, so its execute bits are lost as well.


class Day2(Platform):
    node = NodeSpec(ansible="2.12", release="ubuntu/jammy")
    runs_on_node = True

    def is_run(self, *, has_case: bool) -> bool:
        """Any other file holds `HostOSConfiguration` objects."""
        return self.bundle.path.is_dir() or self.bundle.path.name.endswith(SUFFIXES)

    def stand_ins(self) -> Sequence[str]:
        unpublished = f"Ansible's own defaults, unless the node has the platform's {_DEFAULT_CONFIGURATION}"
        return (unpublished,) if self._configuration == _DEFAULT_CONFIGURATION else ()

    def install(self, node: Node) -> None:
        playbook.install(node, self._workspace)

    def fire(self, step: Step, pass_: Pass) -> StepRun:
        assert isinstance(step.hook.code, Playbook)
        call = playbook.Invocation(
            self._workspace.in_node(step.hook.code.path),
            {"values": pass_.values},
            environment={"ANSIBLE_CONFIG": self._configuration},
            reboots=pass_.reboots,
        )
        return playbook.run(pass_.nodes[step.target], self._workspace, step, call, pass_.step_seconds)

    @property
    def _workspace(self) -> Workspace:
        return Workspace(self.bundle.path, self.project.files, _PACKED_MODE)

    @property
    def _configuration(self) -> str:
        own = self.bundle.path / "ansible.cfg"
        return self._workspace.in_node(own) if self.project.files.is_file(own) else _DEFAULT_CONFIGURATION
