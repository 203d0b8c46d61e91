"""Shows what a pass would otherwise hide.

It travels as properties of the reports, so it gets from xdist's workers to the controller, and into JUnit files.
"""

from collections.abc import Iterator, Sequence
from textwrap import indent

import pytest

from hookcheck.model.verdict import CheckResult

WARNING = "hookcheck-warning"
NOTE = "hookcheck-note"
STAND_IN = "hookcheck-stand-in"
KEPT = "hookcheck-kept"
HOST = "hookcheck-host"
RAN = "hookcheck-case"  # The case whose run this item reports on.
UNREACHED = "hookcheck-unreached"


def properties(verdict: CheckResult) -> Iterator[tuple[str, str]]:
    yield from ((WARNING, text) for text in verdict.warnings)
    yield from ((NOTE, text) for text in verdict.notes)
    if verdict.run:
        yield RAN, verdict.run.case
        yield from ((UNREACHED, place) for place in verdict.run.unreached)
        yield from ((KEPT, command) for command in verdict.run.kept)
    yield from ((STAND_IN, phrase) for phrase in verdict.stand_ins)


class Summary:
    def __init__(self, left_out: Sequence[str] = ()) -> None:
        self._left_out = left_out
        self._remarks: dict[str, list[tuple[str, str]]] = {}
        self._stand_ins: dict[str, None] = {}
        self._kept: list[str] = []
        self._unreached: dict[str, dict[str, list[str]]] = {}  # By bundle, then by case.

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when != "call":
            return
        told = [(label, str(text)) for label, text in report.user_properties]
        remarks = [(label, text) for label, text in told if label in (WARNING, NOTE)]
        if report.skipped and "hookcheck" in report.keywords and isinstance(report.longrepr, tuple):
            remarks.append((NOTE, report.longrepr[2].removeprefix("Skipped: ")))
        if remarks:
            self._remarks[report.nodeid] = remarks
        self._stand_ins |= {text: None for label, text in told if label == STAND_IN}
        if case := dict(told).get(RAN):
            bundle = report.nodeid.partition("::")[0]
            self._unreached.setdefault(bundle, {})[case] = [text for label, text in told if label == UNREACHED]
            self._kept += [f"{bundle}[{case}]: {text}" for label, text in told if label == KEPT]

    def pytest_terminal_summary(self, terminalreporter: "pytest.TerminalReporter") -> None:
        lists = {
            **dict(self._coverage()),
            "Simulated on the node:": list(self._stand_ins),
            "Checks that were not asked for:": list(self._left_out) if self._unreached else [],
            "Kept nodes, and the commands that enter them:": self._kept,
        }
        if not self._remarks and not any(lists.values()):
            return
        terminalreporter.section("hookcheck")
        for nodeid, remarks in self._remarks.items():
            terminalreporter.write_line(nodeid, bold=True)
            for label, text in remarks:
                line = f"{label.removeprefix('hookcheck-')}: {text}"
                terminalreporter.write_line(indent(line, "  "), yellow=label == WARNING)
        for heading, lines in lists.items():
            if lines:
                terminalreporter.write_line(heading, bold=True)
                terminalreporter.write_line(indent("\n".join(lines), "  "))

    def _coverage(self) -> Iterator[tuple[str, list[str]]]:
        for bundle, cases in sorted(self._unreached.items()):
            first, *others = cases.values()
            heading = f"Steps of {bundle} that no case reached (run: {', '.join(sorted(cases))}):"
            yield heading, [place for place in first if all(place in other for other in others)]
