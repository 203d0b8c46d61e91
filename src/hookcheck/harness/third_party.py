"""A format that a plugin adds. Only its plans are known, so each shell hook is simply run in their order."""

from collections.abc import Sequence

from hookcheck.harness.platform import Pass, Platform
from hookcheck.harness.script import Script, environment_of, interpreter_of
from hookcheck.harness.trace import StepRun
from hookcheck.harness.workspace import COPY, write
from hookcheck.model.bundle import ShellScript, Step
from hookcheck.model.errors import HookcheckError
from hookcheck.model.node import Node


class ThirdParty(Platform):
    """A case's values are the scripts' environment."""

    def is_run(self, *, has_case: bool) -> bool:
        return has_case

    def obstacle(self) -> str:
        for hook in (step.hook for plan in self.bundle.plans for step in plan.steps):
            if not isinstance(hook.code, ShellScript):
                raise HookcheckError(
                    f"this {self.bundle.format} bundle was not run: its hook {hook.name} is not a shell script",
                    "Remove its case, and it is only linted.",
                )
        return ""

    def stand_ins(self) -> Sequence[str]:
        return (f"{self.bundle.format} itself: each hook runs alone, as root, without the files around it",)

    def install(self, node: Node) -> None:
        node.run(["mkdir", "-p", str(COPY)], timeout=30)

    def fire(self, step: Step, pass_: Pass) -> StepRun:
        node, code, path = pass_.nodes[step.target], step.hook.code, str(COPY / "hook")
        assert isinstance(code, ShellScript)
        write(node, path, code.text)
        interpreter = [code.shell] if code.shell else interpreter_of(code.text)
        environment = environment_of(pass_.values)
        script = Script(interpreter, path, code.text, environment=environment, arguments=code.arguments or ())
        return script.run(node, step, pass_.step_seconds)
