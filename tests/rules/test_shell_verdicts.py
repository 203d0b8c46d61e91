"""Whole scripts through the analyser and every rule."""

from pathlib import Path

import pytest

import hookcheck_rules
from hookcheck.api import Activity, Hook, Playbook, Span
from hookcheck.model.settings import Protected
from shell_analysis import analyse, scripts

CHECKS = [rule.check for rule in hookcheck_rules.hookcheck_rules() if rule.check]


def cases():
    sections = Path(__file__).with_name("shell_verdicts.txt").read_text(encoding="utf-8").split("\n\n[")[1:]
    for section in sections:
        rule, _, table = section.partition("]\n")
        yield from ((rule, script) for script in scripts(table))


def problems(directory, script):
    hook = Hook("hook", "run", Span(directory), Playbook(directory))
    activity = Activity(hook, analyse(directory, script).effects, Protected())
    return [problem for check in CHECKS for problem in check(activity)]


@pytest.mark.parametrize(("rule", "script"), list(cases()))
def test_a_script_breaks_its_rule_and_no_other(tmp_path, rule, script):
    broken = {problem.rule for problem in problems(tmp_path, script)} - {"not-analysed"}
    if rule.startswith("forbidden-"):
        broken.discard("not-idempotent")
    assert broken == {rule} - {"none"}


@pytest.mark.parametrize(
    ("script", "notes"),
    [
        ("find /var/log/audit -name '*.gz' | head -n 3 | xargs rm -f", []),
        ('[ "$(id -u)" = 0 ] || exec sudo "$0" "$@"; runsc --version', []),
        ("run='sh -c'; . /etc/os-release; $run 'apt-get update'", []),
        ('rm -f "$(head -n 1 /etc/list)"', ["could not analyse the computed path that it deletes"]),
        ('echo hello > "/dev/$disk"', ["could not analyse the path `/dev/<disk>` that it writes"]),
    ],
)
def test_notes_are_for_what_could_hide_a_fault(tmp_path, script, notes):
    assert [problem.message for problem in problems(tmp_path, script)] == notes
