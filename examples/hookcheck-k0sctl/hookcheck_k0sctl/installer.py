"""The platform: calls a cluster file's hooks on a node, in k0sctl's place."""

from hookcheck.api import Node, Pass, Platform, Setting, Step, StepRun, run_script

K0S_CONFIG = Setting(
    "k0s_config",
    {"type": "string", "description": "Name the file that k0sctl would write to /etc/k0s/k0s.yaml."},
    holds_paths=True,
)


class K0sctl(Platform):
    own_files = ("/etc/k0s/k0s.yaml",)

    def is_run(self, *, has_case: bool) -> bool:
        return has_case

    def stand_ins(self) -> list[str]:
        return ["k0sctl itself: k0s is not installed, and no files are uploaded"]

    def install(self, node: Node) -> None:
        node.run(["mkdir", "-p", "/etc/k0s"], timeout=30)

    def fire(self, step: Step, pass_: Pass) -> StepRun:
        config = K0S_CONFIG.of(self.case)
        if config and step.hook.stage == "apply.after":  # On a new host, the `before` hooks do not have it yet.
            pass_.nodes[step.target].put(config, "/etc/k0s/k0s.yaml")
        return run_script(step, pass_)
