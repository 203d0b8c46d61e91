"""The text of what ran as a task."""

from collections.abc import Sequence
from itertools import takewhile

from hookcheck.harness.trace import StepRun, TaskRun
from hookcheck.run.checks.wording import is_ansible
from hookcheck.syntax.data import ParseError
from hookcheck.syntax.files import Files


def source_lines(run: StepRun, task: TaskRun, files: Files) -> list[str]:
    """The lines of an Ansible task, or of a script's file from where the script starts."""
    try:
        lines = files.text(task.span.path).splitlines()[task.span.line - 1 :] or [""]
    except ParseError:
        return []
    return first_block(lines) if is_ansible(run) else lines


def first_block(lines: Sequence[str]) -> list[str]:
    """The first line, and those that are nested in it."""
    first, *rest = lines or [""]
    return [first, *takewhile(lambda line: not line.strip() or indentation(line) > indentation(first), rest)]


def indentation(line: str) -> int:
    return len(line) - len(line.lstrip())
