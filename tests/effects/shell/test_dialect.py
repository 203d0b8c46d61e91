"""Bash syntax under `sh`. Real dash and Bash decide which snippets differ, so each must be harmless."""

import subprocess

import pytest

from hookcheck.syntax.shell.bashisms import bashisms
from shell_analysis import analyse, scripts
from trees import play, report_on, write

BASH_ONLY = r"""
    [[ a = a ]] && echo y
    [ a == a ] && echo y
    (( 1 + 2 )) && echo y
    a=(1 2); echo y
    a[0]=1; echo $a
    a=1; a+=2; echo $a
    a=x-y; echo "${a//-/_}"
    a=xyz; echo ${a:1:1}
    a=x; echo ${a^^}
    a=b; b=c; echo ${!a}
    a=x; cat <<E¶${a/x/y}¶E
    cat <<< y
    cat <(echo y)
    false &>/dev/null && echo y
    echo y |& cat
    function f { echo y; }; f
    my-f() { echo y; }; my-f
    for ((i=0; i<1; i++)); do echo y; done
    case a in a) echo 1;& b) echo 2;; esac
    source /dev/null && echo y
    declare a=1; echo $a
    f() { local -r a=1; echo $a; }; f
    let a=1; echo $a
    echo y | { read -ra a; echo $a; }
    printf -v a y; echo $a
    echo -e y
    echo y > f; echo "$(<f)"
    echo a{1,2}
    for i in {1..2}; do echo $i; done
    echo "$EUID"
    echo $((2**3))
    trap 'echo y' ERR; false
"""
PORTABLE = r"""
    [ a = a ] && echo '[[ a ]]' "<<<" # a=(1)
    a=x/y; echo ${a%/*} ${a#*/} ${b:-1} ${b:+1} ${#a} ${b:=2}
    echo $((1 + (2 * 3))) $(( (1) ))
    echo a | grep -E '[[:alpha:]]{1,2}' 2>&1
    echo a | tr -d [[:space:]]
    f() { local a=1; echo -n $a; }; f
    cat <<'E'¶[[ ${a//b/c} ]]¶E
    echo {} "{a,b}" \{a,b\} function source
    echo a | { read -r a; printf -- '%s' "$a"; }
    UID=1 true 2>/dev/null; echo "${RANDOM:+}"
    let() { echo y; }; let
    echo a | awk '{ a[1]+=1; print $1,$2 }'
    echo y > f; echo "$(< f cat)"
    echo "a$" 'b$'
"""


def printed(shell, snippet, directory):
    run = subprocess.run([shell, "-c", snippet], cwd=directory, input="", capture_output=True, text=True, check=False)
    return run.stdout


@pytest.mark.parametrize("snippet", scripts(BASH_ONLY) + scripts(PORTABLE))
@pytest.mark.linux
def test_a_snippet_is_reported_if_dash_prints_something_else(tmp_path, snippet):
    differs = printed("dash", snippet, tmp_path) != printed("bash", snippet, tmp_path)
    assert bool(bashisms(snippet)) == differs == (snippet in scripts(BASH_ONLY))


@pytest.mark.parametrize(
    ("script", "lines"),
    [
        ("#!/bin/sh\necho -e a\n[[ -d a ]]\nb=(1)", [3]),
        ("#!/usr/bin/env sh\nset -euo pipefail", [2]),
        ("#!/bin/sh\n(set -o pipefail) 2>/dev/null && set -o pipefail", []),
        ("#!/bin/bash\n[[ -d a ]]\nsh -c '[[ -d a ]]'", [3]),
        ("#!/bin/sh\nbash -c '[[ -d a ]]'\nbash <<'E'\n[[ -d a ]]\nE", []),
        ('#!/bin/sh\n[ -n "${BASH_VERSION:-}" ] || exec bash "$0"\n[[ -d a ]]', []),
        ("#!/bin/sh\neval '[[ -d a ]]'", [2]),
        ("[[ -d a ]]", []),
        ("cat > /etc/cron.d/a <<E\n* * * * * root sync &>/dev/null\nE", [2]),
    ],
)
def test_only_what_sh_runs_is_reported(tmp_path, script, lines):
    assert [problem.span.line for problem in analyse(tmp_path, script).problems] == lines


def test_an_ansible_shell_task_gets_a_warning_unless_it_names_bash(tmp_path):
    tasks = """
        - shell: "[[ -d /srv ]]"
        - shell: "[[ -d /srv ]]"
          args: {executable: /bin/bash}
        - raw: "[[ -d /srv ]]"
    """
    findings = report_on(write(tmp_path, {"site.yaml": play(tasks)})).findings
    [finding] = [each for each in findings if each.rule == "bash-syntax-in-sh"]
    assert (finding.span.line, finding.severity) == (3, "warning")
    assert "executable: /bin/bash" in finding.remedy


@pytest.mark.parametrize(
    ("hosts", "options", "is_sh"),
    [
        ("a ansible_shell_executable=/opt/bash", "{}", False),
        ("a ansible_shell_executable=/opt/bash", "{executable: /bin/sh}", True),
        ("a ansible_shell_executable=/opt/bash\nb", "{}", True),
        ("a\nb ansible_shell_executable=/opt/bash", "{}", True),
        ("a ansible_shell_executable=/bin/dash", "{}", True),
    ],
)
def test_a_shell_task_runs_in_the_shell_that_each_host_names(tmp_path, hosts, options, is_sh):
    files = {"site.yaml": play(f'- shell: "[[ -d /srv ]]"\n  args: {options}'), "hosts": f"{hosts}\n"}
    assert ("bash-syntax-in-sh" in {each.rule for each in report_on(write(tmp_path, files)).findings}) == is_sh


def test_one_inventory_s_shell_says_nothing_of_another_s(tmp_path):
    files = {"site.yaml": play('- shell: "[[ -d /srv ]]"'), "inventories/a/hosts": "a\n", "inventories/b/hosts": "b\n"}
    write(tmp_path, files | {"inventories/b/group_vars/all.yml": "ansible_shell_executable: /bin/bash\n"})
    assert "bash-syntax-in-sh" in {each.rule for each in report_on(tmp_path).findings}


@pytest.mark.parametrize(
    ("others", "severity"),
    [
        ({}, "warning"),
        ({"a.yaml": play("- dnf: {name: a}")}, "note"),
        ({"a.yaml": play("- yum: name=a"), ".ci.yaml": "os: ubuntu-24.04\n"}, "note"),
        ({"a.yaml": play("- dnf: {name: a}"), "b.yaml": play("- apt: {name: a}")}, "warning"),
        ({"a.yaml": play("- dnf: {name: a}\n  when: ansible_os_family != 'Debian'")}, "warning"),
    ],
)
def test_a_project_that_is_only_for_red_hat_gets_a_note(tmp_path, others, severity):
    findings = report_on(write(tmp_path, {"site.yaml": play("- shell: set -o pipefail")} | others)).findings
    assert [each.severity for each in findings if each.rule == "bash-syntax-in-sh"] == [severity]
