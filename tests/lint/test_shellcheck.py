"""`--with shellcheck`, with the real program, which only `scripts/setup --tests` installs."""

from pathlib import Path

import pytest

from hookcheck.lint import lint
from hookcheck.lint.options import LintOptions
from hookcheck.plugins import Plugins
from hookcheck.project import Project
from trees import write

PLAY = """\
- hosts: all
  tasks:
    - shell: |
        if [ "{{ mode }}" = on ]; then
        \tls {{ directory }} $1
        fi
    - shell: "echo \\"{{ a }}\\"; cd /opt"
    - shell: '[[ -e /a ]] && echo "$zone"'
      environment: {zone: a}
    - shell: 'if true; then ls'
"""


def report_on(root, files, name):
    write(root, files)
    paths = [Path(name)]
    return lint(paths, Project.open(root, paths), Plugins.load(), LintOptions(linters=("shellcheck",)))


def theirs(report):
    assert not report.failures
    found = (each for each in report.findings if each.rule.startswith("shellcheck/"))
    return [f"{each.span.line}:{each.span.column} {each.severity} {each.rule[11:]}" for each in found]


@pytest.mark.slow
def test_findings_point_into_yaml_and_repeat_none_of_ours(tmp_path):
    report = report_on(tmp_path, {"site.yml": PLAY}, "site.yml")
    assert theirs(report) == ["5:29 note SC2086", "7:33 warning SC2164"]
    assert {"bash-syntax-in-sh", "shell-syntax-error"} <= {each.rule for each in report.findings}


@pytest.mark.slow
def test_its_configuration_holds(tmp_path):
    files = {"a.sh": "#!/bin/bash\ncd $1\n", ".shellcheckrc": "disable=SC2086\n"}
    assert theirs(report_on(tmp_path, files, "a.sh")) == ["2:1 warning SC2164"]


@pytest.mark.slow
def test_a_broken_configuration_is_a_failure(tmp_path):
    assert report_on(tmp_path, {"a.sh": "#!/bin/sh\nls\n", ".shellcheckrc": "disable\n"}, "a.sh").failures


@pytest.mark.slow
def test_no_shell_code_is_noted(tmp_path):
    files = {"site.yml": "- hosts: all\n  tasks: [{ping: }]\n"}
    assert theirs(report_on(tmp_path, files, "site.yml")) == ["1:1 note not-checked"]


@pytest.mark.slow
def test_under_pytest(tmp_path, run_gate):
    write(tmp_path, {"a.sh": '#!/bin/sh\nfor a in "$@"; do ls $@ "$a"; done\n'})
    write(tmp_path, {"hookcheck.toml": '[[case]]\npath = "a.sh"\nrun = false\n'})
    done = run_gate(tmp_path, "--hookcheck-with=shellcheck")
    assert done.code == 1
    assert "shellcheck/SC2068" in done.output
