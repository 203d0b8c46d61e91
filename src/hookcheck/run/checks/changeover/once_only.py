"""The differences that come from hooks which fire only once in a node's life. No later run could have made them up."""

import re
from collections.abc import Sequence
from contextlib import suppress

from hookcheck.harness.state import CLUSTER, Difference, Entry, Kind
from hookcheck.harness.trace import Round, StepRun
from hookcheck.run.checks.comparison import Comparison
from hookcheck.syntax.data import ParseError
from hookcheck.syntax.files import Files


def differences(found: Comparison, later: Sequence[Round], files: Files) -> list[Difference]:
    """`later` are the rounds that met nodes which were set up."""
    again = {run.step.hook.name for round_ in later for run in round_.steps}
    runs = [run for round_ in found.reference for run in round_.steps if run.step.hook.name not in again]
    once = {run.step.hook.name for run in runs}
    return [fault for fault in found.faults if once and _is_from(once, fault, found, _source(runs, fault, files))]


def _is_from(hooks: set[str], fault: Difference, found: Comparison, source: str) -> bool:
    target, kind, name = fault.subject
    if kind is Kind.FILE:
        writer = _writer(found.reference, target, fault.before) or _writer(found.tried, target, fault.after)
        return writer in hooks if writer else name in source
    # Only files have times, so anything else goes by whether such a hook names it.
    word = re.split(r"[ /]", name.removesuffix(".service"))[-1]
    return bool(re.search(rf"(?<![\w-]){re.escape(word)}(?![\w-])", source))


def _writer(rounds: Sequence[Round], target: str, file: Entry | None) -> str:
    runs = (run for round_ in rounds for run in round_.steps if run.step.target == target)
    begun = [run.step.hook.name for run in runs if file and any(task.began_before(file.written) for task in run.tasks)]
    return begun[-1] if begun else ""


def _source(runs: Sequence[StepRun], fault: Difference, files: Files) -> str:
    there = (run for run in runs if fault.subject.target in (run.step.target, CLUSTER))
    texts = []
    for path in {task.span.path for run in there for task in run.tasks}:
        with suppress(ParseError):
            texts.append(files.text(path))
    return "\n".join(texts)
