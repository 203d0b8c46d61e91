"""One bundle at an earlier revision, with the values that it is run with."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from hookcheck.harness.platform import Platform
from hookcheck.harness.trace import Round, StepRun
from hookcheck.model.source import Span


@dataclass(frozen=True, slots=True, eq=False)
class Earlier:
    revision: str
    platform: Platform  # Its case has the secret values.
    values: Mapping[str, object]
    origin: str  # Of the values, in words.
    is_unchanged: bool  # Neither the bundle, nor a file that it uses, nor its values have changed since.
    copy: Path  # The top of the revision's files.
    top: Path  # The top of the work tree.
    obstacle: str = ""  # Why it cannot be run.

    def relocated(self, round_: Round) -> Round:
        """With places as `path@REVISION`, so that none is taken for a place in the work tree."""
        return replace(round_, steps=tuple(map(self._step, round_.steps)), fault=self._text(round_.fault))

    def _step(self, run: StepRun) -> StepRun:
        hook = replace(run.step.hook, span=self.span(run.step.hook.span))
        tasks = tuple(replace(task, span=self.span(task.span), detail=self._text(task.detail)) for task in run.tasks)
        return replace(run, step=replace(run.step, hook=hook), tasks=tasks, stderr=self._text(run.stderr))

    def span(self, span: Span) -> Span:
        if not span.path.is_relative_to(self.copy):
            return span
        return Span(self.top / f"{span.path.relative_to(self.copy)}@{self.revision}", span.line, span.column)

    def _text(self, text: str) -> str:
        return text.replace(f"{self.copy}/", f"{self.revision}:")
