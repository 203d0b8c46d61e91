"""Configuration that has no effect is reported."""

from pathlib import Path

import pytest

from hookcheck.lint import lint
from hookcheck.lint.options import LintOptions
from hookcheck.plugins import Plugins
from hookcheck.project import Project
from trees import HARMLESS, places, play, report_on, write

SITE = {"team/site.yml": play(HARMLESS), "notes/README": ""}
PROTECT = '[protect]\nunits = ["vault*"]\n'
SHARED = '[project]\nname = "a"\n[tool.hookcheck.protect]\nunits = ["vault*"]\n'
ALLOW = '[[allow]]\nrule = "forbidden-reboot"\nreason = "drained"\n'


@pytest.mark.parametrize(
    ("files", "reported"),
    [
        ({"team/hookcheck.toml": PROTECT}, ["team/hookcheck.toml:1"]),
        ({"team/hookcheck.toml": PROTECT, "hookcheck.toml": ""}, ["team/hookcheck.toml:1"]),
        ({"team/pyproject.toml": SHARED}, ["team/pyproject.toml:3"]),
        ({"pyproject.toml": SHARED, "hookcheck.toml": ""}, ["pyproject.toml:3"]),
        ({"pyproject.toml": SHARED}, []),
        ({"pyproject.toml": '[project]\ndependencies = ["hookcheck"]\n', "hookcheck.toml": ""}, []),
        ({"hookcheck.toml": f'{ALLOW}path = "teams"\n'}, ["hookcheck.toml:4"]),
        ({"hookcheck.toml": f'{ALLOW}stage = "post_run"\n'}, ["hookcheck.toml:4"]),
        ({"hookcheck.toml": f'{ALLOW}path = "**/s*.yml"\nstage = "app*"\n'}, []),
        ({"hookcheck.toml": '[[case]]\npath = "team/site.yml"\n[[case]]\npath = "notes"\n'}, ["hookcheck.toml:4"]),
        ({"pyproject.toml": '[[tool.hookcheck.case]]\npath = "notes"\n'}, ["pyproject.toml:2"]),
    ],
)
def test_what_is_unused(tmp_path, files, reported):
    findings = report_on(write(tmp_path, SITE | files)).findings
    assert places(tmp_path, findings) == [("unused-configuration", place) for place in reported]


def test_a_nested_file_is_used_from_its_own_directory(tmp_path):
    write(tmp_path, SITE | {"team/hookcheck.toml": PROTECT, "hookcheck.toml": "", ".git/HEAD": ""})
    assert report_on(tmp_path / "team").findings == ()


def test_a_partial_lint_reports_an_unread_file_but_judges_no_table(tmp_path):
    write(tmp_path, SITE | {"team/hookcheck.toml": PROTECT, "hookcheck.toml": f'{ALLOW}stage = "post_run"\n'})
    unread = ("unused-configuration", "team/hookcheck.toml:1")
    assert places(tmp_path, report_on(tmp_path, "team/site.yml").findings) == [unread]
    options = LintOptions(changed=(Path("team/hookcheck.toml"),))
    assert unread in places(tmp_path, lint([], Project.open(tmp_path), Plugins.load(), options).findings)
