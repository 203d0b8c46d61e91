"""Whether hooks need a cluster, told from what their code can reach through includes, roles and scripts."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import PurePosixPath

from hookcheck.effects.analyser import Analyser
from hookcheck.effects.ansible.kubernetes.names import is_kubernetes_module
from hookcheck.effects.commands import COMMANDS
from hookcheck.effects.modules import MODULES
from hookcheck.effects.outline.model import Task
from hookcheck.effects.outline.walk import outline
from hookcheck.effects.resolver import entry_files
from hookcheck.kubernetes import Validator
from hookcheck.model.bundle import Bundle, Hook, Playbook, Role, TaskFile
from hookcheck.model.grammar import Command, Outcome
from hookcheck.project import Project
from hookcheck.syntax import tasks

_LOOKUP = re.compile(r"""\b(?:lookup|query|q)\(\s*\\?['"](?:\w+\.\w+\.)?k8s\\?['"]""")
# A variable that is named after the program, and then an argument: `{{ kubectl_bin }} get nodes`.
_VARIABLE_CALL = re.compile(r"""(?<![\w.-])(kubectl|helm)(?:_\w+)?\s*\}\}["']?[ \t]+(?![|>&;])\S""")


class ClusterUse:
    """`replaced` holds the commands that the case stands in for, which reach no cluster."""

    def __init__(self, bundle: Bundle, project: Project, replaced: Iterable[str] = ()) -> None:
        self._bundle, self._project = bundle, project
        self._clients = {"kubectl", "helm"} - {PurePosixPath(command).name for command in replaced}
        self.calls_a_client = False
        commands = {**COMMANDS, **dict.fromkeys(self._clients, self._note_call)}
        analyser = Analyser(project.files, commands, MODULES, Validator(project))
        self._analyses = [analyser.analyse(hook) for hook in self._variants()]
        # `kubernetes`, unless the project has a module of its own by that name.
        self.has_historic_module = any(each.uses_historic_module for each in self._analyses)
        self.has_modules = self.has_historic_module or any(each.uses_kubernetes for each in self._analyses)

    @cached_property
    def is_needed(self) -> bool:
        if any(case.prepare.uses_cluster for case in self._project.config.cases_for(self._bundle)):
            return True
        if self.calls_a_client or (self.has_modules and not self._only_runs_a_replaced_helm()):
            return True
        return any(map(self._names_a_client, self._reached_tasks))

    def _note_call(self, _: Command) -> Iterator[Outcome]:
        self.calls_a_client = True
        return iter(())

    def _variants(self) -> Iterator[Hook]:
        """A case's values may turn on tasks that are otherwise off. A role's defaults are left open in any case."""
        cases = self._project.config.cases_of(self._bundle.path)
        for hook in self._bundle.hooks:
            yield hook
            if isinstance(code := hook.code, Playbook | TaskFile):
                for values in (values for case in cases for values in (case.values, case.reset) if values):
                    yield replace(hook, code=replace(code, variables={**code.variables, **values}))

    def _only_runs_a_replaced_helm(self) -> bool:
        if "helm" in self._clients:
            return False
        actions = (task.action for task in self._reached_tasks if task.action)
        return all(action.module.startswith("helm") for action in actions if is_kubernetes_module(action))

    def _names_a_client(self, task: Task) -> bool:
        """In a way that the analysis cannot follow."""
        if not task.action:
            return False
        if _LOOKUP.search(str(task.node)) or task.action.module in self._clients:
            return True
        words = task.action.args.get("argv")
        line = " ".join(map(str, words)) if isinstance(words, list) else str(task.action.args)
        return task.action.module in tasks.COMMANDS and not self._clients.isdisjoint(_VARIABLE_CALL.findall(line))

    @cached_property
    def _reached_tasks(self) -> list[Task]:
        files, outlines = self._project.files, []
        for code in (hook.code for hook in self._bundle.hooks):
            if isinstance(code, Role):
                outlines += [outline(path, files) for path in entry_files(files, code.path / "tasks", "main")]
            elif isinstance(code, Playbook | TaskFile):
                outlines.append(outline(code.path, files, code.inventory if isinstance(code, TaskFile) else None))
        reached = {(span.path, span.line) for each in self._analyses for span in each.reached}
        return [task for each in outlines for task in each.tasks if (task.span.path, task.span.line) in reached]
