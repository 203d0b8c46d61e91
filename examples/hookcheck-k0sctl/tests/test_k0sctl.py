"""Tests the installed plugin. No hook is executed, so they need neither root nor a node."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from hookcheck.testing import FakeDriver, findings_in, verdicts_of

PACKAGE = Path(__file__).parents[1]
RULE = PACKAGE / "hookcheck_k0sctl/rules/k0s_config_edited"
LATEST = PACKAGE / "hookcheck_k0sctl/rules/package_latest"


def findings(path):
    command = [sys.executable, "-m", "hookcheck", "lint", "--format", "json", path]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode in (0, 1), done.stderr
    return [(finding["rule"], finding["line"]) for finding in json.loads(done.stdout)["findings"]]


def test_the_rules_examples():
    assert findings(RULE / "failing") == [("k0s-config-edited", 10)]
    assert findings(RULE / "passing") == []


@pytest.mark.parametrize(
    ("command", "rules"),
    [
        ("dinitctl restart containerd", ["forbidden-service-restart"]),
        ("dinitctl restart chrony", []),
        ("dinitctl status containerd", []),
        ("dinitctl shutdown", ["not-analysed"]),
        ("[unclosed", ["syntax-error"]),
        ("{not: a string}", ["syntax-error"]),
    ],
)
def test_a_command_is_judged(tmp_path, command, rules):
    example = (RULE / "failing/k0sctl.yaml").read_text()
    (tmp_path / "k0sctl.yaml").write_text(example[: example.index("sed -i")] + command)
    assert [rule for rule, _ in findings(tmp_path)] == rules


def test_latest_is_refused_in_both_spellings():
    assert findings_in(LATEST / "failing") == [
        "main.yaml:7:9: error [package-latest] `state: latest` does not pin a version",
        "main.yaml:9:44: error [package-latest] `state: latest` does not pin a version",
    ]
    assert findings_in(LATEST / "passing") == []


def test_a_plain_playbook_may_use_latest(tmp_path):
    shutil.copy(LATEST / "failing/main.yaml", tmp_path)
    assert findings_in(tmp_path) == []


@pytest.mark.parametrize(
    ("file", "outcome", "words"),
    [("/etc/site/zone", "passed", ""), ("/etc/site/{ZONE}", "failed", "/etc/site/south on host-1 is not as on a new")],
)
def test_what_earlier_values_leave_behind_is_found(file, outcome, words):
    def hooks(node, argv, env):
        if "ZONE" in env:
            node.files[file.format(**env)] = env["ZONE"].encode()

    verdict = verdicts_of(PACKAGE / "sample/sound.yaml", FakeDriver(hooks))["converges[default]"]
    assert verdict.outcome == outcome
    assert words in verdict.message
