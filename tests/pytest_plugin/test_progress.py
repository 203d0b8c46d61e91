import subprocess
import sys

import pytest

CONFTEST = """
from pytest_hookcheck.progress import Progress

def pytest_configure(config):
    config.progress = Progress(config)
    config.pluginmanager.register(config.progress)
"""
TEST = """
def test_long(pytestconfig):
    pytestconfig.progress.show("building")
    pytestconfig.progress.show("still\\x1b running")
"""
NAMED = "\ntest_a.py::test_long: building\ntest_a.py::test_long: still\ufffd running\n"


@pytest.fixture
def run(tmp_path):
    (tmp_path / "conftest.py").write_text(CONFTEST)
    (tmp_path / "test_a.py").write_text(TEST)
    return lambda option, stderr: subprocess.run(
        [sys.executable, "-m", "pytest", option], cwd=tmp_path, stdout=subprocess.PIPE, stderr=stderr, encoding="utf-8"
    )


def test_messages_are_indented_under_the_name_that_pytest_printed(run):
    said = run("-v", subprocess.STDOUT).stdout
    assert "test_a.py::test_long \n  building\n  still\ufffd running\n\ntest_a.py::test_long PASSED" in said


def test_otherwise_each_message_names_the_item(run):
    assert NAMED in run("-q", subprocess.STDOUT).stdout
    assert run("-v", subprocess.PIPE).stderr == NAMED
