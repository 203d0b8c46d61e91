"""Shows what a pass would otherwise hide.

It travels as properties of the reports, so it gets from xdist's workers to the controller, and into JUnit files.
"""

from collections.abc import Iterator, Sequence
from textwrap import indent

import pytest

from hookcheck.model.stand_in import conditions
from hookcheck.model.verdict import CheckResult
from hookcheck.run.report.results import briefly

WARNING = "hookcheck-warning"
NOTE = "hookcheck-note"
STAND_IN = "hookcheck-stand-in"
TOUCHED = "hookcheck-touched"
CONDITION = "hookcheck-condition"
CHANGED_NOTHING = "hookcheck-changed-nothing"
STOPPED = "hookcheck-stopped"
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
        if verdict.run.stopped:
            yield STOPPED, "true"
    if verdict.changed_nothing:
        yield CHANGED_NOTHING, "true"
    yield from ((TOUCHED, str(phrase)) for phrase in verdict.touched)
    yield from ((CONDITION, str(phrase)) for phrase in conditions(verdict.stand_ins))
    yield from ((STAND_IN, str(phrase)) for phrase in verdict.stand_ins)


class Summary:
    def __init__(self, left_out: Sequence[str] = ()) -> None:
        self._left_out = left_out
        self._is_over = False
        self._remarks: dict[str, list[tuple[str, str]]] = {}
        self._stand_ins: dict[str, None] = {}
        self._kept: list[str] = []
        self._unreached: dict[str, dict[str, list[str]]] = {}  # By bundle, then by case.
        self._stopped: set[str] = set()  # The bundles of which a case failed in apply.
        self._touched: set[tuple[str, str, str]] = set()  # Each is told once for a bundle's case.

    @pytest.hookimpl(tryfirst=True)
    def pytest_report_teststatus(self, report: pytest.TestReport) -> tuple[str, str, str] | None:
        is_idle = any(label == CHANGED_NOTHING for label, _ in getattr(report, "user_properties", ()))
        if is_idle and report.passed and report.when == "call" and not self._is_over:
            return "passed", ".", "PASSED (changed nothing)"
        return None

    def pytest_sessionfinish(self) -> None:
        """The lines of `-rA` keep their form, `PASSED ITEM`, as scripts read them."""
        self._is_over = True

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when != "call":
            return
        told = [(label, str(text)) for label, text in report.user_properties]
        remarks = [(label, text) for label, text in told if label in (WARNING, NOTE)]
        if report.skipped and "hookcheck" in report.keywords and isinstance(report.longrepr, tuple):
            remarks.append((NOTE, report.longrepr[2].removeprefix("Skipped: ")))
        bundle, _, item = report.nodeid.partition("::")
        for touch in ((bundle, item.partition("[")[2], text) for label, text in told if label == TOUCHED):
            if touch not in self._touched:
                self._touched.add(touch)
                remarks.append((STAND_IN, touch[2]))
        if remarks:
            self._remarks[report.nodeid] = remarks
        # What one of the project's own tests touches cannot be told.
        general = STAND_IN if HOST in dict(told) else CONDITION
        self._stand_ins |= {text: None for label, text in told if label == general}
        if STOPPED in dict(told):
            self._stopped.add(bundle)
        if case := dict(told).get(RAN):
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
            places = [place for place in first if all(place in other for other in others)]
            yield heading, briefly(places) if bundle in self._stopped else places
