"""Tells which stand-ins a round touched, by the signs that each declares."""

import json
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from hookcheck.harness.trace import Round, Status, StepRun, TaskRun
from hookcheck.harness.volatile import any_of
from hookcheck.model.bundle import Playbook, Program, Role, ShellScript, TaskFile
from hookcheck.model.stand_in import StandIn
from hookcheck.run.task_source import first_block
from hookcheck.syntax.data import ParseError
from hookcheck.syntax.files import Files

_COMMENT = re.compile(r"(?m)(?:^|\s)#.*")
_TITLE = re.compile(r"\s*-\s+name:")
_CONDITION = re.compile(r"(?s)\bwhen:.*?(?=\n\s*[\w.]+:|\Z)")
_EXPRESSION = re.compile(r"(?s)\{[{%].*?[}%]\}")
_INCLUDED_FILE = re.compile(r"\b(?:include|import)_tasks:.*")
_ONLY_TEXT = r"(?m)^[ -]{%d}(?:ansible\.builtin\.)?(?:set_fact|debug|fail):"


def touched(
    stand_ins: Iterable[str], round_: Round, marks: Collection[str], values: Mapping[str, object], files: Files
) -> tuple[str, ...]:
    """`marks` are the lines that the stand-in programs logged meanwhile."""
    subjects = [f"{change.subject.kind}:{change.subject.name}" for change in round_.changes]
    subjects += (f"{each.change.resource}:{each.change.name}" for run in round_.steps for each in run.observed)
    source = _COMMENT.sub("", "\n".join(text for run in round_.steps for text in _source(run, files)))
    if round_.steps:
        source += f"\n{json.dumps(dict(values), default=str)}"
    return tuple(each for each in stand_ins if isinstance(each, StandIn) and _is_touched(each, subjects, marks, source))


def _is_touched(stand_in: StandIn, subjects: Sequence[str], marks: Collection[str], source: str) -> bool:
    if stand_in.mark and stand_in.mark in marks:
        return True
    if stand_in.words and re.search(stand_in.words, source):
        return True
    return bool(stand_in.subjects) and any(map(any_of(stand_in.subjects).fullmatch, subjects))


def _source(run: StepRun, files: Files) -> Iterator[str]:
    code = run.step.hook.code
    if isinstance(code, ShellScript):
        yield code.text
    elif isinstance(code, Program):
        yield " ".join(code.argv)
        yield _text(code.script, files) if code.script else ""
    elif isinstance(code, Playbook | TaskFile | Role):
        # Implicit fact gathering has the place of its whole play.
        tasks = [task for task in run.tasks if task.name != "Gathering Facts"]
        lines = {path: _text(path, files).splitlines() for path in {task.span.path for task in tasks}}
        yield from (_of_task(task, lines[task.span.path]) for task in tasks)


def _text(path: Path, files: Files) -> str:
    try:
        return files.glance(path)
    except ParseError:  # It is not one of the project's files.
        return ""


def _of_task(task: TaskRun, lines: Sequence[str]) -> str:
    """Without its title. Of a skipped task only the condition was read, and a fact or a message is mere text."""
    first, *body = first_block(lines[task.span.line - 1 :])
    text = "\n".join(["" if _TITLE.match(first) else first, *body])
    conditions = _CONDITION.findall(text)
    if task.status is Status.SKIPPED:
        return "\n".join(conditions)
    if re.search(_ONLY_TEXT % (len(first) - len(first.lstrip(" -"))), text):
        return "\n".join([*conditions, *_EXPRESSION.findall(text)])
    return _INCLUDED_FILE.sub(lambda line: " ".join(_EXPRESSION.findall(line[0])), text)
