"""Plays a round with pauses, and notes what each step changed."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from hookcheck.harness.stops import Position, SavedFiles, Stop
from hookcheck.harness.trace import StepRun
from hookcheck.model.bundle import Step
from hookcheck.model.node import Node
from hookcheck.run.interruption.pausing import Pause
from hookcheck.run.interruption.sampling import MOST_ATTEMPTS, rank
from hookcheck.run.interruption.saving import NodeState
from hookcheck.run.observe.snapshot import ProbeError

# In a script, these stand where a play has a handler.
_RESTART = re.compile(r"\b(?:systemctl|service)\b.*[\s-](?:restart|reload)\b")


class Recording:
    """Make it while the nodes are fresh."""

    def __init__(self, nodes: Mapping[str, Node], ignored: Collection[str]) -> None:
        self._states = {name: NodeState(name, node, ignored) for name, node in nodes.items()}
        self._stops: list[Stop] = []
        self._seen: set[str] = set()
        self._saved: dict[Position, Mapping[str, SavedFiles]] = {}
        self._may_save = True

    def begin(self, earlier: Sequence[StepRun]) -> None:
        """`earlier` ran on the nodes before the round that is recorded."""
        for state in self._states.values() if earlier else ():
            state.read()
        self._seen.add(self._digest)

    def note(self, step: Step, pause: Pause) -> bool:
        """Never stops the hook."""
        state = self._states[step.target]
        if state.is_going_down:  # The hook has asked for a reboot.
            return False
        try:
            changed = state.read()
        except ProbeError:
            if state.is_going_down:
                return False
            raise
        is_new = self._digest not in self._seen
        self._seen.add(self._digest)
        stop = Stop(pause.position, step.target, pause.name, step.hook.span, self._digest, changed, is_new)
        self._stops.append(replace(stop, is_notified=pause.is_notified, makes_drafts=pause.makes_drafts))
        # A restored node would not tell which of its files a `no_log` task wrote.
        self._may_save &= not pause.no_log
        if is_new and self._may_save:
            self._save(pause.position)
        return False

    def stops(self, runs: Sequence[StepRun]) -> tuple[Stop, ...]:
        """`runs` are the steps of the recorded round."""
        return tuple(
            replace(_named(stop, runs[stop.position.hook]), saved=self._saved.get(stop.position))
            for stop in self._stops
        )

    @property
    def _digest(self) -> str:
        return " ".join(state.digest for state in self._states.values())

    def _save(self, position: Position) -> None:
        # One more than are tried, as the last step often needs no attempt.
        wanted = sorted((stop.position for stop in self._stops if stop.is_new), key=rank)[: MOST_ATTEMPTS + 1]
        self._saved = {each: files for each, files in self._saved.items() if each in wanted}
        if position in wanted:
            saved = {name: files for name, state in self._states.items() if (files := state.save())}
            if len(saved) == len(self._states):
                self._saved[position] = saved


def _named(stop: Stop, run: StepRun) -> Stop:
    key = stop.position.key
    for command in run.commands:
        if str(command.number) == key:
            is_notified, makes_drafts = bool(_RESTART.search(command.text)), "mktemp" in command.text
            name = f"`{command.text}`"
            return replace(stop, name=name, span=command.span, is_notified=is_notified, makes_drafts=makes_drafts)
    if not stop.name:
        return replace(stop, name=f"hook {run.step.hook.name}")
    spans = (task.span for task in run.tasks if task.name == stop.name)
    span = next((each for each in spans if key.endswith(f"/{each.path.name}:{each.line}")), stop.span)
    return replace(stop, name=f'task "{stop.name}"', span=span)
