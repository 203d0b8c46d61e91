"""Puts tasks, failed rounds and differences into words."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import unified_diff
from pathlib import Path
from textwrap import indent

from hookcheck.model.source import Span
from hookcheck.run.state import Difference, Entry, Kind
from hookcheck.run.trace import Round, Status, StepRun, TaskRun

_MAX_DIFFERENCES = 25
_MAX_LINES = 40
_NO_NETWORK = (
    "network is unreachable",
    "temporary failure in name resolution",
    "temporary failure resolving",
    "could not resolve",
    "name or service not known",
    "failed to update apt cache",
)


@dataclass(frozen=True, slots=True)
class Wording:
    cwd: Path

    def place(self, span: Span) -> str:
        return f"{os.path.relpath(span.path, self.cwd)}:{span.line}"

    def task(self, task: TaskRun) -> str:
        return f'task "{task.name}" ({self.place(task.span)})'

    def hooks(self, round_: Round) -> str:
        hooks = (run.step.hook for run in round_.steps)
        return ", ".join(dict.fromkeys(f"{hook.name} ({self.place(hook.span)})" for hook in hooks))

    def failure(self, round_: Round) -> str:
        """Why the round did not succeed. Empty if it did."""
        parts = [self._step_failure(run) for run in round_.steps if run.failure]
        if round_.fault:
            parts.append(f"after {self.hooks(round_)}, {round_.fault}" if round_.steps else round_.fault)
        return "\n".join(parts)

    def log(self, rounds: Iterable[Round]) -> str:
        tasks = (task for round_ in rounds for task in round_.tasks)
        return "\n".join(f"{task.status:<10} {self.place(task.span)}  {task.name}" for task in tasks)

    def _step_failure(self, run: StepRun) -> str:
        culprit = next((t for t in reversed(run.tasks) if t.status in (Status.FAILED, Status.UNFINISHED)), None)
        if culprit:
            headline = f"{run.step.hook.name} {run.failure} at {self.task(culprit)}"
        else:
            headline = f"{run.step.hook.name} ({self.place(run.step.hook.span)}) {run.failure}"
        detail = "\n".join(filter(None, (culprit.detail if culprit else "", run.stderr)))
        lines = [headline, *(f"  {line}" for line in detail.splitlines()[-_MAX_LINES:])]
        if any(sign in detail.lower() for sign in _NO_NETWORK):
            lines.append("This looks like a need for the network, and a node has none.")
        return "\n".join(lines)


def subject(difference: Difference) -> str:
    _, kind, name = difference.subject
    entry = difference.after or difference.before
    noun = entry.facts["type"] if entry and kind is Kind.FILE else kind
    return f"{noun} {name if name.isprintable() else ascii(name)}"


def differences(found: Sequence[Difference], before: str, after: str) -> str:
    """Each difference with its diff, whose two sides are labelled `before` and `after`."""
    blocks = [_difference(difference, before, after) for difference in found[:_MAX_DIFFERENCES]]
    return indent("\n".join(blocks + _and_more(len(found) - _MAX_DIFFERENCES)), "  ")


def names(found: Sequence[Difference]) -> str:
    return ", ".join([*map(subject, found[:_MAX_DIFFERENCES]), *_and_more(len(found) - _MAX_DIFFERENCES)])


def _difference(difference: Difference, before: str, after: str) -> str:
    old, new = difference.before, difference.after
    diff = _diff(old, new, before, after)
    if old and new:
        changed = [key for key in {**old.facts, **new.facts} if old.facts.get(key) != new.facts.get(key)]
        summary = "; ".join(
            "content differs" if key == "content" and diff else f"{key}: {_fact(old, key)} -> {_fact(new, key)}"
            for key in changed
        )
    else:
        summary = "created" if new else "removed"
    return "\n".join([f"{subject(difference)}: {summary}", *(f"  {line}" for line in diff)])


def _fact(entry: Entry, key: str) -> str:
    return entry.facts.get(key) or "none"


def _diff(old: Entry | None, new: Entry | None, before: str, after: str) -> list[str]:
    old_text, new_text = (entry.text if entry else "" for entry in (old, new))
    if old_text is None or new_text is None:
        return []
    lines = list(unified_diff(old_text.splitlines(), new_text.splitlines(), before, after, lineterm="", n=2))
    return lines[:_MAX_LINES] + _and_more(len(lines) - _MAX_LINES)


def _and_more(count: int) -> list[str]:
    return [f"... and {count} more"] if count > 0 else []
