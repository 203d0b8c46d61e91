"""Shows jobs that run side by side: on a terminal a line for each, rewritten in place, and in a log each step."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Self, TextIO

from hookcheck.report.escaping import printable

_UP, _ERASE_BELOW = "\x1b[A", "\x1b[J"


class Display:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._is_live = stream.isatty() and os.environ.get("TERM") != "dumb"
        self._began = time.monotonic()
        self._steps: dict[object, str] = {}  # What each job is doing.
        self._height = 0
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._clock = threading.Thread(target=self._tick, daemon=True)

    def __enter__(self) -> Self:
        self._clock.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()
        self._clock.join()

    @contextmanager
    def line(self) -> Iterator[Callable[[str], None]]:
        """Gives the function with which a job says what it is doing."""
        job = object()

        def show(step: str) -> None:
            with self._lock:
                self._steps[job] = step
                self._write(None if self._is_live else step)

        try:
            yield show
        finally:
            with self._lock:
                self._steps.pop(job, None)
                self._write()

    def done(self, result: str) -> None:
        with self._lock:
            self._write(result)

    def _tick(self) -> None:
        while not self._closed.wait(1):
            with self._lock:
                self._write()

    def _write(self, lasting: str | None = None) -> None:
        clock = f"[{time.monotonic() - self._began:3.0f} s]"
        lines = [f"{clock} {printable(lasting)}"] if lasting else []
        if self._is_live:
            # A line that wrapped would spoil the count of lines to go back over.
            width = (os.get_terminal_size(self._stream.fileno()).columns or 80) - 1
            lines += [f"{clock} {printable(step)}..."[:width] for step in self._steps.values()]
            if self._height:
                self._stream.write(f"\r{_UP * self._height}{_ERASE_BELOW}")
            self._height = len(self._steps)
        # sudo may have put the terminal in raw mode, where a line feed alone keeps the column.
        ending = "\r\n" if self._is_live else "\n"
        self._stream.write("".join(line + ending for line in lines))
        self._stream.flush()
