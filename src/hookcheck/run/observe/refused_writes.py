"""A plain file takes any value, so a write that the kernel would have refused is found after its step."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, replace

from hookcheck.harness.trace import Status, StepRun
from hookcheck.model.node import Node
from hookcheck.model.stand_in import KERNEL_SETTINGS, StandIn
from hookcheck.project import Project
from hookcheck.run.task_source import indentation, source_lines

_SETTLE = "/usr/libexec/hookcheck/kernel/settle"
_WENT_ON = ". Without `set -e`, the shell goes on"
_WRITES = re.compile(r">|\btee\b")
_GUARDED = re.compile(r"\|\|(?!.*\b(?:exit|return|false|die|fail|fatal)\b)|^\s*(?:el)?if .*>.*;\s*then\s*$")
_ERREXIT = re.compile(r"(?:\bset|sh)(?: +[-+]\w+| +pipefail)* +-\w*e|errexit|trap .*\bERR\b")
_BLOCK_END = ("fi", "done")
# What may follow the last command of a branch, a function or an Ansible task, or may act on that command's status.
_NO_FURTHER_COMMAND = re.compile(r"^\s*(?:else\b|elif\b|esac\b|[;})]|[\w.]+:(?:\s|$)|- |(?:exit|return)\s*$)|\$\?")
_TOLERANT_TASK = re.compile(r"(?im)^[ -]*(?:ignore_errors: *(?:yes|true)|failed_when: *(?:no|false))\b")


@dataclass(frozen=True, slots=True)
class Refusal:
    path: str
    value: str
    reason: str
    time: float  # On the node's monotonic clock.
    takes: str = ""  # The values that it would have accepted.

    def told(self, *, with_value: bool = True) -> str:
        value = json.dumps(self.value) if with_value else "this value"
        takes = f". It takes {self.takes}" if self.takes else ""
        return f"the kernel refuses {value} for {self.path}: {self.reason}{takes}"


def judged(run: StepRun, node: Node, project: Project) -> StepRun:
    """The settings get their old values back, and the step fails unless its author allowed for the error."""
    refusals = [] if run.only_calls_cluster else _take(node)
    if run.failure or not run.tasks:
        return run
    for refusal in refusals:
        task = next((each for each in reversed(run.tasks) if each.began_before(refusal.time)), run.tasks[-1])
        source, told = source_lines(run, task, project.files), refusal.told(with_value=not task.no_log)
        status = outcome(refusal, source)
        if status and (task.status is not Status.IGNORED or task.detail.endswith(_WENT_ON)):
            told += _WENT_ON if status is Status.IGNORED else ""
            tasks = tuple(replace(task, status=status, detail=told) if each is task else each for each in run.tasks)
            run = replace(run, tasks=tasks)
            if status is Status.FAILED:
                return replace(run, failure="failed", stderr=told)
    return run


def at_boot(node: Node) -> list[str]:
    return [f"at boot, {refusal.told(with_value=False)}" for refusal in _take(node)]


def has_stand_in_kernel(node: Node) -> bool:
    return any(isinstance(each, StandIn) and each.mark == KERNEL_SETTINGS for each in node.stand_ins)


def _take(node: Node) -> list[Refusal]:
    refusals = []
    if has_stand_in_kernel(node):
        for line in node.run([_SETTLE], timeout=60).stdout.splitlines():
            with suppress(ValueError, TypeError):  # Cut short by the limit on output.
                refusals.append(Refusal(**json.loads(line)))
    return refusals


def outcome(refusal: Refusal, source: list[str]) -> Status | None:
    """What the error would have made of the task or script. None if its author allowed for it."""
    lines = [line for line in source if line.strip() and not line.lstrip().startswith("#")]
    writes = [index for index, line in enumerate(lines) if _WRITES.search(line)]
    to_the_file = [index for index in writes if f"/{refusal.path.rpartition('/')[2]}" in lines[index]]
    with_the_value = [index for index in to_the_file or writes if refusal.value and refusal.value in lines[index]]
    suspects = with_the_value or to_the_file
    unguarded = [index for index in suspects if not _GUARDED.search(lines[index])]
    text = "\n".join(source)
    if _TOLERANT_TASK.search(text) or (suspects and not unguarded):
        return None
    goes_on = unguarded and not _ERREXIT.search(text) and all(_is_followed(*lines[index:]) for index in unguarded)
    return Status.IGNORED if goes_on else Status.FAILED


def _is_followed(line: str, *later: str) -> bool:
    """Whether another command plainly comes next, so that this one's status is lost."""
    if re.search(r"&&|\|\||\$\?|[\\|]\s*$", line):
        return False
    for each in later:
        if each.strip() not in _BLOCK_END:
            return indentation(each) == indentation(line) and not _NO_FURTHER_COMMAND.search(each)
        line = each
    return False
