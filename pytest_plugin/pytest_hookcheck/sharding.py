"""`--hookcheck-shard I/N`: keeps one machine's share of the items, and never splits those that share a run."""

import re
from collections.abc import Generator
from typing import Any

import pytest

from pytest_hookcheck.scheduling import work_unit

_LEFT_TO_OTHERS = "hookcheck_left_to_other_shards"


class Shard:
    def __init__(self, text: str) -> None:
        numbers = re.fullmatch(r"([0-9]{1,6})/([0-9]{1,6})", text)
        if not numbers or not 1 <= int(numbers[1]) <= int(numbers[2]):
            raise pytest.UsageError(f"hookcheck: --hookcheck-shard takes I/N with I from 1 to N, not {text!r}.")
        self._number, self._count = int(numbers[1]), int(numbers[2])
        self._left_to_others = 0

    @pytest.hookimpl(wrapper=True)
    def pytest_collection_modifyitems(
        self, config: pytest.Config, items: list[pytest.Item]
    ) -> Generator[None, None, None]:
        units = {item: work_unit(item.nodeid) for item in items}  # Before `--dist loadgroup` adds to the ids.
        yield
        # What takes long is dealt out first, so that no shard gets only the lints.
        dealt = sorted({units[item] for item in items}, key=lambda unit: (unit.endswith("::lint"), unit))
        own = set(dealt[self._number - 1 :: self._count])
        others = [item for item in items if units[item] not in own]
        items[:] = [item for item in items if units[item] in own]
        config.hook.pytest_deselected(items=others)
        self._left_to_others = getattr(config, "workeroutput", {})[_LEFT_TO_OTHERS] = len(others)

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        self._left_to_others = getattr(node, "workeroutput", {}).get(_LEFT_TO_OTHERS, self._left_to_others)

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        """A matrix may have more machines than there is work."""
        if self._left_to_others and session.exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED:
            session.exitstatus = pytest.ExitCode.OK

    def pytest_terminal_summary(self, terminalreporter: "pytest.TerminalReporter") -> None:
        shard = f"shard {self._number}/{self._count}"
        terminalreporter.write_line(f"hookcheck: {shard}; items left to the other shards: {self._left_to_others}.")
