"""Runs the installed plugin through the command line, as its users do."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1]
RULE = PACKAGE / "hookcheck_k0sctl/rules/k0s_config_edited"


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
