"""Says what is going on while an item takes long."""

import os
from contextlib import suppress

import pytest

from hookcheck.report.escaping import printable


class Progress:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        # A copy made before pytest captures the stream. An xdist worker shares it with its controller.
        self._stderr = os.dup(2)
        self._item = "hookcheck"
        self._is_worker = hasattr(config, "workerinput")
        # With -v, pytest has just named the item, unless its output goes elsewhere.
        self._follows_name = config.get_verbosity() > 0 and not self._is_worker and os.path.sameopenfile(1, 2)
        self._has_ended_line = False  # The one that pytest left open.

    def close(self) -> None:
        os.close(self._stderr)

    def show(self, message: str) -> None:
        line = printable(f"  {message}" if self._follows_name else f"{self._item}: {message}")
        start = "" if self._has_ended_line else "\n"
        self._has_ended_line = not self._is_worker  # A worker cannot know what its controller prints.
        with suppress(OSError):  # Nobody is reading any more.
            os.write(self._stderr, f"{start}{line}\n".encode())

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self._item = nodeid
        self._has_ended_line = False

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.passed and report.when != "call":  # pytest prints nothing for it.
            return
        reporter = self._config.pluginmanager.get_plugin("terminalreporter")
        if reporter and self._follows_name and self._has_ended_line:
            reporter.currentfspath = None  # So it names the item again, beside the outcome.
        self._has_ended_line = False
