"""What an `Interrupt` does to fresh nodes."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace

from hookcheck.harness.stops import SavedFiles, Stop
from hookcheck.harness.trace import Purpose, Round, Status, StepRun
from hookcheck.model.bundle import Plan
from hookcheck.model.errors import HookcheckError
from hookcheck.run.interruption.pausing import STOPPED, Pausing, switch_off
from hookcheck.run.interruption.recording import Recording
from hookcheck.run.interruption.saving import NodeState
from hookcheck.run.nodes.testbed import Testbed


@dataclass(frozen=True, slots=True)
class Interrupting:
    at: Stop | None
    plan: Plan
    earlier: tuple[Plan, ...]
    values: str  # As JSON.

    def perform(self, testbed: Testbed, purpose: Purpose) -> Round:
        testbed.is_disposable = True
        try:
            if self.at is None:
                return self._record(testbed, purpose)
            if self.at.saved:
                round_ = self._restore(testbed, purpose, self.at.saved)
            else:
                round_ = self._replay(testbed, purpose, self.at)
        except HookcheckError as error:
            round_ = Round(purpose, self.plan.scenario, fault=error.cause)
        return replace(round_, stops=(self.at,) if self.at else ())

    def _record(self, testbed: Testbed, purpose: Purpose) -> Round:
        recording = Recording(testbed.nodes, testbed.ignored)
        past = self._play_earlier(testbed, purpose)
        if not past.succeeded:
            return past
        recording.begin(past.steps)
        round_ = testbed.play(purpose, self.plan, json.loads(self.values), Pausing(recording.note).fire)
        stops = recording.stops(round_.steps) if round_.succeeded else ()
        if testbed.cluster:  # The files of a cluster's Node are its identity.
            stops = tuple(replace(stop, saved=None) for stop in stops)
        return replace(_joined(past, round_), stops=stops)

    def _replay(self, testbed: Testbed, purpose: Purpose, at: Stop) -> Round:
        past = self._play_earlier(testbed, purpose)
        if not past.succeeded:
            return past
        pausing = Pausing(lambda _, pause: pause.position == at.position)
        round_ = testbed.play(purpose, self.plan, json.loads(self.values), pausing.fire)
        for node in testbed.nodes.values():  # One that a hook rebooted was down when that hook ended.
            switch_off(node)
        if not pausing.has_stopped and round_.succeeded:
            round_ = replace(round_, fault="this run did not come to that step")
        return _joined(past, replace(round_, steps=tuple(map(_unblamed, round_.steps))))

    def _restore(self, testbed: Testbed, purpose: Purpose, saved: Mapping[str, SavedFiles]) -> Round:
        is_restored = all(
            NodeState(name, node, testbed.ignored).restore(saved[name]) for name, node in testbed.nodes.items()
        )
        testbed.forget_sightings(self.plan.steps[0])  # The recorded run answers for these writes.
        round_ = testbed.play(purpose, replace(self.plan, steps=()), json.loads(self.values))
        return round_ if is_restored else replace(round_, fault="the saved files did not give the recorded state")

    def _play_earlier(self, testbed: Testbed, purpose: Purpose) -> Round:
        past = Round(purpose)
        for plan in self.earlier:
            if past.succeeded:
                past = _joined(past, testbed.play(purpose, plan, json.loads(self.values)))
        return past


def _joined(past: Round, round_: Round) -> Round:
    """Both as one round, which began on fresh nodes."""
    return replace(round_, steps=(*past.steps, *round_.steps), changes=round_.drift)


def _unblamed(run: StepRun) -> StepRun:
    """Being stopped is not the hook's failure."""
    if run.failure != STOPPED:
        return run
    tasks = list(run.tasks)
    if tasks and tasks[-1].status is Status.FAILED:
        tasks[-1] = replace(tasks[-1], status=Status.UNFINISHED, detail="")
    return replace(run, failure="", tasks=tuple(tasks))
