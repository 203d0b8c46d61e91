"""Gathers the items' results, also from xdist's workers, and writes the run report however the session ends."""

import json
import time
from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import pytest

from hookcheck.model.errors import UsageError
from hookcheck.report.escaping import printable
from hookcheck.run.report import markdown, page
from hookcheck.run.report.results import CaseDetails, Item, ItemResult, Results, details_of
from hookcheck.syntax.saving import check_writable, save
from pytest_hookcheck.items import CheckItem
from pytest_hookcheck.summary import STAND_IN

_DETAILS = "hookcheck_details"
# Its traceback may quote what it read from a node, and nothing has masked that.
_OWN_TEST = "This is one of the project's own tests. pytest's output says why it did not pass."


class Courier:
    """An attribute of a report gets to xdist's controller as a property would, but stays out of JUnit files."""

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if isinstance(item, CheckItem):
            # As JSON, since xdist carries no subclass of `str`, and no name that is not UTF-8.
            setattr(report, _DETAILS, json.dumps(details_of(item.verdict) if report.when == "call" else {}))
        return report


class Recorder:
    def __init__(self, config: pytest.Config, left_out: Sequence[str]) -> None:
        self._config, self._left_out = config, left_out
        self._reports, self._summaries = self._paths("--hookcheck-report"), self._paths("--hookcheck-summary")
        self._started, self._clock = datetime.now(UTC), time.monotonic()
        self._items: dict[str, Item] = {}
        self._caveats: dict[str, None] = {}
        self._interrupted = False
        self._told: list[tuple[str, bool]] = []  # Lines for the terminal, and whether each is an error.

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self._expect([item.nodeid for item in session.items])

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: Sequence[str]) -> None:
        self._expect(ids)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self._items[report.nodeid] = Item(report.nodeid or ".", "collection", ItemResult.ERROR, _OWN_TEST)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._expect([report.nodeid])
        item = self._items[report.nodeid]
        if item.result.is_bad or (report.passed and report.when != "call"):
            return
        own = CaseDetails(stand_ins=[str(text) for label, text in report.user_properties if label == STAND_IN])
        result = ItemResult.ERROR if report.failed and report.when != "call" else ItemResult(report.outcome)
        details = item.details or json.loads(getattr(report, _DETAILS, "{}")) or own
        self._items[report.nodeid] = replace(item, result=result, message=_message(report), details=details)

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        # pytest and xdist raise subclasses when they stop of their own accord, as for -x.
        self._interrupted = excinfo.type is KeyboardInterrupt

    def pytest_internalerror(self) -> None:
        self._caveats["pytest stopped with an internal error."] = None

    @pytest.hookimpl(trylast=True)  # Others may change the exit status.
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        results = Results(
            list(self._items.values()),
            succeeded=session.exitstatus == pytest.ExitCode.OK,
            started=self._started,
            seconds=time.monotonic() - self._clock,
            driver=self._config.getoption("hookcheck_driver"),
            interrupted=self._interrupted,
            caveats=[*self._caveats, *self._selection()],
        )
        for path in (*self._reports, *self._summaries):
            try:
                self._write(path, results)
                self._told.append((f"hookcheck: wrote {path}", False))
            except UsageError as error:
                self._told.append((f"hookcheck: {error.cause}", True))
                session.exitstatus = session.exitstatus or pytest.ExitCode.INTERNAL_ERROR

    def pytest_unconfigure(self) -> None:
        """Not in the terminal summary, which pytest leaves out after some errors."""
        if terminal := self._config.pluginmanager.get_plugin("terminalreporter"):
            for line, is_error in self._told:
                terminal.write_line(printable(line), red=is_error)

    def _write(self, path: Path, results: Results) -> None:
        if path in self._summaries:
            earlier = path.read_text("utf-8", "replace") if path.is_file() else ""
            save(path, (earlier and f"{earlier.rstrip()}\n\n") + markdown.render(results))
        else:
            save(path, markdown.render(results) if path.suffix.lower() == ".md" else page.render(results))

    def _expect(self, nodeids: Sequence[str]) -> None:
        for nodeid in nodeids:
            bundle, _, name = nodeid.partition("::")
            if self._config.getoption("dist", None) == "loadgroup":
                name = name.partition("@")[0]
            self._items.setdefault(nodeid, Item(bundle, name))

    def _selection(self) -> Iterator[str]:
        options = {
            "-k": "keyword",
            "-m": "markexpr",
            "--deselect": "deselect",
            "--hookcheck-changed-since": "hookcheck_changed_since",
            "--hookcheck-shard": "hookcheck_shard",
            "--hookcheck-select": "hookcheck_select",
            "--hookcheck-ignore": "hookcheck_ignore",
        }
        for flag, name in options.items():
            if given := self._config.getoption(name, None):
                yield f"Narrowed by {flag} {given if isinstance(given, str) else ', '.join(given)}"
        if self._left_out and any("run" in item.details for item in self._items.values()):
            yield f"Checks that were not asked for: {'; '.join(self._left_out)}"

    def _paths(self, flag: str) -> list[Path]:
        names: list[str] = self._config.getoption(flag)
        if not all(names):
            raise pytest.UsageError(f"hookcheck: {flag} needs the name of a file, and was given an empty one.")
        paths = [self._config.invocation_params.dir / Path(name).expanduser() for name in dict.fromkeys(names)]
        try:
            for path in paths:
                check_writable(path)
                if flag == "--hookcheck-report":
                    _refuse_source(path)
        except UsageError as error:
            raise pytest.UsageError(f"hookcheck: {flag}: {error}") from None
        return paths


def _refuse_source(path: Path) -> None:
    """As in `--hookcheck-report site.yml`, where the report's own name was forgotten."""
    if path.is_file() and path.suffix in (".yml", ".yaml", ".toml", ".json", ".sh", ".py", ".tgz"):
        raise UsageError(f"{path} would be overwritten.", "Name a file that ends in .html or .md.")


def _message(report: pytest.TestReport) -> str:
    if report.skipped and isinstance(report.longrepr, tuple):
        return report.longrepr[2].removeprefix("Skipped: ")
    if not report.failed:
        return ""
    is_crash = report.when not in ("setup", "call", "teardown")  # xdist's word that a worker died.
    return str(report.longrepr) if is_crash or hasattr(report, _DETAILS) else _OWN_TEST
