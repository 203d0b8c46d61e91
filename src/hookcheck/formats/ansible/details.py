"""What a runner needs to know about a playbook, a role or a task file."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from hookcheck.model.bundle import Hook
from hookcheck.model.grammar import Command, Outcome
from hookcheck.project import Project

_CLIENTS = ("kubectl", "helm")


@dataclass(frozen=True, slots=True)
class ClusterUse:
    """What the code reaches, also through includes, roles and scripts."""

    modules: bool = False
    historic_module: bool = False  # `kubernetes`, unless the project has a module of its own by that name.
    clients: bool = False  # kubectl or helm.


@dataclass(frozen=True)
class Details:
    hook: Hook
    project: Project
    is_named: bool  # On the command line.

    @property
    def has_kubernetes_tasks(self) -> bool:
        return self.cluster_use.modules

    @cached_property
    def cluster_use(self) -> ClusterUse:
        """It takes a walk to find out."""
        from hookcheck.effects.analyser import Analyser
        from hookcheck.effects.commands import COMMANDS
        from hookcheck.effects.modules import MODULES
        from hookcheck.kubernetes import Validator

        called: list[Command] = []

        def note(command: Command) -> Iterator[Outcome]:
            called.append(command)
            return iter(())

        commands = {**COMMANDS, **dict.fromkeys(_CLIENTS, note)}
        analysis = Analyser(self.project.files, commands, MODULES, Validator(self.project)).analyse(self.hook)
        removed = (problem.message for problem in analysis.problems if problem.rule == "removed-kubernetes-module")
        is_historic = any("`kubernetes`" in message for message in removed)
        return ClusterUse(analysis.uses_kubernetes or is_historic, is_historic, bool(called))
