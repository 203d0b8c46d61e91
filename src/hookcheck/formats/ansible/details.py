"""What a runner needs to know about a playbook, a role or a task file."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from hookcheck.model.bundle import Hook, Playbook, TaskFile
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
        analyser = Analyser(self.project.files, commands, MODULES, Validator(self.project))
        analyses = [analyser.analyse(hook) for hook in self._variants()]
        is_historic = any(each.uses_historic_module for each in analyses)
        return ClusterUse(is_historic or any(each.uses_kubernetes for each in analyses), is_historic, bool(called))

    def _variants(self) -> Iterator[Hook]:
        """A case's values may turn on tasks that are otherwise off. A role's defaults are left open in any case."""
        yield self.hook
        if isinstance(code := self.hook.code, Playbook | TaskFile):
            for case in self.project.config.cases_of(self.hook.span.path):
                for values in filter(None, (case.values, case.reset)):
                    yield replace(self.hook, code=replace(code, variables=values))
