"""A bundle as a pytest collector, and each of its checks as an item."""

import traceback
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import pytest

from hookcheck.model.errors import HookcheckError
from hookcheck.model.verdict import CheckResult, CheckStatus
from hookcheck.report.escaping import inert, printable_lines
from pytest_hookcheck.summary import properties

Judge = Callable[[], CheckResult]


class BundleCollector(pytest.Collector):
    def __init__(self, *, judges: Mapping[str, Judge], **arguments: Any) -> None:
        super().__init__(**arguments)
        self._judges = judges

    def collect(self) -> Iterator[pytest.Item]:
        for name, judge in self._judges.items():
            yield CheckItem.from_parent(self, name=name, judge=judge)


class CheckItem(pytest.Item):
    def __init__(self, *, judge: Judge, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._judge = judge
        self.add_marker("hookcheck")

    def setup(self) -> None:
        """The work is done here, so that what keeps a check from being made is an error and not a failure."""
        try:
            self.verdict = self._judge()
        except HookcheckError as error:
            raise pytest.fail.Exception(harmless(str(error)), pytrace=False) from None
        except Exception:  # pytest's own traceback would show the arguments of each call, and so a case's secrets.
            raise pytest.fail.Exception(harmless(traceback.format_exc()), pytrace=False) from None
        self.user_properties.extend((label, harmless(text)) for label, text in properties(self.verdict))

    def runtest(self) -> None:
        self.add_report_section("call", "tasks", harmless(self.verdict.log))
        if self.verdict.outcome is CheckStatus.SKIPPED:
            raise pytest.skip.Exception(harmless(self.verdict.message), _use_item_location=True)
        if self.verdict.outcome is CheckStatus.FAILED:
            pytest.fail(harmless(self.verdict.message), pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        # If the id ends with this headline, `pytest -v` takes it for a Python name and prints each `.` as `::`.
        return self.path, 0, f"{self.nodeid} "


def harmless(text: str) -> str:
    """What a hook printed can neither drive the terminal nor give a CI runner commands."""
    return inert(printable_lines(text))
