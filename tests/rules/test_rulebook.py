"""Rules from a third party's directory, and the commands that print rules."""

import pytest

from hookcheck.api import Severity, rules_in
from hookcheck.cli import main
from hookcheck.model.errors import PluginError
from hookcheck.rulebook import lazy_rules_in

PAGE = "# no-swap (warning)\n\nSwap is turned on.\n\n**Fix:** Leave it\noff.\n\nThe kubelet refuses swap.\n"


@pytest.fixture(params=["no_swap", "group/no_swap"])
def rule_directory(request, tmp_path):
    directory = tmp_path / request.param
    directory.mkdir(parents=True)
    (directory / "README.md").write_text(PAGE)
    return directory


def test_a_directory_becomes_a_rule(tmp_path, rule_directory):
    (rule_directory / "answers.py").write_text("ANSWER = ['a problem']")
    (rule_directory / "__init__.py").write_text("from .answers import ANSWER\ndef check(activity): return ANSWER")
    [rule] = rules_in(tmp_path)
    assert (rule.id, rule.severity, rule.summary) == ("no-swap", Severity.WARNING, "Swap is turned on.")
    assert (rule.remedy, rule.page.body) == ("Leave it off.", "The kubelet refuses swap.")
    assert rule.check(None) == ["a problem"]


@pytest.mark.parametrize(("old", "new"), [("**Fix:**", ""), ("warning", "fatal"), ("no-swap", "other")])
def test_a_bad_page_is_refused_only_when_it_is_needed(tmp_path, rule_directory, old, new):
    (rule_directory / "README.md").write_text(PAGE.replace(old, new))
    [rule] = rules_in(tmp_path)
    with pytest.raises(PluginError, match="is not a page for the rule no-swap"):
        rule.read_page()


def test_code_without_a_check_is_refused(tmp_path, rule_directory):
    (rule_directory / "__init__.py").write_text("def chekc(activity): return []")
    with pytest.raises(PluginError, match="has no check"):
        rules_in(tmp_path)


def test_a_lazy_rule_that_cannot_be_imported_fails_each_time_that_it_is_run(tmp_path, rule_directory):
    (rule_directory / "__init__.py").write_text("import absent")
    [rule] = lazy_rules_in(tmp_path)
    for run in (rule.check, rule.inspect, rule.check):
        with pytest.raises(PluginError, match="no-swap cannot be imported"):
            run(None)


def test_rules_lists_each_rule_with_its_severity(capsys):
    assert main(["rules"]) == 0
    assert ["not-analysed", "note"] in [line.split()[:2] for line in capsys.readouterr().out.splitlines()]


def test_explain_prints_the_page_and_both_examples(capsys):
    assert main(["explain", "forbidden-reboot"]) == 0
    page, failing, passing = capsys.readouterr().out.split("\n## ")
    assert "**Fix:** Request the reboot" in page
    assert "ansible.builtin.reboot:" in failing
    assert "/run/day2/reboot-required" in passing


def test_explain_suggests_the_nearest_rule(capsys):
    assert main(["explain", "forbiden-reboot"]) == 2
    assert "Did you mean `forbidden-reboot`?" in capsys.readouterr().err
