"""A script that belongs to no installer. It runs in a copy of its directory."""

from hookcheck.harness.platform import Pass, Platform
from hookcheck.harness.script import NodeScript, environment_of, interpreter_of
from hookcheck.harness.trace import StepRun
from hookcheck.harness.workspace import Workspace
from hookcheck.model.bundle import ShellScript, Step
from hookcheck.model.node import Node


class PlainScript(Platform):
    """A case's values are the script's environment."""

    def is_run(self, *, has_case: bool) -> bool:
        return has_case

    def install(self, node: Node) -> None:
        self._workspace.copy_to(node)

    def fire(self, step: Step, pass_: Pass) -> StepRun:
        code, path = step.hook.code, self.bundle.path
        assert isinstance(code, ShellScript)
        interpreter = interpreter_of(code.text)
        environment = environment_of(pass_.values)
        in_node = self._workspace.in_node
        script = NodeScript(interpreter, in_node(path), code.text, in_node(path.parent), environment)
        return script.run(pass_.nodes[step.target], step, pass_.step_seconds)

    @property
    def _workspace(self) -> Workspace:
        return Workspace(self.bundle.path.parent, self.project.files)
