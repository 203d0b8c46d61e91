"""Every rule has a page, trips on its failing example at exact positions, and accepts its passing one."""

import os
from fnmatch import fnmatchcase
from pathlib import Path

import pytest

import hookcheck_rules
from hookcheck.testing import findings_in
from trees import with_helm_if_asked

RULES = hookcheck_rules.hookcheck_rules()
each_rule = pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.id)
each_example = pytest.mark.parametrize(
    "rule", [with_helm_if_asked(rule, rule.page.examples / "failing", rule.id) for rule in RULES]
)


def test_every_directory_in_a_group_is_a_rule():
    groups = Path(hookcheck_rules.__file__).parent
    # A rule that has moved leaves its bytecode behind.
    directories = {path.parent for path in groups.glob("[!_]*/[!_]*/*") if path.name != "__pycache__"}
    assert directories == {rule.page.examples for rule in RULES}


@each_rule
def test_page(rule):
    assert rule.summary.endswith(".")
    assert rule.remedy.endswith(".")
    assert rule.page.body


@each_example
def test_failing_example(rule):
    found = findings_in(rule.page.examples / "failing")
    assert any(f" [{rule.id}] " in line for line in found), found
    expected = rule.page.examples / "expected.txt"
    if any(fnmatchcase(rule.id, glob) for glob in os.environ.get("REWRITE_RULES", "").split()):
        expected.write_text("".join(f"{line}\n" for line in found), encoding="utf-8")
    recorded = expected.read_text(encoding="utf-8").splitlines() if expected.exists() else []
    assert found == recorded, f"If these findings are right, run this test with REWRITE_RULES={rule.id}."


@each_example
def test_passing_example(rule):
    assert findings_in(rule.page.examples / "passing") == []
