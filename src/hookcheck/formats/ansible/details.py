"""What a runner needs to know about a playbook, a role or a task file."""

from dataclasses import dataclass
from functools import cached_property

from hookcheck.model.bundle import Hook
from hookcheck.project import Project


@dataclass(frozen=True)
class Details:
    hook: Hook
    project: Project
    is_named: bool  # On the command line.

    @cached_property
    def has_kubernetes_tasks(self) -> bool:
        """Whether it reaches a Kubernetes module, also through includes and roles. It takes a walk to find out."""
        from hookcheck.effects.analyser import Analyser
        from hookcheck.effects.modules import MODULES
        from hookcheck.kubernetes import Validator

        return Analyser(self.project.files, {}, MODULES, Validator(self.project)).analyse(self.hook).uses_kubernetes
