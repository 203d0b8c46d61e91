"""Says what is going on while an item takes long."""

import os
import threading
import time
from collections.abc import Generator
from contextlib import suppress

import pytest

HEARTBEAT_SECONDS = 30.0


class Progress:
    def __init__(self) -> None:
        # A copy made before pytest captures the stream. An xdist worker shares it with its controller.
        self._stderr = os.dup(2)

    def close(self) -> None:
        os.close(self._stderr)

    def show(self, message: str) -> None:
        with suppress(OSError):  # Nobody is reading any more.
            os.write(self._stderr, f"\nhookcheck: {message}\n".encode(errors="replace"))

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Generator[None, None, None]:
        """Cases are run, and nodes applied, while an item is set up."""
        if not (item.get_closest_marker("hookcheck") or "hookcheck_host" in getattr(item, "fixturenames", ())):
            return (yield)
        finished = threading.Event()
        heartbeat = threading.Thread(target=self._beat, args=(item.nodeid, finished), daemon=True)
        heartbeat.start()
        try:
            return (yield)
        finally:
            finished.set()
            heartbeat.join()

    def _beat(self, nodeid: str, finished: threading.Event) -> None:
        started = time.monotonic()
        while not finished.wait(HEARTBEAT_SECONDS):
            self.show(f"{nodeid} is still running, after {time.monotonic() - started:.0f} s")
