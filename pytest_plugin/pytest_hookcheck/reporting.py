"""The options of the run report. Every pytest run imports this, so it imports little."""

from collections.abc import Sequence

import pytest


def add_options(group: pytest.OptionGroup) -> None:
    group.addoption(
        "--hookcheck-report",
        action="append",
        default=[],
        metavar="FILE",
        help="write a report of the run: Markdown if FILE ends in .md, or else one HTML page (may be repeated)",
    )
    group.addoption(
        "--hookcheck-summary",
        action="append",
        default=[],
        metavar="FILE",
        help="add the Markdown summary to the end of FILE, such as $GITHUB_STEP_SUMMARY (may be repeated)",
    )


def register(config: pytest.Config, left_out: Sequence[str]) -> None:
    """Raises `pytest.UsageError` if a report could not be written."""
    if config.getoption("hookcheck_report") or config.getoption("hookcheck_summary"):
        from pytest_hookcheck.recorder import Courier, Recorder

        config.pluginmanager.register(Courier(), "hookcheck-courier")
        if not hasattr(config, "workerinput") and not config.getoption("collectonly"):
            config.pluginmanager.register(Recorder(config, left_out), "hookcheck-recorder")
