"""A hook's tasks, commands and redirections as one sequence, so that a rule can treat Ansible and shell alike."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from hookcheck.api import Activity, Change, CommandCall, Effect, Hole, Inspection, Problem, TaskCall, hole_names, show

RUNNERS = frozenset({"command", "shell", "raw", "script", "expect"})
_TEARDOWN = re.compile(r"(?<![a-z])(reset|teardown|uninstall|clean(up)?|destroy|remove)(?![a-z])")


@dataclass(frozen=True, slots=True, eq=False)
class Step:
    source: TaskCall | CommandCall | Effect  # An effect is one that a command or a redirection has.
    task: TaskCall | None  # The task that it is, or that runs it.
    changes: tuple[Change, ...] = ()

    @property
    def module(self) -> str:
        return self.source.module if isinstance(self.source, TaskCall) else ""

    @property
    def args(self) -> Mapping[str, Any]:
        return self.source.args if isinstance(self.source, TaskCall) else {}

    @property
    def program(self) -> str:
        return self.source.name if isinstance(self.source, CommandCall) else ""

    @property
    def words(self) -> tuple[str, ...]:
        return self.source.args if isinstance(self.source, CommandCall) else ()

    @property
    def operands(self) -> list[str]:
        return [word for word in self.words if not word.startswith("-")]

    @property
    def is_deferred(self) -> bool:
        return not isinstance(self.source, TaskCall) and self.source.deferred

    @property
    def is_handler(self) -> bool:
        return any(hop.notifies for hop in self.source.via)

    @property
    def is_local(self) -> bool:
        return bool(self.task and self.task.is_local)

    def text(self, *names: str) -> str:
        """The first of these arguments that is given."""
        return next((str(self.args[name]) for name in names if name in self.args), "")

    def flag(self, name: str) -> bool | None:
        """False if it is not given, and None if it is not known."""
        return self.source.flag(name) if isinstance(self.source, TaskCall) else False

    def has_option(self, letter: str, *long: str) -> bool:
        return any(word in long or re.fullmatch(rf"-[A-Za-z]*{letter}[A-Za-z]*", word) for word in self.words)

    def path(self, operand: str) -> str:
        """An operand of its command, seen from the working directory."""
        cwd = self.source.cwd if isinstance(self.source, CommandCall) else ""
        is_relative = not starts_with_hole(operand) and not operand.startswith(("/", "~"))
        return (f"{cwd}/{operand}" if cwd and is_relative else operand).rstrip("/")

    def problem(self, rule: str, message: str, remedy: str = "") -> Problem:
        source = self.source
        return Problem(rule, show(message), source.span, source.via, show(remedy), stage=source.stage)


def starts_with_hole(text: str) -> bool:
    return text.startswith(tuple(Hole))


def lines_of(content: str) -> list[str]:
    """Without empty ones, and without Ansible's banner, which is a comment although its text is not known."""
    lines = filter(None, map(str.strip, content.splitlines()))
    return [line for line in lines if not any("ansible_managed" in name for name in hole_names(line))]


def is_scratch(path: str) -> bool:
    return f"{path}/".startswith(("/tmp/", "/var/tmp/", "/dev/shm/")) or Hole.SCRATCH.within(path)


def tears_down(step: Step, inspection: Inspection) -> bool:
    """Whether it belongs to code that takes a set-up away again."""
    spans = (step.source.span, *(hop.span for hop in step.source.via))
    root = inspection.bundle.path.parent
    names = ["/".join(part for part in span.path.parts if part not in root.parts) for span in spans]
    conditions = step.task.conditions if step.task else ()
    is_for_absent = any(re.search(r"""==\s*['"]absent""", condition) for condition in conditions)
    return is_for_absent or any(_TEARDOWN.search(name) for name in names)


def sequences(inspection: Inspection) -> list[list[Step]]:
    """The steps of each hook, in order. Ask for it through `inspection.shared`."""
    return [list(_steps(activity)) for activity in inspection.activities]


def _steps(activity: Activity) -> Iterator[Step]:
    if not activity.calls:
        yield from _shell_steps(activity, None, range(len(activity.effects)), range(len(activity.commands)))
    for call in activity.calls:
        if call.module in RUNNERS:
            yield Step(call, call)
            yield from _shell_steps(activity, call, call.effects, call.commands)
        else:
            effects = activity.effects[call.effects.start : call.effects.stop]
            yield Step(call, call, tuple(effect.change for effect in effects if not effect.deferred))
            yield from (Step(effect, call, (effect.change,)) for effect in effects if effect.deferred)


def _shell_steps(activity: Activity, task: TaskCall | None, effects: range, commands: range) -> Iterator[Step]:
    done = effects.start
    for command in activity.commands[commands.start : commands.stop]:
        yield from (Step(effect, task, (effect.change,)) for effect in activity.effects[done : command.position])
        done = max(done, command.position)
        yield Step(command, task)
    yield from (Step(effect, task, (effect.change,)) for effect in activity.effects[done : effects.stop])
