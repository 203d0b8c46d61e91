"""The warning that an edit finds neither its pattern nor its result, and so passes without doing its work."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from hookcheck.checking import CheckContext
from hookcheck.effects.commands.sed import substitutions
from hookcheck.harness.state import Kind, Subject
from hookcheck.harness.trace import Purpose, Round, Status, StepRun, TaskRun, Trace
from hookcheck.model.effect import Verb
from hookcheck.model.node import Node
from hookcheck.run.checks.culprits import Culprits
from hookcheck.run.checks.wording import Wording, is_ansible
from hookcheck.run.observe import edits
from hookcheck.run.observe.edits import Note

_NOT_LITERAL = re.compile(r"\\g<\w+>|\\[\dntrULEul]")
_COMMENT = ("#", ";", "//")
_REMEDY = "Correct the pattern. If real nodes have such a line, give it to the case with `prepare`."


@dataclass(frozen=True, slots=True)
class Miss:
    note: Note
    run: StepRun
    task: TaskRun


def look(nodes: Mapping[str, Node], rounds: Sequence[Round]) -> list[Miss]:
    """Only a task's first run is judged: by its second, later edits may have rewritten its result."""
    *earlier, latest = rounds
    known = {(run.step.target, task.span) for each in earlier for run in each.steps for task in _ran(run)}
    misses = []
    for target, node in nodes.items():
        ran = [(run, task) for run in latest.steps if run.step.target == target for task in _ran(run)]
        for note in edits.take_notes(node):
            begun = [Miss(note, run, task) for run, task in ran if task.started <= note.time]
            if begun and (target, begun[-1].task.span) not in known and _has_missed(note, node):
                misses.append(begun[-1])
    return misses


def warnings(context: CheckContext, trace: Trace) -> Iterator[str]:
    culprits = Culprits(context)
    for misses in (each for each in trace.examined if isinstance(each, list)):
        yield from (f"{_step(miss, culprits)} {_fault(miss)}. {_REMEDY}" for miss in misses)


def lacks_result(replacement: str, text: str) -> bool:
    """False for a replacement that only removes, comments out or rearranges, as its result cannot be looked for."""
    if replacement.lstrip().startswith(_COMMENT):
        return False
    lines = [line for line in text.splitlines() if not line.lstrip().startswith(_COMMENT)]
    parts = (part for part in re.split(r"\n|\\n", replacement) if not part.lstrip().startswith(_COMMENT))
    wanted = filter(None, (re.findall(r"\w+", _NOT_LITERAL.sub(" ", part)) for part in parts))
    return any(not any(all(word in line for word in words) for line in lines) for words in wanted)


def _ran(run: StepRun) -> list[TaskRun]:
    return [task for task in run.tasks if task.started and task.status is not Status.SKIPPED]


def _has_missed(note: Note, node: Node) -> bool:
    if note.anchor:
        return True
    replacements = substitutions(note.sed)[1] if note.sed else [note.replacement]
    # Several substitutions are often alternatives, of which one has done its work.
    if not replacements or not all(lacks_result(each, note.text) for each in replacements):
        return False
    # A later step may have added the line instead. A file that is gone was only a draft.
    now = edits.text_of(node, note.path)
    return now is not None and all(lacks_result(each, now) for each in replacements)


def _step(miss: Miss, culprits: Culprits) -> str:
    wording, run = Wording(culprits.context.project.cwd), miss.run
    if is_ansible(run):
        return wording.task(miss.task)
    file = Subject(run.step.target, Kind.FILE, miss.note.path)
    lines = culprits.steps(file, (Verb.EDIT,), Round(Purpose.APPLY, steps=(run,)))
    return lines[0] if len(lines) == 1 else wording.hook(run.step.hook)


def _fault(miss: Miss) -> str:
    note = miss.note

    def quoted(text: str) -> str:
        return "" if miss.task.no_log else f" `{text}`"

    if note.anchor:
        return f"does not find its anchor{quoted(note.anchor)} in {note.path}, and adds its text at the end"
    if note.sed:
        script = quoted(substitutions(note.sed)[0])
        return f"runs sed{script}, which finds neither its pattern nor its result in {note.path}"
    return f"finds neither its pattern{quoted(note.pattern)} nor its result in {note.path}"
