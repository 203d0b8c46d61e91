"""The text of what ran as a task."""

from itertools import takewhile

from hookcheck.harness.trace import StepRun, TaskRun
from hookcheck.run.checks.wording import is_ansible
from hookcheck.syntax.data import ParseError
from hookcheck.syntax.files import Files


def source_lines(run: StepRun, task: TaskRun, files: Files) -> list[str]:
    """The lines of an Ansible task, or of a script's file from where the script starts."""
    try:
        first, *rest = files.text(task.span.path).splitlines()[task.span.line - 1 :] or [""]
    except ParseError:
        return []
    deeper = " " * (len(first) - len(first.lstrip()) + 1) if is_ansible(run) else ""
    return [first, *takewhile(lambda line: line.startswith(deeper) or not line.strip(), rest)]
