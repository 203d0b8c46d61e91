"""How a resumed run differs from an unbroken one, and which of that is the author's fault."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from hookcheck.harness.state import Difference, Kind
from hookcheck.harness.stops import Stop
from hookcheck.harness.trace import Round, Status
from hookcheck.run.checks.comparison import Comparison, compare
from hookcheck.run.checks.resumable.attempts import Attempt

_RANDOM_NAME = re.compile(r"[._-](?:\d{2,}|(?=[a-z0-9]*[A-Z])[A-Za-z0-9]{6,10})(?:\.te?mp)?\Z")


@dataclass(frozen=True, slots=True)
class Outcome:
    comparison: Comparison  # Its faults leave out the two below.
    unnotified: tuple[Difference, ...]  # They come from a step in `lost`.
    drafts: tuple[Difference, ...]  # Temporary files that the stopped run had no time to remove.
    lost: tuple[Stop, ...]  # Notified steps that ran in neither half.


def outcome_of(attempt: Attempt, resumed: Round, control: Sequence[Round]) -> Outcome:
    found = compare(attempt.scenario.unbroken, [attempt.stopped, resumed], control, is_same_work=True)
    stops = attempt.scenario.stops
    later = stops[stops.index(attempt.stop) + 1 :]
    lost = tuple(stop for stop in later if stop.is_notified and not _ran(stop, resumed))
    faults, unnotified, drafts = [], [], []
    for difference in found.faults:
        if _is_draft(difference, attempt):
            drafts.append(difference)
        elif lost and _comes_from(lost, difference, later, resumed):
            unnotified.append(difference)
        else:
            faults.append(difference)
    return Outcome(replace(found, faults=tuple(faults)), tuple(unnotified), tuple(drafts), lost)


def _ran(stop: Stop, round_: Round) -> bool:
    runs = [run for run in round_.steps if run.step.target == stop.target]
    if stop.position.is_command:
        return any(command.span == stop.span for run in runs for command in run.commands)
    return any(task.span == stop.span and task.status is not Status.SKIPPED for run in runs for task in run.tasks)


def _comes_from(lost: Sequence[Stop], difference: Difference, later: Sequence[Stop], resumed: Round) -> bool:
    """Whether each step that should have changed it was lost, or ran on what a lost step should have left."""
    writers = [stop for stop in later if difference.subject in stop.changed]
    if not writers:  # A restarted service may write it a moment after the last step.
        return difference.before is not None and difference.after is None
    if difference.subject.kind is Kind.UNIT and writers[-1].position.is_command:
        return False  # A script's restart is all that starts the unit.
    downstream = later[later.index(lost[0]) :]
    # A task behind `creates:` reports as if it ran, so a file that is missing needs a lost writer.
    if difference.after is None and not any(stop in lost for stop in writers):
        return False
    return writers[-1] in lost or all(stop in downstream and _ran(stop, resumed) for stop in writers)


def _is_draft(difference: Difference, attempt: Attempt) -> bool:
    subject = difference.subject
    left = {change.subject: change.after for change in attempt.stopped.drift if change.before is None}
    if subject.kind is not Kind.FILE or difference.before or subject not in left:
        return False
    makers = (stop for stop in attempt.scenario.stops if stop.makes_drafts)
    shapes = {_shape(PurePosixPath(each.name)) for stop in makers for each in stop.changed}
    path = PurePosixPath(subject.name)
    kept = {change.subject for change in attempt.scenario.unbroken[-1].drift}
    names = ((each, subject._replace(name=str(each))) for each in (path, *path.parents))
    temporary = (each for each, it in names if it in left and it not in kept)
    return any(_shape(each) in shapes or _RANDOM_NAME.search(each.name) for each in temporary)


def _shape(path: PurePosixPath) -> tuple[PurePosixPath, int]:
    """What two names from one template share."""
    return path.parent, len(path.name)
