"""Says now and then that long work goes on."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from hookcheck.model.node import Progress


@contextmanager
def heartbeat(progress: Progress, label: str, *, every: float, limit: float | None = None) -> Iterator[None]:
    done = threading.Event()

    def beat() -> None:
        seconds = 0.0
        while not done.wait(every):
            seconds += every
            progress(f"{label}: still running after {seconds:g} s" + (f" of {limit:g}" if limit else ""))

    thread = threading.Thread(target=beat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
