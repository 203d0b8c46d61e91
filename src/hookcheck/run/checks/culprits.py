"""Finds the step behind what leaves no time of writing, such as a deletion, from what lint expects of the hooks."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from hookcheck.checking import CheckContext
from hookcheck.effects.analyser import Analyser
from hookcheck.harness.state import Kind, Subject
from hookcheck.harness.trace import Round, Status, StepRun, TaskRun
from hookcheck.lint.judging import analyser_for
from hookcheck.model.bundle import Hook
from hookcheck.model.effect import Change, Effect, Resource, Verb
from hookcheck.model.errors import PluginError
from hookcheck.model.holes import fill
from hookcheck.model.source import Span
from hookcheck.plugins import blaming
from hookcheck.run.checks.wording import Wording, is_ansible
from hookcheck.run.task_source import source_lines

_RESOURCES = {
    Kind.FILE: Resource.FILE,
    Kind.UNIT: Resource.UNIT,
    Kind.USER: Resource.ACCOUNT,
    Kind.GROUP: Resource.ACCOUNT,
    Kind.PACKAGE: Resource.PACKAGE,
    Kind.OBJECT: Resource.OBJECT,
}


@dataclass
class Culprits:
    """A hook is analysed only when it is asked about, so a run that passes pays nothing."""

    context: CheckContext
    _analyser: Analyser | None = None
    _effects: dict[tuple[Span, str], Sequence[Effect]] = field(default_factory=dict)

    def expected(self, hook: Hook) -> Sequence[Effect]:
        key = hook.span, hook.stage
        if key not in self._effects:
            self._analyser = self._analyser or analyser_for(self.context.project, self.context.services.plugins)
            self._effects[key] = ()
            with suppress(PluginError), blaming(f"the analysis of {hook.name}"):  # The lint item tells of it.
                self._effects[key] = self._analyser.analyse(hook).effects
        return self._effects[key]

    def steps(self, subject: Subject, verbs: Sequence[Verb], round_: Round) -> list[str]:
        """The tasks, and the lines of scripts, that ran in this round and may have done one of these to `subject`."""
        wording = Wording(self.context.project.cwd)
        found = []
        for run in round_.steps:
            if subject.kind is not Kind.OBJECT and run.step.target != subject.target:
                continue
            for effect in _about(subject, verbs, self.expected(run.step.hook)) or _about(subject, verbs, run.observed):
                if not is_ansible(run):
                    found.append(f"{run.step.hook.name} ({wording.place(effect.span)})")
                elif task := next(_tasks_of(effect, run), None):
                    found.append(wording.task(task))
        return list(dict.fromkeys(found))

    def mentioning(self, pattern: str, target: str, round_: Round) -> list[str]:
        """The tasks and commands that ran and whose text has this pattern. It is for what lint has no effect for."""
        wording = Wording(self.context.project.cwd)
        found = []
        for run in (run for run in round_.steps if run.step.target == target):
            commands = (each for each in run.commands if re.search(pattern, each.text))
            found += [f"{run.step.hook.name} ({wording.place(each.span)})" for each in commands]
            tasks = (task for task in run.tasks if task.status is not Status.SKIPPED and not task.preparatory)
            if is_ansible(run):
                found += [wording.task(task) for task in tasks if re.search(pattern, self._text(run, task))]
        return list(dict.fromkeys(found))

    def _text(self, run: StepRun, task: TaskRun) -> str:
        return "\n".join(source_lines(run, task, self.context.project.files))


def is_named(change: Change, subject: Subject) -> bool:
    """A name of which nothing is known names nothing."""
    if change.resource is not _RESOURCES.get(subject.kind) or not fill(change.name, "").strip("/"):
        return False
    glob = fill(change.name, "*").rstrip("/")
    names = [subject.name, subject.name.removesuffix(".service")]
    if subject.kind is Kind.FILE and change.verb is Verb.DELETE:
        names += map(str, PurePosixPath(subject.name).parents)
    return any(fnmatchcase(name, glob) for name in names)


def _about(subject: Subject, verbs: Sequence[Verb], effects: Iterable[Effect]) -> list[Effect]:
    return [each for each in effects if each.change.verb in verbs and is_named(each.change, subject)]


def _tasks_of(effect: Effect, run: StepRun) -> Iterator[TaskRun]:
    for span in (effect.span, *effect.runners):
        line = _start_of_task(span, run)
        yield from (
            task
            for task in run.tasks
            if (task.span.path, task.span.line) == (span.path, line) and task.status is not Status.SKIPPED
        )


def _start_of_task(span: Span, run: StepRun) -> int:
    return max((t.span.line for t in run.tasks if t.span.path == span.path and t.span.line <= span.line), default=0)
