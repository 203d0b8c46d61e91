"""What a baseline must not hide, and what must not disturb it."""

import json
import subprocess
import sys

import pytest

from hookcheck.cli import main
from trees import module, play, write

WRITE, USE = "--write-baseline=base.json", "--baseline=base.json"
RULE = "forbidden-service-restart"
RESTART = "systemctl restart containerd"
HANDLERS = f"  handlers:\n    - name: bounce\n      command: {RESTART}\n    - name: greet\n      debug: {{msg: hi}}\n"
FUNCTION = '#!/bin/sh\nbounce() {\n  systemctl restart "$1"\n}\n'


@pytest.fixture
def lint(tmp_path, monkeypatch, capsys):
    def lint(files, *arguments):
        monkeypatch.chdir(write(tmp_path, {".git/HEAD": ""} | files))
        main(["lint", "--format=json", *arguments])
        return json.loads(capsys.readouterr().out)

    return lint


def forbidden(report):
    return [finding for finding in report["findings"] if finding["rule"] == RULE]


def notifying(*pairs):
    return {"a.yml": play("".join(f"- command: {task}\n  notify: {name}\n" for task, name in pairs)) + HANDLERS}


def calling(*lines):
    return {"a.sh": FUNCTION + "".join(f"{line}\n" for line in lines)}


def including(*tasks):
    return {"a.yml": play("\n".join(tasks)), "t.yml": f"- command: {RESTART}\n"}


ONE, CALL, INCLUDE = ("one", "bounce"), "bounce containerd", "- include_tasks: t.yml"


@pytest.mark.parametrize(
    ("before", "after", "trails"),
    [
        (notifying(ONE), notifying(ONE, ("two", "bounce")), [[5]]),
        (notifying(ONE), notifying(("two", "bounce"), ONE), [[3]]),
        (notifying(ONE), notifying(ONE, ONE), [[5]]),
        (notifying(ONE), notifying(("two", "bounce")), [[3]]),
        (notifying(ONE), notifying(("two", "greet"), ONE), []),
        (notifying(ONE, ("two", "bounce")), notifying(("two", "bounce")), []),
        (notifying(ONE, ("two", "bounce")), notifying(("two", "bounce"), ONE), []),
        (calling(CALL), calling(CALL, "date", CALL), [[7]]),
        (calling(CALL), calling("date", "# note", CALL, "id"), []),
        (calling(CALL), calling(CALL, "bounce nginx"), []),
        (calling(CALL), calling(CALL, "bounce kubelet"), [[6]]),
        (including(INCLUDE), including(INCLUDE, "- import_tasks: t.yml"), [[4]]),
        (including(INCLUDE), including("- ping:", INCLUDE), []),
    ],
)
def test_a_new_trigger_of_an_old_operation_is_reported(lint, before, after, trails):
    name = next(iter(before))
    assert RULE in [each["rule"] for each in lint(before, WRITE, name)["waived"]]
    assert [[hop["line"] for hop in each["via"]] for each in forbidden(lint(after, USE, name))] == trails


def test_a_partial_lint_keeps_the_triggers_of_other_bundles(lint):
    lint(including(INCLUDE) | {"b.yml": play("- import_tasks: t.yml")}, WRITE)
    lint({}, WRITE, "a.yml")
    assert forbidden(lint({}, USE)) == forbidden(lint({}, USE, "b.yml")) == []


def test_a_forbidden_operation_may_be_reworded(lint, monkeypatch):
    [before] = forbidden(lint(notifying(ONE)))
    lint({}, WRITE)
    monkeypatch.setattr("hookcheck_rules.wording.told", lambda _: "does harm")
    [after] = forbidden(lint({}))
    assert after["message"] != before["message"]
    assert (after["fingerprint"], forbidden(lint({}, USE))) == (before["fingerprint"], [])


def test_no_log_does_not_hide_that_a_task_does_something_else(lint):
    site = {"a.yml": play("- command: systemctl restart {{ unit }}\n  no_log: true")}
    lint(site | {"group_vars/all.yml": "unit: containerd\n"}, WRITE)
    assert len(forbidden(lint({"group_vars/all.yml": "unit: kubelet\n"}, USE))) == 1


def test_the_warnings_of_pytest_show_no_secret(tmp_path):
    config = '[[case]]\npath = "m"\nsecret_values = { word = "PLANTED" }\n[severity]\nnot-idempotent = "warning"\n'
    write(tmp_path, module("m", "- shell: echo a >> /etc/PLANTED") | {"hookcheck.toml": config})
    command = [sys.executable, "-m", "pytest", "--hookcheck", "-k", "lint", "m"]
    shown = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert "/etc/********" in shown.stdout, shown.stdout + shown.stderr
    assert "PLANTED" not in shown.stdout


def test_findings_of_one_place_keep_their_own_triggers(lint, tmp_path):
    lint(notifying(ONE), WRITE)
    stored = json.loads((tmp_path / "base.json").read_text())
    stored["baseline"][:0] = [entry | {"triggers": "00000000"} for entry in stored["baseline"]]
    assert forbidden(lint({"base.json": json.dumps(stored)}, USE)) == []


def test_a_finding_without_triggers_leaves_the_other_entry_of_its_place(lint):
    files = {
        "roles/r/tasks/main.yml": "- command: '{{ systemctl }} restart containerd'\n",
        "a.yml": "- hosts: all\n  vars: {systemctl: systemctl}\n  roles: [r]\n",
    }
    assert [each["rule"] for each in lint(files, WRITE)["waived"]].count(RULE) == 2
    assert forbidden(lint({}, USE)) == []
