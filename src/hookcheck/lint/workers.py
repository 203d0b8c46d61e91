"""Spreads bundles over processes. A loaded bundle cannot be sent to one, so the workers are forked."""

import math
import os
import signal
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial

from hookcheck.lint.cache import codec
from hookcheck.lint.examination import Examination
from hookcheck.model.bundle import Bundle

Examine = Callable[[Bundle], Examination]

_SOLO_SECONDS = 0.25  # Less work does not repay the workers' start.
_MOST_WORKERS = 8  # Each has its own copy of what the bundles share.
_BATCHES = 4  # For each worker. Neighbours share the most, so they go together.
_inherited: list[Callable[[], Examination]] = []  # In a worker, all the work that it may be asked for.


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
    """What a worker does not deliver is left out. Done again here, it fails as it would without workers."""
    results = {}
    with suppress(RuntimeError, OSError):  # A worker has died, or the system has no semaphores, threads or processes.
        for index, packed in enumerate(_deliveries([partial(examine, bundle) for bundle in bundles], workers)):
            if packed:
                results[index] = codec.loads(packed)
    return results


def _deliveries(work: Sequence[Callable[[], Examination]], workers: int) -> Iterator[bytes | None]:
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import active_children, get_context

    others = set(active_children())
    pool = ProcessPoolExecutor(workers, get_context("fork"), _start_worker, (work,))
    try:
        yield from pool.map(_work_on, range(len(work)), chunksize=math.ceil(len(work) / workers / _BATCHES))
    finally:
        with suppress(RuntimeError):  # Its thread could not be started.
            pool.shutdown(cancel_futures=True)
        for worker in set(active_children()) - others:  # A pool that started only in part never ends them.
            worker.kill()
            worker.join()


def _start_worker(work: Sequence[Callable[[], Examination]]) -> None:
    from threading import Thread

    _inherited[:] = work
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # The parent reports it.
    Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)


def _work_on(index: int) -> bytes | None:
    with suppress(Exception):
        if not (examined := _inherited[index]()).failures:  # A failure's traceback cannot be sent.
            return codec.dumps(examined)
    return None
