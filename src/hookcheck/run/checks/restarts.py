"""The warning that a second run restarts a service, which the state does not show."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from hookcheck.checking import CheckContext
from hookcheck.harness import volatile
from hookcheck.harness.state import Kind, Subject
from hookcheck.harness.trace import Purpose, Round, StepRun, Trace, reboots_in
from hookcheck.model.effect import Effect, Resource, Verb
from hookcheck.model.node import Node
from hookcheck.run.checks.culprits import Culprits
from hookcheck.run.checks.unit_properties import show
from hookcheck.run.checks.wording import Wording, is_ansible

_ENDINGS = (Verb.RESTART, Verb.STOP, Verb.KILL)
_PROPERTIES = "Id,Type,ActiveState,ActiveEnterTimestampMonotonic,NRestarts"
_REMEDY = "Restart it only when its configuration has changed, as a handler does."


@dataclass(frozen=True, slots=True)
class Restart:
    unit: str  # By its own name, whichever alias was used.
    effect: Effect
    run: StepRun


def look(nodes: Mapping[str, Node], rounds: Sequence[Round]) -> list[Restart]:
    """The watcher also hears requests that came to nothing, such as `try-restart`. So systemd is asked what did."""
    runs = rounds[-1].steps
    if any(map(reboots_in, runs)):
        return []
    found: dict[tuple[str, str], Restart] = {}
    for run in runs:
        began = min((task.started for task in run.tasks if task.started), default=0)
        endings = [
            each for each in run.observed if each.change.resource is Resource.UNIT and each.change.verb in _ENDINGS
        ]
        for effect in endings:
            name, target = effect.change.name, run.step.target
            if name.endswith(".service") and not volatile.UNITS.fullmatch(name):
                unit = show(nodes[target], _PROPERTIES, name)[0]
                if _has_restarted(unit, began, was_asked=effect.change.verb is not Verb.STOP):
                    found.setdefault((target, unit["Id"]), Restart(unit["Id"], effect, run))
    return list(found.values())


def warnings(context: CheckContext, trace: Trace) -> list[str]:
    culprits = Culprits(context)
    told = (
        f"the second run restarts {restart.unit}, in {_step(restart, culprits)}. {_REMEDY}"
        for restart in _restarts(trace)
    )
    return list(dict.fromkeys(told))


def _restarts(trace: Trace) -> Iterator[Restart]:
    for found in trace.examined:
        assert isinstance(found, list)
        yield from found


def _has_restarted(unit: Mapping[str, str], since: float, *, was_asked: bool) -> bool:
    """A one-shot service has no process to interrupt, and one that crashes is restarted by systemd itself."""
    if unit.get("ActiveState") != "active" or unit.get("Type") == "oneshot":
        return False
    has_crashed = not was_asked and unit.get("NRestarts", "0") != "0"
    return not has_crashed and int(unit["ActiveEnterTimestampMonotonic"]) / 1e6 > since


def _step(restart: Restart, culprits: Culprits) -> str:
    wording, run = Wording(culprits.context.project.cwd), restart.run
    if is_ansible(run):
        tasks = [wording.task(task) for task in run.tasks if task.span == restart.effect.span]
        return tasks[0] if tasks else wording.hook(run.step.hook)
    unit = Subject(run.step.target, Kind.UNIT, restart.effect.change.name)
    return " or ".join(culprits.steps(unit, _ENDINGS, Round(Purpose.REPEAT, steps=(run,)))) or wording.hook(
        run.step.hook
    )
