"""Keeps the watcher running in a node, and collects what it saw."""

import math
import secrets
import time
from collections.abc import Sequence
from threading import Thread
from typing import Self

from hookcheck.harness.trace import StepRun
from hookcheck.model.effect import Change, Effect, Resource, Verb
from hookcheck.model.node import Completed, Node
from hookcheck.run.observe.watch import program
from hookcheck.run.observe.watch.sightings import Shutdown, Sighting, effects

_LIFETIME_SECONDS = 7 * 24 * 3600
_ANSWER_SECONDS = 30
_SHUTDOWN_SECONDS = 10
_START_ATTEMPTS = 50
_END = b"end"


class Watcher:
    """One command that runs for as long as the node is watched, so that its output survives the node.

    `protected` holds the globs of the paths that the project protects.
    """

    def __init__(self, node: Node, protected: Sequence[str] = ()) -> None:
        self.fault = ""  # Why something may have gone unseen.
        self._node = node
        self._address = f"hookcheck-watch-{secrets.token_hex(8)}"
        self._thread = Thread(target=self._watch, args=(program.source(self._address, protected),), daemon=True)
        self._ended: Completed | None = None
        self._lines_read = 0
        self._saw_shutdown = False
        self.shutdown: Shutdown | None = None  # The one that has begun.

    def __enter__(self) -> Self:
        self._thread.start()
        deadline = time.monotonic() + _ANSWER_SECONDS
        while self._ask(_START_ATTEMPTS) is None:
            if not self._thread.is_alive() or time.monotonic() > deadline:
                self.fault = f"the watcher did not start: {self._last_words()}"
                break
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def stop(self) -> None:
        if self._thread.is_alive():
            self._node.run(program.ask(self._address, "stop"), timeout=_SHUTDOWN_SECONDS)
            self._thread.join(_SHUTDOWN_SECONDS)

    def seen(self, run: StepRun) -> tuple[Effect, ...]:
        """What has happened since the last call, traced to the tasks of `run`."""
        lines = None if self.fault else self._ask()
        is_lost = lines is None
        if lines is None:
            lines = self._remains()
        self._lines_read += len(lines)
        sightings = [Sighting.parse(line) for line in lines]
        request = None if self._saw_shutdown else next((seen for seen in sightings if seen.is_shutdown), None)
        if request:
            self._saw_shutdown, self.shutdown = True, Shutdown.POWER_OFF if request.final else Shutdown.REBOOT
        if is_lost and self._goes_down():
            if not self._saw_shutdown:
                sightings.append(Sighting(math.inf, Change(Verb.REBOOT, Resource.MACHINE)))
                self.shutdown = Shutdown.FORCED
            self._saw_shutdown = True
        elif is_lost and not self.fault:
            self.fault = f"the watcher was lost during {run.step.hook.name}: {self._last_words()}"
        # A shutdown ends every unit.
        since = request.time if request else -math.inf
        ended = {seen for seen in sightings if seen.consequence and self._saw_shutdown and seen.time >= since}
        return effects([seen for seen in sightings if seen not in ended], run)

    def _watch(self, source: bytes) -> None:
        self._ended = self._node.run(program.START, stdin=source, timeout=_LIFETIME_SECONDS)

    def _ask(self, attempts: int = 1) -> list[bytes] | None:
        done = self._node.run(program.ask(self._address, str(self._lines_read), attempts), timeout=_ANSWER_SECONDS)
        lines = done.stdout.splitlines()
        return lines[:-1] if lines[-1:] == [_END] and not done.truncated else None

    def _remains(self) -> list[bytes]:
        """The whole lines that the watcher printed and was never asked for."""
        self._thread.join(0 if self.fault else _SHUTDOWN_SECONDS)
        if not self._ended:
            return []
        if self._ended.truncated:
            self.fault = self.fault or "the watcher ended, and had seen more than could be kept"
            return []
        return self._ended.stdout.split(b"\n")[self._lines_read : -1]

    def _goes_down(self) -> bool:
        """A node's processes end a moment before its init does."""
        deadline = time.monotonic() + (0 if self.fault else _SHUTDOWN_SECONDS if self._saw_shutdown else 2)
        while self._node.running and time.monotonic() < deadline:
            time.sleep(0.02)
        return not self._node.running

    def _last_words(self) -> str:
        if not self._ended:
            return "it does not answer"
        return self._ended.stderr.decode(errors="replace").strip().rpartition("\n")[2] or "it was killed"
