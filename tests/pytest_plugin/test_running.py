"""The adapter, with nodes."""

import json
import os
import re
import select
import shlex
import signal
import subprocess
from pathlib import Path

import pytest

from hookcheck.drivers.sandbox.keeper import linux
from hookcheck.drivers.sandbox.keeper.order import RECORD

pytestmark = pytest.mark.node

TASKS = """
- name: Write the word
  ansible.builtin.copy: {dest: /etc/word, content: "{{ values.word }}", mode: "0640"}
- name: Only for one
  ansible.builtin.ping:
  when: values.word == "one"
- name: For neither
  ansible.builtin.ping:
  when: values.word == "three"
"""
CASES = "".join(f'[[case]]\npath = "modules/a"\nname = "{n}"\nvalues.word = "{n}"\n' for n in ("one", "two"))
OWN_TESTS = """
import pytest

pytestmark = pytest.mark.hookcheck_host(case="two")

def test_applied(hookcheck_host):
    word = hookcheck_host.file("/etc/word")
    assert (word.content_string, word.mode, word.user) == ("two", 0o640, "root")
    assert hookcheck_host.service("kubelet").is_running
    assert not hookcheck_host.file(__file__).exists
    hookcheck_host.check_output("test -f /etc/hookcheck-node && touch /etc/shared")

def test_shared(hookcheck_host):
    assert hookcheck_host.file("/etc/shared").exists
"""


@pytest.fixture
def project(day2_module, tmp_path):
    day2_module("a", TASKS)
    (tmp_path / "hookcheck.toml").write_text(CASES)
    return tmp_path


def test_xdist_runs_each_case_once_and_merges_coverage(project, run_gate):
    run = run_gate(project, "-n", "2", "-v")
    assert run.code == 0, run.output
    passes = [line for line in run.output.splitlines() if "PASSED" in line]
    workers = [{line.split()[0] for line in passes if f"[{case}]" in line} for case in ("one", "two")]
    assert sorted(map(sorted, workers)) == [["[gw0]"], ["[gw1]"]]
    assert "no case reached (run: one, two)" in run.output
    assert 'modules/a/main.yaml:9: task "For neither"' in run.output
    assert "Only for one" not in run.output


def test_hookcheck_host(project, run_gate):
    (project / "tests").mkdir()
    (project / "tests/test_own.py").write_text(OWN_TESTS)
    run = run_gate(project, "tests")
    assert run.outcomes == {"test_applied": "passed", "test_shared": "passed"}, run.output
    assert run.code == 0
    assert "Simulated on the node" in run.output


def test_an_item_alone_runs_its_case_and_keeps_the_failed_node(day2_module, run_gate, tmp_path):
    day2_module("grows", "- ansible.builtin.shell: test -f /etc/hookcheck-node && echo more >> /etc/grown")
    run = run_gate(tmp_path, "modules/grows::idempotent", "--hookcheck-keep", "-n", "1")
    told = re.search(r"^  modules/grows\[default\]: (.*)", run.output, re.MULTILINE)
    assert told, run.output
    enter = shlex.split(told[1])
    keeper = linux.pidfd_open(json.loads(Path(enter[-1]).with_name(RECORD).read_text())["keeper"])
    try:
        assert run.outcomes == {"idempotent[default]": "failed"}
        inside = subprocess.run(enter, input="cat /etc/grown", capture_output=True, text=True, timeout=60)
        assert "more\nmore\n" in inside.stdout
    finally:
        linux.pidfd_send_signal(keeper, signal.SIGTERM)
        select.select([keeper], [], [], 60)
        os.close(keeper)
