"""Step coverage: the hooks and tasks of a bundle that none of its cases reached."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from hookcheck.effects.outline.walk import outline
from hookcheck.effects.resolver import entry_files
from hookcheck.harness.trace import Status, Trace
from hookcheck.model.bundle import Bundle, Code, Playbook, Role, TaskFile
from hookcheck.model.source import Span
from hookcheck.syntax.files import Files

# Ansible reports no result for these. The tasks that they lead to are counted instead.
_SILENT = frozenset(
    {"meta", "include", "include_role", "include_tasks", "import_playbook", "import_role", "import_tasks"}
)


@dataclass(frozen=True, slots=True, order=True)
class Unreached:
    span: Span
    name: str  # With its noun: `task "Install chrony"`, or `hook seal.sh` if none of the hook ran.


def unreached(bundle: Bundle, traces: Iterable[Trace], files: Files) -> tuple[Unreached, ...]:
    """A task is reached if it started in any round, whatever came of it. One that was skipped is not."""
    runs = [run for trace in traces for round_ in trace.rounds for run in round_.steps]
    fired = {(run.step.hook.name, run.step.hook.span) for run in runs}
    fired |= {(each.hook.name, each.hook.span) for run in runs for each in run.nested}
    fired |= {(hook.name, hook.span) for run in runs for hook in run.rendered}
    reached = {(t.span.path, t.span.line) for run in runs for t in run.tasks if t.status is not Status.SKIPPED}

    missed = {Unreached(idle.span, f"hook {idle.name}") for idle in bundle.idle}
    for hook in bundle.hooks:
        if (hook.name, hook.span) in fired:
            missed.update(t for t in _tasks(hook.code, files) if (t.span.path, t.span.line) not in reached)
        elif not any(idle.name == hook.name for idle in bundle.idle):
            missed.add(Unreached(hook.span, f"hook {hook.name}"))
    return tuple(sorted(missed))


def _tasks(code: Code, files: Files) -> Iterator[Unreached]:
    for path in _entry_points(code, files):
        found = outline(path, files, code.inventory if isinstance(code, TaskFile) else None)
        for noun, tasks in (("task", found.tasks), ("handler", found.handlers)):
            for task in tasks:
                if task.action and task.action.module not in _SILENT:
                    yield Unreached(task.span, f'{noun} "{task.node.get("name") or task.action.module}"')


def _entry_points(code: Code, files: Files) -> list[Path]:
    if isinstance(code, Role):
        return [path for kind in ("tasks", "handlers") for path in entry_files(files, code.path / kind, "main")]
    return [code.path] if isinstance(code, Playbook | TaskFile) else []
