"""Every rule has a page, trips on its failing example at exact positions, and accepts its passing one."""

import os
from fnmatch import fnmatchcase
from pathlib import Path

import pytest

import hookcheck_rules
from hookcheck.testing import assert_fixes, findings_in, fixes_in
from trees import with_helm_if_asked, write

RULES = hookcheck_rules.hookcheck_rules()
each_rule = pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.id)
each_example = pytest.mark.parametrize(
    "rule", [with_helm_if_asked(rule, rule.page.examples / "failing", rule.id) for rule in RULES]
)


def is_to_rewrite(rule):
    return any(fnmatchcase(rule.id, glob) for glob in os.environ.get("REWRITE_RULES", "").split())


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
    assert ("**Safe fix:** " in rule.page.body) == (rule.page.examples / "fixed").is_dir()
    assert ("**Unsafe fix:** " in rule.page.body) == (rule.page.examples / "fixed-unsafe").is_dir()


@each_example
def test_failing_example(rule):
    found = findings_in(rule.page.examples / "failing")
    assert any(f" [{rule.id}] " in line for line in found), found
    expected = rule.page.examples / "expected.txt"
    if is_to_rewrite(rule):
        expected.write_text("".join(f"{line}\n" for line in found), encoding="utf-8")
    recorded = expected.read_text(encoding="utf-8").splitlines() if expected.exists() else []
    assert found == recorded, f"If these findings are right, run this test with REWRITE_RULES={rule.id}."


@each_example
def test_passing_example(rule):
    assert findings_in(rule.page.examples / "passing") == []


@each_example
def test_fixed_examples(rule):
    if is_to_rewrite(rule):
        write(rule.page.examples, fixes_in(rule.page.examples))
    assert_fixes(rule.page.examples)
