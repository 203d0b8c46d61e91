"""A format that brings no platform. Only its plans are known, so each shell hook is simply run in their order."""

from collections.abc import Sequence

from hookcheck.harness.hooks import run_script
from hookcheck.harness.platform import Pass, Platform
from hookcheck.harness.trace import StepRun
from hookcheck.harness.workspace import COPY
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
        return run_script(step, pass_)
