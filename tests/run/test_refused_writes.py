"""What a write that the kernel refuses makes of its script. Real shells judge the model, with /dev/full as the file."""

import subprocess

import pytest

from hookcheck.harness.trace import Status
from hookcheck.run.observe.refused_writes import Refusal, outcome

REFUSAL = Refusal("/dev/full", "off", "Invalid argument", 0)


@pytest.mark.parametrize(
    "script",
    [
        "WRITE",
        "WRITE\ntrue",
        "WRITE\n# The end.",
        "set -e\nWRITE\ntrue",
        "set -u -e\nWRITE\ntrue",
        "set -o errexit\nWRITE\ntrue",
        "set -e\nWRITE || true",
        "WRITE || exit 1\ntrue",
        "WRITE\nexit",
        "WRITE\n[ $? = 0 ] || exit 1",
        "for each in a b; do\n  WRITE\ndone",
        "for each in a b; do\n  WRITE\ndone\ntrue",
        "if true; then\n  WRITE\nelse\n  true\nfi",
        "main() {\n  WRITE\n}\nmain",
    ],
)
def test_a_script_fails_if_a_shell_would(script):
    script = script.replace("WRITE", "echo off > /dev/full")
    fails = subprocess.run(["sh", "-c", script], capture_output=True).returncode != 0
    assert (outcome(REFUSAL, script.splitlines()) is Status.FAILED) == fails


@pytest.mark.parametrize(
    ("task", "status"),
    [
        ("- name: a\n  shell: echo off > /dev/full\n  changed_when: false", Status.FAILED),
        ("- shell: |\n    echo off > /dev/full\n  changed_when: false", Status.FAILED),
        ("- shell: |\n    echo off > /dev/full\n    true", Status.IGNORED),
        ("- shell: echo off > /dev/full\n  failed_when: false", None),
    ],
)
def test_a_tasks_keywords_are_no_commands(task, status):
    assert outcome(REFUSAL, task.splitlines()) is status
