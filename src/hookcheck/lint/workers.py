"""Spreads bundles over processes. A loaded bundle cannot be sent to one, so the workers are forked."""

import math
import os
import signal
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import TYPE_CHECKING

from hookcheck.lint.cache import codec
from hookcheck.lint.examination import Examination
from hookcheck.model.bundle import Bundle

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

Examine = Callable[[Bundle], Examination]

_SOLO_SECONDS = 0.25  # Less work does not repay the workers' start.
_MOST_WORKERS = 8  # Each has its own copy of what the bundles share.
_BATCHES = 4  # For each worker. Neighbours share the most, so they go together.


def spread(examine: Examine, bundles: Sequence[Bundle], jobs: int | None) -> list[Examination]:
    """In the order of the bundles. Without `jobs`, there is a worker for each core once the work proves long."""
    done: list[Examination] = []
    solo_until = time.monotonic() + _SOLO_SECONDS
    while jobs is None and len(done) < len(bundles) and time.monotonic() < solo_until:
        done.append(examine(bundles[len(done)]))
    rest = bundles[len(done) :]
    workers = min(jobs or min(_cores(), _MOST_WORKERS), len(rest))
    results = _in_workers(examine, rest, workers) if workers > 1 and hasattr(os, "fork") else {}
    return done + [results.get(index) or examine(bundle) for index, bundle in enumerate(rest)]


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _in_workers(examine: Examine, bundles: Sequence[Bundle], workers: int) -> dict[int, Examination]:
    """What a worker does not deliver is left out. Done again here, it fails as it would without workers.

    Each has a pipe of its own. A process pool's share one, and it waits for ever if one is killed while it writes.
    """
    from multiprocessing.connection import wait

    indexes, size = range(len(bundles)), math.ceil(len(bundles) / workers / _BATCHES)
    batches = (indexes[start : start + size] for start in indexes[::size])
    results: dict[int, Examination] = {}
    with suppress(OSError), ExitStack() as started:  # The system may refuse another process.
        pipes = [started.enter_context(_worker(examine, bundles)) for _ in range(workers)]
        while pipes:
            ready = wait(pipes)
            for pipe in [each for each in pipes if each in ready]:
                try:
                    answers = pipe.recv()
                    pipe.send(next(batches, None))
                except (EOFError, OSError):  # It is done, or has died.
                    pipes.remove(pipe)
                else:
                    results |= {index: codec.loads(packed) for index, packed in answers.items() if packed}
    return results


@contextmanager
def _worker(examine: Examine, bundles: Sequence[Bundle]) -> Iterator["Connection"]:
    from multiprocessing import get_context

    context = get_context("fork")
    ours, theirs = context.Pipe()
    with ours:
        with theirs:  # Only the worker may keep it, so that its end shows.
            process = context.Process(target=_work, args=(examine, bundles, theirs))
            process.start()
        try:
            yield ours
        finally:
            process.kill()
            process.join()


def _work(examine: Examine, bundles: Sequence[Bundle], pipe: "Connection") -> None:
    from threading import Thread

    signal.signal(signal.SIGINT, signal.SIG_DFL)  # The parent reports it.
    Thread(target=_end_with_parent, daemon=True).start()
    pipe.send({})  # Each answer asks for the next batch.
    while batch := pipe.recv():
        pipe.send({index: _packed(examine, bundles[index]) for index in batch})


def _end_with_parent() -> None:
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)


def _packed(examine: Examine, bundle: Bundle) -> bytes | None:
    with suppress(Exception):
        if not (examined := examine(bundle)).failures:  # A failure's traceback cannot be sent.
            return codec.dumps(examined)
    return None
