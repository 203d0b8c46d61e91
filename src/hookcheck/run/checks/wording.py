"""Puts tasks, failed rounds and differences into words."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from difflib import unified_diff
from pathlib import Path
from textwrap import indent

from hookcheck.harness.state import CLUSTER, Difference, Entry, Kind, is_held
from hookcheck.harness.trace import Round, Status, StepRun, TaskRun, with_reboots
from hookcheck.model.bundle import Hook, Playbook, Role, TaskFile
from hookcheck.model.source import Span

_MAX_DIFFERENCES = 25
_MAX_LINES = 40
_MAX_WIDTH = 2000
_ONLY_TARGET = "node"
_SEE_JOURNAL = re.compile(r'\s*See "?(?:systemctl status|journalctl) .* for details\.')


@dataclass(frozen=True, slots=True)
class Wording:
    cwd: Path

    def place(self, span: Span) -> str:
        return f"{os.path.relpath(span.path, self.cwd)}:{span.line}"

    def hook(self, hook: Hook) -> str:
        return f"{hook.name} ({self.place(hook.span)})"

    def task(self, task: TaskRun) -> str:
        return f'task "{task.name}" ({self.place(task.span)})'

    def hooks(self, round_: Round) -> str:
        return ", ".join(dict.fromkeys(self.hook(run.step.hook) for run in round_.steps))

    def failure(self, round_: Round) -> str:
        """Why the round did not succeed. Empty if it did."""
        parts = [self._step_failure(run, round_.scenario) for run in round_.steps if run.failure]
        if round_.fault:
            last = f"after {self.hook(round_.steps[-1].step.hook)}, " if round_.steps else ""
            parts.append(last + round_.fault)
        return "\n".join(parts)

    def writers(self, rounds: Sequence[Round]) -> Callable[[Difference], str]:
        """For `differences`: which step of these rounds was running when a file last changed."""

        def writer(difference: Difference) -> str:
            written = difference.after.written if difference.after else 0
            runs = (run for round_ in rounds for run in round_.steps if run.step.target == difference.subject.target)
            return self.step_at(written, runs)

        return writer

    def step_at(self, moment: float, runs: Iterable[StepRun]) -> str:
        """The task or script that began last before this moment of its node's clock. Empty if none had begun."""
        working = [(run, task) for run in runs for task in run.tasks if task.began_before(moment)]
        if not working:
            return ""
        run, task = working[-1]
        return f"{self.task(task)} of {run.step.hook.name}" if is_ansible(run) else self.hook(run.step.hook)

    def log(self, rounds: Iterable[Round]) -> str:
        lines = []
        for round_ in rounds:
            for run in round_.steps:
                lines.append(f"{run.step.hook.name}{_whereabouts(run, round_.scenario)}")
                lines += (f"  {task.status:<10} {self.place(task.span)}  {task.name}" for task in with_reboots(run))
                lines += (
                    f"  {Status.FAILED if each.failure else Status.OK:<10} {self.place(each.hook.span)}"
                    f"  {each.hook.stage} {each.hook.name}"
                    for each in run.nested
                )
                lines += (f"  | {line}" for line in run.stdout.splitlines()[-_MAX_LINES:])
        return "\n".join(lines)

    def _step_failure(self, run: StepRun, scenario: str) -> str:
        hook, culprit = run.step.hook, _culprit(run)
        if culprit and is_ansible(run):
            headline = f"{hook.name} {run.failure} at {self.task(culprit)}"
        else:
            headline = f"{hook.name} ({self.place(culprit.span if culprit else hook.span)}) {run.failure}"
        said = dict.fromkeys(text.strip() for text in (run.stdout, culprit.detail if culprit else "", run.stderr))
        detail = "\n".join(filter(None, said))
        if run.journal:
            detail = _SEE_JOURNAL.sub("", detail)
        lines = [headline + _whereabouts(run, scenario)]
        lines += (f"  {line[:_MAX_WIDTH]}" for line in detail.splitlines()[-_MAX_LINES:])
        lines += (line[:_MAX_WIDTH] for line in (*run.journal.splitlines(), *run.cause.splitlines()))
        return "\n".join(lines)


def headline(failure: str) -> str:
    return failure.splitlines()[0].rstrip(":")


def is_ansible(run: StepRun) -> bool:
    return isinstance(run.step.hook.code, Playbook | TaskFile | Role)


