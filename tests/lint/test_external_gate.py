"""Other linters' findings under the gate's own choices, through the command line."""

import json
import subprocess
import sys

import pytest

from trees import module, write

TASKS = "- ansible.builtin.ping:\n# hookcheck: ignore[ansible-lint/name[missing]] short\n- ansible.builtin.ping:\n"


def hookcheck(root, *arguments):
    command = [sys.executable, "-m", "hookcheck", "lint", *arguments]
    return subprocess.run(command, cwd=root, capture_output=True, text=True, check=False)


def findings(done):
    return [(each["rule"], each["line"]) for each in json.loads(done.stdout)["findings"]]


@pytest.mark.slow
def test_an_id_with_brackets_can_be_selected_suppressed_and_baselined(tmp_path):
    write(tmp_path, module("m", TASKS))
    options = ("--with", "ansible-lint", "--select", "ansible-lint/name[missing]")
    assert hookcheck(tmp_path, *options, "--write-baseline", "known.json").returncode == 0
    assert findings(hookcheck(tmp_path, *options[:3], "ansible-lint/name", "--format", "json")) == [
        ("ansible-lint/name[play]", 1),
        ("ansible-lint/name[missing]", 3),
    ]
    write(tmp_path, module("m", TASKS + "- ansible.builtin.setup:\n"))
    done = hookcheck(tmp_path, *options, "--baseline", "known.json", "--format", "json")
    assert (done.returncode, findings(done)) == (1, [("ansible-lint/name[missing]", 6)])


def test_exit_codes(tmp_path):
    write(tmp_path, module("m") | {".yamllint": "ignore: m\n"})
    assert hookcheck(tmp_path, "--with", "yamllint").returncode == 4
    assert hookcheck(tmp_path, "--with", "yamllint", "--changed", "m/main.yaml").returncode == 0
    done = hookcheck(tmp_path, "--with", "yamlint", "--select", "yamllint/truthy")
    assert (done.returncode, "Did you mean `yamllint`?" in done.stderr) == (2, True)


def test_an_excluded_bundle_does_not_fail_under_pytest(tmp_path):
    configuration = "ignore: old\nrules:\n  document-start: enable\n"
    write(tmp_path, module("m") | module("old") | {".yamllint": configuration})
    command = [sys.executable, "-m", "pytest", "--hookcheck", "--hookcheck-with=yamllint", "-k", "lint"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert "yamllint/document-start" in done.stdout
    assert "1 failed, 1 passed" in done.stdout
