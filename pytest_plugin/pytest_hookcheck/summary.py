"""Shows what a pass would otherwise hide. It travels as properties of the reports, so JUnit files have it too."""

from textwrap import indent

import pytest

WARNING = "hookcheck-warning"
NOTE = "hookcheck-note"
STAND_IN = "hookcheck-stand-in"


class Summary:
    def __init__(self) -> None:
        self._remarks: dict[str, list[tuple[str, str]]] = {}
        self._stand_ins: dict[str, None] = {}

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when != "call":
            return
        for label, text in report.user_properties:
            if label == STAND_IN:
                self._stand_ins[str(text)] = None
            elif label in (WARNING, NOTE):
                self._remarks.setdefault(report.nodeid, []).append((label, str(text)))
        if report.skipped and "hookcheck" in report.keywords and isinstance(report.longrepr, tuple):
            self._remarks.setdefault(report.nodeid, []).append((NOTE, report.longrepr[2].removeprefix("Skipped: ")))

    def pytest_terminal_summary(self, terminalreporter: "pytest.TerminalReporter") -> None:
        if not self._remarks and not self._stand_ins:
            return
        terminalreporter.section("hookcheck")
        for nodeid, remarks in self._remarks.items():
            terminalreporter.write_line(nodeid, bold=True)
            for label, text in remarks:
                line = f"{label.removeprefix('hookcheck-')}: {text}"
                terminalreporter.write_line(indent(line, "  "), yellow=label == WARNING)
        if self._stand_ins:
            terminalreporter.write_line("Simulated on the node:", bold=True)
            for phrase in self._stand_ins:
                terminalreporter.write_line(f"  {phrase}")
