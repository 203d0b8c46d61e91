"""The harnesses run, and their properties can fail."""

import subprocess
import sys
from dataclasses import replace

import pytest

from fuzz import material, properties, tree
from hookcheck.hookspecs import hookimpl
from hookcheck.model.errors import PluginError
from hookcheck.model.source import Hop
from hookcheck.plugins import Plugins

REBOOT = {"hook.sh": b"#!/bin/sh\nreboot\n"}


@pytest.fixture
def reboot_grammar(monkeypatch):
    def install(grammar):
        class Plugin:
            @hookimpl
            def hookcheck_commands(self):
                return {"reboot": grammar}

        monkeypatch.setattr(properties, "plugins", lambda: Plugins.load([Plugin()]))

    return install


@pytest.mark.slow
@pytest.mark.parametrize("harness", ["loaders", "analyser"])
def test_a_harness_runs_under_atheris(harness, tmp_path):
    command = [sys.executable, "-m", f"fuzz.{harness}", tmp_path, "--seeds=10", "-seed=1", "-runs=50"]
    done = subprocess.run(command, cwd=material.REPOSITORY, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stderr
    assert [path for path in (tmp_path / "corpus").iterdir() if not path.name.startswith("seed-")], "No new coverage."


def test_a_crash_is_noticed(reboot_grammar):
    reboot_grammar(lambda command: command.args[0])
    with pytest.raises(PluginError, match="IndexError"):
        properties.check(REBOOT)


def test_a_hang_is_noticed(reboot_grammar, monkeypatch):
    def endless(command):
        while True:
            pass

    reboot_grammar(endless)
    monkeypatch.setattr(properties, "HANG_SECONDS", 0.2)
    with pytest.raises(properties.Hang):
        properties.check(REBOOT)


@pytest.mark.parametrize(("line", "column"), [(0, 1), (3, 1), (2, 0), (2, 8)])
@pytest.mark.parametrize("field", ["span", "via"])
def test_a_position_outside_its_file_is_noticed(field, line, column, monkeypatch):
    lint = properties.lint

    def misplacing(*arguments):
        report = lint(*arguments)
        span = replace(report.findings[0].span, line=line, column=column)
        moved = replace(report.findings[0], **{field: span if field == "span" else (Hop(span, "here"),)})
        return replace(report, findings=(moved,))

    monkeypatch.setattr(properties, "lint", misplacing)
    with pytest.raises(AssertionError, match="outside its file"):
        properties.check(REBOOT)


@pytest.mark.parametrize(("line", "column"), [(1, 1), (3, 1), (2, 8)])
def test_a_misplaced_end_is_noticed(line, column, monkeypatch):
    lint = properties.lint

    def misplacing(*arguments):
        report = lint(*arguments)
        finding = report.findings[0]
        span = replace(finding.span, end=replace(finding.span, line=line, column=column))
        return replace(report, findings=(replace(finding, span=span),))

    monkeypatch.setattr(properties, "lint", misplacing)
    with pytest.raises(AssertionError, match="ends before its start or outside its file"):
        properties.check(REBOOT)


def test_a_tree_survives_encoding():
    assert all(tree.decode(tree.encode(files)) == files for files in material.samples())


def test_a_tree_is_written_only_under_its_root(tmp_path):
    files = {"../a": b"", f"{tmp_path}/b": b"", "link.symlink": b"..", "link/c": b"", "link/d.symlink": b"."}
    tree.write(files, tmp_path / "root")
    assert [path.name for path in tmp_path.iterdir()] == ["root"]
