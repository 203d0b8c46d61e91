"""Says what is going on while an item takes long."""

import os
from contextlib import suppress

from hookcheck.report.escaping import printable


class Progress:
    def __init__(self) -> None:
        # A copy made before pytest captures the stream. An xdist worker shares it with its controller.
        self._stderr = os.dup(2)
        self._item = "hookcheck"

    def close(self) -> None:
        os.close(self._stderr)

    def show(self, message: str) -> None:
        with suppress(OSError):  # Nobody is reading any more.
            os.write(self._stderr, f"\n{printable(f'{self._item}: {message}')}\n".encode())

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self._item = nodeid
