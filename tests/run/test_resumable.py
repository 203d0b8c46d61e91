"""`resumable` on real nodes where no sample project goes: stops that are played, not restored, and samples."""

import json
from dataclasses import replace

import pytest

from contexts import built_in, context
from hookcheck.model.node import Completed
from hookcheck.model.verdict import CheckStatus
from hookcheck.project import Project
from hookcheck.run.checks import apply, resumable
from hookcheck.run.checks.resumable import attempts
from hookcheck.run.interruption.saving import NodeState
from hookcheck.run.options import RunOptions
from hookcheck.run.runner import Runner
from hookcheck.testing import FakeDriver
from trees import bundles_in, write

GUARD = "#!/bin/bash\nset -e\ntest -e /etc/hookcheck-node\n"
APPEND = "if [ ! -e /etc/done ]; then\n  echo a >>/etc/list\n  touch /etc/done\nfi\n"


def judged(root, files, *named, driver=None, keep=False):
    [bundle] = bundles_in(write(root, files), *named).values()
    project = Project.open(root, [])
    options = RunOptions("sandbox", 60, print, keep_failed=keep)
    asked = context(bundle, project)
    run = Runner(driver or built_in().driver("sandbox"), options, project).run(asked, [apply.CHECK, resumable.CHECK])
    return run.judge(resumable.CHECK, asked), run.trace


def script(root, text):
    return judged(root, {"a.sh": GUARD + text}, "a.sh")[0]


@pytest.mark.node
def test_a_stop_runs_no_trap_and_a_fault_is_told_once(tmp_path):
    text = "ip link set lo mtu 9000\nmkdir /run/lock/a\ntrap 'rmdir /run/lock/a' EXIT\ntouch /etc/a\n"
    result = script(tmp_path, text)
    assert result.message.startswith("stopped after `mkdir /run/lock/a` (a.sh:5) and run again, a.sh")
    assert result.message.count("File exists") == 1
    assert "The same when stopped after `touch /etc/a` (a.sh:7)." in result.message
    assert "3 in all, 0 from a saved state" in result.notes[0]


@pytest.mark.node
def test_a_state_that_cannot_be_restored_is_played(tmp_path, monkeypatch):
    save = NodeState.save
    monkeypatch.setattr(NodeState, "save", lambda self: replace(save(self), digest="another"))
    result = script(tmp_path, APPEND)
    assert "stopped after `echo a >>/etc/list` (a.sh:5) and run again, it ends in another state" in result.message
    assert "+a" in result.message
    assert "1 in all, 0 from a saved state" in result.notes[0]


@pytest.mark.node
def test_many_steps_are_sampled_and_that_is_said(tmp_path, monkeypatch):
    for module in (resumable, attempts):
        monkeypatch.setattr(module, "MOST_ATTEMPTS", 1)
    result = script(tmp_path, 'for name in a b c d e f; do\n  touch "/etc/$name"\ndone\n')
    assert result.outcome is CheckStatus.PASSED
    assert result.notes == ("stopped after 1 of the 3 steps that changed something, sampled with the seed 1",)


UNPACK = """
- hosts: all
  gather_facts: false
  tasks:
    - shell: test -e /etc/hookcheck-node && echo tool >/opt/download
      args: {creates: /opt/download}
      register: download
    - command: cp /opt/download /opt/tool
      when: download is changed
"""


@pytest.mark.node
def test_work_that_only_follows_a_change_is_not_a_notification(tmp_path):
    result, _ = judged(tmp_path, {"site.yml": UNPACK}, "site.yml")
    assert "file /opt/tool: missing" in result.message


def two_hooks(first, second):
    """A kubeadm plugin whose hooks are acted by functions of a fake node's files."""
    hooks = {"a.yml": first, "b.yml": second}

    def behave(node, argv, env):
        if argv[0] == "ansible-playbook":
            play = node.files[argv[-1]].decode()
            next(act for name, act in hooks.items() if name in play)(node.files)
            event = {"id": "1", "name": "a", "action": "ping", "where": "", "status": "ok", "detail": "", "started": 1}
            return Completed(0, json.dumps({"hookcheck": event}).encode(), b"")
        return None

    files = {f"kubeadm.plugins.d/p/post_run/{name}": "- ansible.builtin.ping:\n" for name in hooks}
    return files, FakeDriver(behave)


def append_unless_done(files):
    if "/etc/done" not in files:
        files["/etc/list"] = files.get("/etc/list", b"") + b"a\n"


def test_hooks_are_steps_and_attempts_are_not_kept(tmp_path):
    files, driver = two_hooks(append_unless_done, lambda files: files.update({"/etc/done": b""}))
    result, trace = judged(tmp_path, files, driver=driver, keep=True)
    assert result.outcome is CheckStatus.FAILED
    assert "stopped after hook p/post_run/a.yml" in result.message
    assert "in the scenario init" in result.message
    assert len(trace.kept) == 4 < len(driver.nodes)  # Two nodes each for the unbroken run and its control.


def test_hooks_that_guard_themselves_pass(tmp_path):
    files, driver = two_hooks(lambda files: files.update({"/a": b""}), lambda files: files.update({"/b": b""}))
    assert judged(tmp_path, files, driver=driver)[0].outcome is CheckStatus.PASSED


def test_a_machine_that_cannot_be_renewed_is_not_judged(tmp_path):
    result, _ = judged(tmp_path, {"a.sh": GUARD}, "a.sh", driver=FakeDriver(throwaway=False))
    assert (result.outcome, "fresh-nodes" in result.message) == (CheckStatus.SKIPPED, True)
