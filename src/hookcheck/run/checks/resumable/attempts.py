"""Which runs `resumable` asks for, and how to find them in its trace."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from hookcheck.checking import CheckContext, Fresh, Interrupt, Play, Request
from hookcheck.harness.stops import Stop
from hookcheck.harness.trace import Purpose, Round, Trace
from hookcheck.model.bundle import Plan
from hookcheck.run.checks.wording import Wording
from hookcheck.run.interruption.sampling import MOST_ATTEMPTS, rank

_SCHEDULED = (Purpose.APPLY, Purpose.REPEAT, Purpose.REMOVE)


@dataclass(frozen=True, slots=True)
class Scenario:
    """One apply of the platform's schedule."""

    plan: Plan
    earlier: tuple[Plan, ...]  # What brings fresh nodes to its start.
    unbroken: tuple[Round, ...]  # From fresh nodes to its end.
    is_repeated: bool  # `idempotent` plays the same hooks after it.
    recorded: Round | None

    @property
    def stops(self) -> tuple[Stop, ...]:
        return self.recorded.stops if self.recorded else ()

    def candidates(self) -> list[Stop]:
        """The steps that left a new state, in hooks that no earlier scenario fires."""
        if not self.recorded or not self.stops:
            return []
        fired = {step.id for plan in self.earlier for step in plan.steps}
        runs = self.recorded.steps[-(self.stops[-1].position.hook + 1) :]
        own = [stop for stop in self.stops if stop.is_new and runs[stop.position.hook].step.id not in fired]
        return [stop for stop in own if not (self.is_repeated and stop.state == self.stops[-1].state)]


@dataclass(frozen=True, slots=True)
class Attempt:
    scenario: Scenario
    stop: Stop
    stopped: Round
    resumed: Round | None  # None if the run could not be stopped there.

    @property
    def was_restored(self) -> bool:
        return self.stopped.stops[0].saved is not None


def scenarios(context: CheckContext, trace: Trace) -> list[Scenario]:
    """None at all unless every apply succeeded."""
    schedule = context.platform.schedule()
    played = [round_ for round_ in trace.rounds if round_.purpose in _SCHEDULED]
    applies = [index for index, (purpose, _) in enumerate(schedule) if purpose is Purpose.APPLY]
    applies = [index for index in applies if index < len(played)]
    if not all(played[index].succeeded for index in applies):
        return []
    recorded = trace.of(Purpose.RECORD)
    found = []
    for number, index in enumerate(applies):
        plan = schedule[index][1]
        earlier = tuple(schedule[each][1] for each in range(index) if each in applies or played[each].changes)
        repeats = (each for purpose, each in schedule[index + 1 : index + 2] if purpose is Purpose.REPEAT)
        is_repeated = any(each.steps == plan.steps for each in repeats)
        recording = recorded[number] if number < len(recorded) else None
        found.append(Scenario(plan, earlier, tuple(played[: index + 1]), is_repeated, recording))
    return found


def attempts_in(context: CheckContext, trace: Trace) -> list[Attempt]:
    """In the order of their steps. One that was made again stands for both."""
    made = {}
    for stopped, following in zip(trace.rounds, (*trace.rounds[1:], None), strict=True):
        if stopped.purpose is Purpose.INTERRUPT:
            resumed = following if following and following.purpose is Purpose.RESUME else None
            made[stopped.stops[0]] = (stopped, resumed)
    return [
        Attempt(scenario, stop, *made[stop])
        for scenario in scenarios(context, trace)
        for stop in scenario.candidates()
        if stop in made
    ]


def recordings(context: CheckContext, trace: Trace) -> Iterator[Request]:
    for scenario in scenarios(context, trace):
        yield Fresh()
        yield Interrupt(None, scenario.plan, scenario.earlier, Purpose.RECORD)


def first_attempts(context: CheckContext, trace: Trace) -> Iterator[Request]:
    candidates = [(scenario, stop) for scenario in scenarios(context, trace) for stop in scenario.candidates()]
    chosen = {stop for _, stop in sorted(candidates, key=lambda each: rank(each[1].position))[:MOST_ATTEMPTS]}
    for scenario, stop in candidates:
        if stop in chosen:
            yield from _attempt(context, scenario, stop)


def replays(context: CheckContext, trace: Trace) -> Iterator[Request]:
    """For the attempts whose saved state could not be restored."""
    for attempt in attempts_in(context, trace):
        if attempt.was_restored and not attempt.resumed:
            yield from _attempt(context, attempt.scenario, replace(attempt.stop, saved=None))


def after(stop: Stop, wording: Wording) -> str:
    turn = f", on its turn {stop.position.turn}" if stop.position.turn > 1 else ""
    return f"after {stop.name} ({wording.place(stop.span)}){turn}"


def _attempt(context: CheckContext, scenario: Scenario, stop: Stop) -> list[Request]:
    label = after(stop, Wording(context.project.cwd))
    return [
        Fresh(tag="saved" if stop.saved else "replayed"),
        Interrupt(stop, scenario.plan, scenario.earlier, label=label),
        Play(plan=scenario.plan, purpose=Purpose.RESUME),
    ]
