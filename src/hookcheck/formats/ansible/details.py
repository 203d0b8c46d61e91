"""What the platform needs to know about a playbook, a role or a task file."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from hookcheck.model.bundle import Bundle, Hook
from hookcheck.project import Project

if TYPE_CHECKING:
    from hookcheck.harness.cluster.use import ClusterUse


@dataclass(frozen=True)
class AnsibleDetails:
    path: Path
    hook: Hook
    project: Project
    is_named: bool  # On the command line.

    @cached_property
    def cluster_use(self) -> "ClusterUse":
        """Kept with the bundle, since it takes an analysis and every platform that is made for the bundle asks."""
        from hookcheck.harness.cluster.use import ClusterUse

        return ClusterUse(Bundle(self.path, "ansible", (self.hook,)), self.project)
