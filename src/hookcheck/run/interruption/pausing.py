"""Fires hooks so that they pause after each task or command."""

import json
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from threading import Event

from hookcheck.harness import playbook
from hookcheck.harness.platform import Pass
from hookcheck.harness.stops import PAUSES, Position
from hookcheck.harness.trace import StepRun
from hookcheck.harness.volatile import WORKSPACE
from hookcheck.model.bundle import Step
from hookcheck.model.node import Node
from hookcheck.run.in_node import pauses
from hookcheck.run.nodes.testbed import Fire

TURNS = 3  # How often one command of a script pauses.
STOPPED = "was stopped"
_PROGRAM = ("python3", "-ISB", f"{PAUSES}/pauses.py")
_CALLBACK = "hookcheck_pauses.py"
_SECONDS = 60
_PATIENCE = 3  # The pauses count towards a hook's deadline.
_RETRY_SECONDS = 0.2


@dataclass(frozen=True, slots=True)
class Pause:
    """Only Ansible says more than the position."""

    position: Position
    name: str = ""
    is_notified: bool = False
    makes_drafts: bool = False
    no_log: bool = False


class Pausing:
    """Serves one round. `at_pause` is called while the hook waits, and says whether to stop it there."""

    def __init__(self, at_pause: Callable[[Step, Pause], bool]) -> None:
        self.has_stopped = False
        self._at_pause = at_pause
        self._fired = 0

    def fire(self, fire: Fire, step: Step, pass_: Pass) -> StepRun:
        """A hook that is stopped fails with `STOPPED`, which ends the round."""
        node, ended = pass_.nodes[step.target], Event()
        patient = replace(pass_, step_seconds=pass_.step_seconds * _PATIENCE)
        _switch_on(node)
        with ThreadPoolExecutor(1) as pool:
            listener = pool.submit(self._listen, node, step, ended, patient.step_seconds)
            try:
                run = fire(step, patient)
            finally:
                ended.set()
                switch_off(node)
            listener.result()
        if not self.has_stopped and not run.failure:
            self.has_stopped = self._at_pause(step, Pause(Position(self._fired, "")))
        self._fired += 1
        return replace(run, failure=STOPPED) if self.has_stopped else run

    def _listen(self, node: Node, step: Step, ended: Event, seconds: float) -> None:
        turns: Counter[str] = Counter()
        answer: list[str] = []
        try:
            while not ended.is_set():
                heard, answer = node.run([*_PROGRAM, "listen", *answer], timeout=seconds), []
                if heard.code or not heard.stdout:  # The hook has ended, or the node is rebooting.
                    ended.wait(_RETRY_SECONDS)
                    continue
                told = json.loads(heard.stdout)
                pid, key = told.pop("pid"), told.pop("key")
                turns[key] += 1
                if self._at_pause(step, Pause(Position(self._fired, key, turns[key]), **told)):
                    self.has_stopped = True
                    node.run([*_PROGRAM, "kill", pid], timeout=_SECONDS)
                    return
                answer = ["go", key] if key.isdigit() and turns[key] >= TURNS else ["go"]
        finally:
            switch_off(node)


def _switch_on(node: Node) -> None:
    node.run(["rm", "-rf", PAUSES], timeout=_SECONDS)
    node.put(Path(pauses.__file__), f"{PAUSES}/pauses.py")
    node.put(Path(playbook.__file__).with_name("in_node") / _CALLBACK, f"{WORKSPACE}/callbacks/{_CALLBACK}")
    node.run(["touch", f"{PAUSES}/on"], timeout=_SECONDS)


def switch_off(node: Node) -> None:
    node.run(["rm", "-f", f"{PAUSES}/on"], timeout=_SECONDS)