def _culprit(run: StepRun) -> TaskRun | None:
    return next((task for task in reversed(run.tasks) if task.status in (Status.FAILED, Status.UNFINISHED)), None)


def _whereabouts(run: StepRun, scenario: str) -> str:
    return "" if run.step.target == _ONLY_TARGET else f", on {run.step.target} in the scenario {scenario}"


def subject(difference: Difference) -> str:
    _, kind, name = difference.subject
    if kind is Kind.OBJECT:
        return name
    entry = difference.after or difference.before
    noun = entry.facts["type"] if entry and kind is Kind.FILE else kind
    return f"{noun} {name if name.isprintable() else ascii(name)}"


def differences(
    found: Sequence[Difference],
    before: str,
    after: str,
    writer: Callable[[Difference], str] = lambda _: "",
    blame: str = "last written during",
    *,
    of_two_nodes: bool = False,
) -> str:
    """Each difference with its diff, whose two sides are labelled `before` and `after`."""
    groups = _across_targets(found)
    blocks = []
    for first, targets in groups[:_MAX_DIFFERENCES]:
        summary, *diff = describe(first, before, after)
        if of_two_nodes and not first.after:  # It may never have been there.
            summary, diff = "missing", _diff(first.before, Entry({}, ""), before, after)
        details = [f"{blame} {step}", *diff] if (step := writer(first)) else diff
        blocks.append("\n  ".join([f"{subject(first)}: {summary}{targets}", *details]))
    return indent("\n".join(blocks + _and_more(len(groups) - _MAX_DIFFERENCES)), "  ")


def names(found: Sequence[Difference]) -> str:
    named = [subject(first) + targets for first, targets in _across_targets(found)]
    return ", ".join([*named[:_MAX_DIFFERENCES], *_and_more(len(named) - _MAX_DIFFERENCES)])


def _across_targets(found: Sequence[Difference]) -> list[tuple[Difference, str]]:
    """One difference for each thing, and the targets on which it differs. Files come last, as they can be many."""
    groups: dict[tuple[Kind, str], list[Difference]] = {}
    for difference in sorted(found, key=lambda each: each.subject.kind is Kind.FILE):
        groups.setdefault((difference.subject.kind, difference.subject.name), []).append(difference)
    return [(group[0], on_targets([each.subject.target for each in group])) for group in groups.values()]


def on_targets(targets: list[str]) -> str:
    return "" if targets in ([_ONLY_TARGET], [CLUSTER]) else f" (on {', '.join(targets)})"


def describe(difference: Difference, before: str, after: str) -> list[str]:
    """A summary, and then the diff."""
    old, new = difference.before, difference.after
    diff = _diff(old, new, before, after)
    if old and new:
        changed = [key for key in {**old.facts, **new.facts} if old.facts.get(key) != new.facts.get(key)]
        if difference.subject.kind is Kind.OBJECT:  # Its facts are digests, some of them of secrets.
            return ["; ".join(f"{key} changed" for key in changed), *diff]
        # The digest of a short secret gives it away.
        is_told = diff or any(entry.sealed or entry.masked for entry in (old, new))
        summary = "; ".join(
            "content differs" if key == "content" and is_told else f"{key}: {_fact(old, key)} -> {_fact(new, key)}"
            for key in changed
        )
    elif difference.subject.kind is Kind.KERNEL_MODULE:
        summary = "loaded" if new else "not loaded"
    else:
        summary = "created" if new else "removed"
        if new and "target" in new.facts:
            summary += f", to {new.facts['target']}"
        if difference.subject.kind is Kind.PACKAGE and is_held(new):
            summary += ", and held"
    if new and new.sealed and "content" in new.facts:
        summary += " (not shown, as a no_log task handles this file)"
    return [summary, *diff]


def _fact(entry: Entry, key: str) -> str:
    return entry.facts.get(key) or "none"


def _diff(old: Entry | None, new: Entry | None, before: str, after: str) -> list[str]:
    old_text, new_text = (entry.masked or entry.text if entry else "" for entry in (old, new))
    if new is None or new.sealed or (old and old.sealed) or old_text is None or new_text is None:
        return []
    lines = list(unified_diff(old_text.splitlines(), new_text.splitlines(), before, after, lineterm="", n=2))
    return [line[:_MAX_WIDTH] for line in lines[:_MAX_LINES]] + _and_more(len(lines) - _MAX_LINES)


def _and_more(count: int) -> list[str]:
    return [f"... and {count} more"] if count > 0 else []
