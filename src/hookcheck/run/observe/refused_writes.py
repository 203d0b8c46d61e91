"""A plain file takes any value, so a write that the kernel would have refused is found after its step."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import takewhile

from hookcheck.harness.trace import Status, StepRun, TaskRun
from hookcheck.model.bundle import Playbook, Role, TaskFile
from hookcheck.model.node import Node
from hookcheck.model.stand_in import KERNEL_SETTINGS, StandIn
from hookcheck.project import Project
from hookcheck.syntax.data import ParseError

_SETTLE = "/usr/libexec/hookcheck/kernel/settle"
_WRITES = re.compile(r">|\btee\b")
_GUARDED = re.compile(r"\|\|(?!.*\b(?:exit|return|false|die|fail|fatal)\b)|^\s*(?:el)?if .*>.*;\s*then\s*$")
_TOLERANT_TASK = re.compile(r"(?im)^[ -]*(?:ignore_errors: *(?:yes|true)|failed_when: *(?:no|false))\b")


@dataclass(frozen=True, slots=True)
class Refusal:
    path: str
    value: str
    reason: str
    time: float  # On the node's monotonic clock.

    def told(self, *, with_value: bool = True) -> str:
        value = json.dumps(self.value) if with_value else "this value"
        return f"the kernel refuses {value} for {self.path}: {self.reason}"


def judged(run: StepRun, node: Node, project: Project) -> StepRun:
    """The settings get their old values back, and the step fails unless its author allowed for the error."""
    refusals = _take(node)
    if run.failure or not run.tasks:
        return run
    for refusal in refusals:
        task = next((each for each in reversed(run.tasks) if each.began_before(refusal.time)), run.tasks[-1])
        if task.status is not Status.IGNORED and not _is_allowed_for(refusal, _source(run, task, project)):
            failed = replace(task, status=Status.FAILED, detail=refusal.told(with_value=not task.no_log))
            tasks = tuple(failed if each is task else each for each in run.tasks)
            return replace(run, tasks=tasks, failure="failed", stderr=failed.detail)
    return run


def at_boot(node: Node) -> list[str]:
    return [f"at boot, {refusal.told(with_value=False)}" for refusal in _take(node)]


def _take(node: Node) -> list[Refusal]:
    refusals = []
    if any(isinstance(each, StandIn) and each.mark == KERNEL_SETTINGS for each in node.stand_ins):
        for line in node.run([_SETTLE], timeout=60).stdout.splitlines():
            with suppress(ValueError, TypeError):  # Cut short by the limit on output.
                refusals.append(Refusal(**json.loads(line)))
    return refusals


def _source(run: StepRun, task: TaskRun, project: Project) -> list[str]:
    """The lines of an Ansible task, or of a script's file from where the script starts."""
    try:
        first, *rest = project.files.text(task.span.path).splitlines()[task.span.line - 1 :] or [""]
    except ParseError:
        return []
    is_task = isinstance(run.step.hook.code, Playbook | TaskFile | Role)
    deeper = " " * (len(first) - len(first.lstrip()) + 1) if is_task else ""
    return [first, *takewhile(lambda line: line.startswith(deeper) or not line.strip(), rest)]


def _is_allowed_for(refusal: Refusal, source: list[str]) -> bool:
    if _TOLERANT_TASK.search("\n".join(source)):
        return True
    writes = [line for line in source if _WRITES.search(line) and not line.lstrip().startswith("#")]
    to_the_file = [line for line in writes if f"/{refusal.path.rpartition('/')[2]}" in line]
    with_the_value = [line for line in to_the_file or writes if refusal.value and refusal.value in line]
    suspects = with_the_value or to_the_file
    return bool(suspects) and all(map(_GUARDED.search, suspects))
