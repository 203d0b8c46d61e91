"""Keeps secrets out of what is reported: a case's secret values, the data of Secrets, and what `no_log` covers."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from hookcheck.harness.state import Difference, Entry, Kind
from hookcheck.harness.trace import Round, StepRun
from hookcheck.model.verdict import CheckResult
from hookcheck.secrets import secret_data
from hookcheck.secrets.finder import scalars_in
from hookcheck.secrets.masker import SHORTEST_PART, Masker


class Mask(Masker):
    """Masks what a run has seen and said."""

    def verdict(self, verdict: CheckResult) -> CheckResult:
        """Names, and what the watcher saw, are judged as they are: they can be masked only once they are in words."""
        return replace(
            verdict,
            message=self.text(verdict.message),
            warnings=tuple(map(self.text, verdict.warnings)),
            notes=tuple(map(self.text, verdict.notes)),
            log=self.text(verdict.log),
        )

    def round(self, round_: Round, sealed: frozenset[str] = frozenset()) -> Round:
        """Before its texts are shortened for a message, which could leave half a secret. `sealed` are files' paths."""
        return replace(
            round_,
            steps=tuple(map(self._step, round_.steps)),
            changes=tuple(self._difference(each, sealed) for each in round_.changes),
            drift=tuple(self._difference(each, sealed) for each in round_.drift),
            fault=self.text(round_.fault),
            journal=self.text(round_.journal),
        )

    def _step(self, run: StepRun) -> StepRun:
        tasks = tuple(replace(task, name=self.text(task.name), detail=self.text(task.detail)) for task in run.tasks)
        run = replace(run, journal=self.text(run.journal), cause=self.text(run.cause))
        return replace(run, tasks=tasks, stderr=self.text(run.stderr), stdout=self.text(run.stdout))

    def _difference(self, difference: Difference, sealed: frozenset[str]) -> Difference:
        old, new = difference.before, difference.after
        if difference.subject.kind is Kind.FILE and difference.subject.name in sealed:
            return replace(
                difference, before=old and replace(old, sealed=True), after=new and replace(new, sealed=True)
            )
        return replace(difference, before=self._entry(old, None), after=self._entry(new, old))

    def _entry(self, entry: Entry | None, earlier: Entry | None) -> Entry | None:
        if not entry or entry.packaged or not entry.text or (masked := self.text(entry.text)) == entry.text:
            return entry
        was = earlier.text or "" if earlier else ""
        same, look_alike = set(was.split("\n")), set(self.text(was).split("\n"))
        lines = (
            f"{shown}  (a secret changed)" if line not in same and shown in look_alike and shown != line else shown
            for line, shown in zip(entry.text.split("\n"), masked.split("\n"), strict=True)
        )
        return replace(entry, masked="\n".join(lines))


def conceal(rounds: Sequence[Round], known: Iterable[object]) -> tuple[tuple[Round, ...], tuple[str, ...]]:
    """The rounds masked, and every secret: those that were `known`, and those that the rounds brought to light."""
    written = [change for round_ in rounds for change in round_.changes if _written_unlogged(change, round_)]
    tasks = [task for round_ in rounds for task in round_.tasks]
    sealed = frozenset([*(change.subject.name for change in written), *(path for t in tasks for path in t.sealed)])
    secrets = {
        *scalars_in(list(known)),
        *(secret for round_ in rounds for run in round_.steps for secret in run.secrets),
        *(line for change in written for line in _added_lines(change)),
        *(secret for round_ in rounds for text in _texts(round_) for secret in secret_data.in_text(text)),
    }
    mask = Mask(list(secrets))
    return tuple(mask.round(round_, sealed) for round_ in rounds), tuple(sorted(secrets))


def _written_unlogged(change: Difference, round_: Round) -> bool:
    if change.subject.kind is not Kind.FILE or not change.after or change.after.packaged:
        return False
    runs = [run for run in round_.steps if run.step.target == change.subject.target]
    return any(task.no_log and task.was_running(change.after.written) for run in runs for task in run.tasks)


def _added_lines(change: Difference) -> set[str]:
    old, new = (set((entry.text or "").splitlines()) if entry else set() for entry in (change.before, change.after))
    return {line for line in new - old if len(line.strip()) >= SHORTEST_PART or len(new) == 1}


def _texts(round_: Round) -> Iterator[str]:
    yield from (task.detail for task in round_.tasks)
    yield from (text for run in round_.steps for text in (run.stdout, run.stderr, run.journal))
    yield round_.journal
    for change in round_.changes:
        if change.subject.kind is Kind.FILE:
            yield from (entry.text for entry in (change.before, change.after) if entry and entry.text)
