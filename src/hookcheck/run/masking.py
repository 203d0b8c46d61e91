"""Keeps a case's secret values out of what is reported: messages, output and diffs."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from hookcheck.run.state import Difference, Entry
from hookcheck.run.trace import Round, StepRun
from hookcheck.run.verdict import Verdict

_SHORTEST = 4  # Anything shorter turns up in unrelated words.
_MASK = "********"


@dataclass(frozen=True, slots=True)
class Mask:
    secrets: Mapping[str, object] | None

    def text(self, text: str) -> str:
        words = sorted(_words(self.secrets), key=len, reverse=True)
        return re.sub("|".join(map(re.escape, words)), _MASK, text) if words else text

    def round(self, round_: Round) -> Round:
        if not self.secrets:
            return round_
        return replace(
            round_,
            steps=tuple(map(self._step, round_.steps)),
            changes=tuple(map(self._difference, round_.changes)),
            drift=tuple(map(self._difference, round_.drift)),
            fault=self.text(round_.fault),
        )

    def verdict(self, verdict: Verdict) -> Verdict:
        """Names, and what the watcher saw, are judged as they are: they can be masked only once they are in words."""
        return replace(
            verdict,
            message=self.text(verdict.message),
            warnings=tuple(map(self.text, verdict.warnings)),
            notes=tuple(map(self.text, verdict.notes)),
        )

    def _step(self, run: StepRun) -> StepRun:
        tasks = tuple(replace(task, name=self.text(task.name), detail=self.text(task.detail)) for task in run.tasks)
        return replace(run, tasks=tasks, stderr=self.text(run.stderr), stdout=self.text(run.stdout))

    def _difference(self, difference: Difference) -> Difference:
        return replace(difference, before=self._entry(difference.before), after=self._entry(difference.after))

    def _entry(self, entry: Entry | None) -> Entry | None:
        return replace(entry, text=self.text(entry.text)) if entry and entry.text else entry


def _words(value: object) -> Iterator[str]:
    """Line by line, as a template may indent a key or a certificate."""
    if isinstance(value, Mapping | list):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _words(item)
    elif isinstance(value, str):
        yield from (line.strip() for line in value.splitlines() if len(line.strip()) >= _SHORTEST)
