"""Runs a shell script that is already in the node. The whole script counts as one task."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from hookcheck.harness.following import Following
from hookcheck.harness.trace import Status, StepRun, TaskRun
from hookcheck.model.bundle import Step
from hookcheck.model.node import Node
from hookcheck.model.source import Span, Text

_KEPT_CHARACTERS = 4000
_ONE_STREAM = ("/bin/sh", "-c", 'exec "$@" 2>&1', "sh")


@dataclass(frozen=True, slots=True)
class NodeScript:
    interpreter: Sequence[str]
    path: str  # In the node.
    text: Text
    cwd: str = "/"
    environment: Mapping[str, str] = field(default_factory=dict)
    arguments: Sequence[str] = ()

    def run(self, node: Node, step: Step, timeout: float) -> StepRun:
        following = Following(node, self.interpreter, self.path, self.text)
        return following.finish(self._run(node, step, timeout))

    def _run(self, node: Node, step: Step, timeout: float) -> StepRun:
        started = _clock(node)
        argv = [*_ONE_STREAM, *self.interpreter, self.path, *self.arguments]
        done = node.run(argv, cwd=self.cwd, env=self.environment, timeout=timeout)
        output = (done.stdout + done.stderr).decode(errors="replace")[-_KEPT_CHARACTERS:].strip()
        shown = output.replace(self.path, step.hook.name)
        if done.timed_out:
            status, failure = Status.UNFINISHED, f"did not finish in {timeout:g} s"
        elif done.code:
            status, failure = Status.FAILED, f"failed (exit status {done.code})"
        else:
            status, failure = Status.OK, ""
        span = (self._complaint(output) if failure else None) or step.hook.span
        task = TaskRun(step.hook.name, span, status, shown if failure else "", started=started)
        return StepRun(step, (task,), failure, stdout="" if failure else shown)

    def _complaint(self, output: str) -> Span | None:
        """The line that the shell's last words are about."""
        found = re.match(rf"{re.escape(self.path)}: (?:line )?(\d+):", output.rpartition("\n")[2])
        starts = [line.start() for line in re.finditer(r"(?m)^", self.text)]
        return self.text.span(starts[int(found[1]) - 1]) if found and 0 < int(found[1]) <= len(starts) else None


def interpreter_of(text: str) -> list[str]:
    shebang = re.match(r"#![ \t]*(\S.*)", text)
    return shebang[1].strip().split(maxsplit=1) if shebang else ["/bin/sh"]


def environment_of(values: Mapping[str, object]) -> dict[str, str]:
    return {name: value if isinstance(value, str) else json.dumps(value) for name, value in values.items()}


def _clock(node: Node) -> float:
    answer = node.run(["python3", "-ISc", "import time; print(time.monotonic())"], timeout=30).stdout
    try:
        return float(answer)
    except ValueError:  # The node is broken, as the script is about to show.
        return 0
