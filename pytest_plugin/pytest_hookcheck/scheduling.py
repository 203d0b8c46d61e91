"""Under pytest-xdist, sends the items that share a run to one worker."""

import re
from typing import Any

import pytest

_CASE_ITEM = re.compile(r"(?P<bundle>.*?)::[\w-]+\[(?P<case>.*)\]", re.DOTALL)


def work_unit(nodeid: str) -> str:
    """A case, a lint, or a Python file, whose tests may share a node."""
    path = nodeid.partition("::")[0]
    if path.endswith(".py"):
        return path
    item = _CASE_ITEM.fullmatch(nodeid)
    return f"{item['bundle']}::{item['case']}::" if item else nodeid


class Scheduling:
    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_make_scheduler(self, config: pytest.Config, log: Any) -> object | None:
        if config.getoption("dist") not in ("load", "worksteal"):
            return None
        from xdist.scheduler import LoadScopeScheduling

        class ByCase(LoadScopeScheduling):
            def _split_scope(self, nodeid: str) -> str:
                return work_unit(nodeid)

        return ByCase(config, log)

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        if item.config.getoption("loadgroup", False) and item.get_closest_marker("hookcheck"):
            # xdist takes a group's name to have no `@` and no `]`.
            item.add_marker(pytest.mark.xdist_group(re.sub(r"[@\]]", "_", work_unit(item.nodeid))))
