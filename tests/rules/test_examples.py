"""Every rule has a page, trips on its failing example at exact positions, and accepts its passing one."""

import os
import shutil
from fnmatch import fnmatchcase
from pathlib import Path

import pytest

import hookcheck_rules
from hookcheck.lint import lint
from hookcheck.plugins import Plugins
from hookcheck.project import Project

RULES = hookcheck_rules.hookcheck_rules()
each_rule = pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.id)


@pytest.fixture(scope="module")
def plugins():
    return Plugins.load()


@pytest.fixture
def findings_in(tmp_path, plugins):
    """Lints a copy of an example, so that this repository's configuration and files play no part."""

    def run(example):
        assert example.is_dir(), f"The rule needs an example in {example}."
        root = shutil.copytree(example, tmp_path / "project")
        for stand_in in list(root.rglob("*.symlink")):
            stand_in.with_suffix("").symlink_to(stand_in.read_text().strip())
            stand_in.unlink()
        paths = [Path(), *(Path(script.name) for script in sorted(root.glob("*.sh")))]
        project = Project.open(root, paths)
        report = lint(paths, project, plugins)
        assert not report.failures
        assert report.bundles, f"Lint finds nothing to check in {example}."
        return [
            f"{project.display(each.span.path)}:{each.span.line}:{each.span.column}: "
            f"{each.severity} [{each.rule}] {each.message}"
            for each in report.findings
        ]

    return run


def test_every_directory_in_a_group_is_a_rule():
    groups = Path(hookcheck_rules.__file__).parent
    directories = {path for path in groups.glob("[!_]*/[!_]*") if path.is_dir()}
    assert directories == {rule.page.examples for rule in RULES}


@each_rule
def test_page(rule):
    assert rule.summary.endswith(".")
    assert rule.remedy.endswith(".")
    assert rule.page.body


@each_rule
def test_failing_example(rule, findings_in):
    found = findings_in(rule.page.examples / "failing")
    assert any(f" [{rule.id}] " in line for line in found), found
    expected = rule.page.examples / "expected.txt"
    if any(fnmatchcase(rule.id, glob) for glob in os.environ.get("REWRITE_RULES", "").split()):
        expected.write_text("".join(f"{line}\n" for line in found), encoding="utf-8")
    recorded = expected.read_text(encoding="utf-8").splitlines() if expected.exists() else []
    assert found == recorded, f"If these findings are right, run this test with REWRITE_RULES={rule.id}."


@each_rule
def test_passing_example(rule, findings_in):
    assert findings_in(rule.page.examples / "passing") == []
