"""Hooks that reboot their node, with the project's leave and without."""

import pytest

from hookcheck.harness.continuation import REBOOT_COMMAND
from hookcheck.harness.state import Difference, Entry, Kind, Subject
from hookcheck.harness.trace import StepRun
from hookcheck.model.bundle import Hook, Program, Step
from hookcheck.model.source import Span
from hookcheck.run.nodes.allowed_reboots import without_wiped
from trees import REBOOT, module, report_on, write

ALLOW = '[[allow]]\nrule = "forbidden-reboot"\npath = "**"\nreason = "drained"\n'
GUARD = "- {command: test -e /etc/hookcheck-node, changed_when: false}\n"
SCRIPT = "#!/bin/sh\ntest -e /etc/hookcheck-node || exit 1\n"
PLAYBOOK = """\
- hosts: all
  gather_facts: false
  handlers:
    - name: Finish
      shell: echo handler >> /etc/steps
    - name: Reboot at the end
      shell: sleep 1 && reboot  # hookcheck: ignore[forbidden-reboot] drained
      async: 1
      poll: 0
    - name: Wait
      wait_for_connection: {delay: 20}
    - name: Count
      shell: test "$(xargs < /etc/steps)" = "{{ drawn }} a b rescued handler" && test $(sort -u /etc/boots | wc -l) = 2
  tasks:
    - {command: test -e /etc/hookcheck-node, changed_when: false}
    - {stat: {path: /etc/steps}, register: done}
    - when: not done.stat.exists
      block:
        - set_fact: {drawn: "{{ 999999999 | random }}"}
        - shell: echo {{ drawn }} | tee -a /etc/steps
          no_log: true
          register: written
          notify: [Finish, Reboot at the end, Wait, Count]
        - include_tasks: each.yml
          loop: [a, b]
        - assert: {that: written.stdout == drawn | string}
        - {name: Fail on purpose, command: "false"}
      rescue:
        - shell: echo rescued >> /etc/steps
    - copy: {dest: /run/wiped, content: x}
"""
EACH = """\
- name: Note the boot
  shell: echo {{ item }} >> /etc/steps; cat /proc/sys/kernel/random/boot_id >> /etc/boots
- name: Reboot once
  reboot: {test_command: test -e /etc/steps}  # hookcheck: ignore[forbidden-reboot] drained
  when: item == 'a'
  register: boot
- assert: {that: item == 'b' or (boot.rebooted and boot.elapsed >= 0)}
"""


def cases(*paths):
    return "".join(f'[[case]]\npath = "{path}"\nname = "{path.rpartition("/")[2]}"\n' for path in paths)


@pytest.mark.node
@pytest.mark.parametrize("series", ["2.12", "2.16"])
def test_a_playbook_goes_on_with_all_that_it_knew(tmp_path, run_gate, series):
    config = f'[[case]]\npath = "site.yml"\nansible = "{series}"\n'
    write(tmp_path, {"site.yml": PLAYBOOK, "each.yml": EACH, "hookcheck.toml": config})
    run = run_gate(tmp_path, "-rP", "-k", "not lint")
    assert set(run.outcomes.values()) == {"passed"}, run.output
    assert 'each.yml:3: site.yml, in task "Reboot once", reboots' in run.messages["forbidden[default]"]
    assert 'in task "Reboot at the end", reboots' in run.messages["forbidden[default]"]


@pytest.mark.node
def test_the_reboot_module_is_refused_without_an_allowance(tmp_path, run_gate):
    playbook = "- hosts: all\n  gather_facts: false\n  tasks:\n" + "".join(f"    {task}" for task in (GUARD, REBOOT))
    run = run_gate(write(tmp_path, {"site.yml": playbook, "hookcheck.toml": cases("site.yml")}))
    assert (run.outcomes["apply[site.yml]"], run.outcomes["forbidden[site.yml]"]) == ("failed", "failed"), run.output
    assert "forbidden-reboot: site.yml:5" in run.messages["forbidden[site.yml]"]


@pytest.mark.node
def test_code_that_runs_on_the_node_ends_with_the_reboot(tmp_path, run_gate):
    once = f"{SCRIPT}[ ! -e /etc/done ] || exit 0\ntouch /etc/done\n"
    files = {
        "last.sh": f"{once}reboot\nsleep 60\n",
        "later.sh": f"{once}shutdown -r +30\n",
        "early.sh": f"{SCRIPT}reboot\nsleep 60\ntouch /etc/late\n",
        "off.sh": f"{SCRIPT}poweroff\n",
        **module("modules/m", f"{GUARD}- command: reboot\n- {{name: Too late, command: 'true'}}\n"),
    }
    config = ALLOW + cases("last.sh", "later.sh", "early.sh", "off.sh", "modules/m")
    run = run_gate(write(tmp_path, {**files, "hookcheck.toml": config}), "-k", "not lint")
    failed = {name for name, outcome in run.outcomes.items() if outcome not in ("passed", "skipped")}
    assert failed == {"apply[early.sh]", "apply[off.sh]", "apply[m]"}, run.output
    assert run.outcomes["idempotent[last.sh]"] == run.outcomes["idempotent[later.sh]"] == "passed"
    assert "the rest of it never ran" in run.messages["apply[early.sh]"]
    assert "powered the node off" in run.messages["apply[off.sh]"]
    assert 'task "Too late"' in run.messages["apply[m]"]
    assert "This task never ran" in run.messages["apply[m]"]


@pytest.mark.parametrize(
    ("command", "reboots"),
    [
        ("sleep 2 && reboot", True),
        ('sleep 5; /sbin/shutdown -r now "kernel"', True),
        ("nohup sh -c 'systemctl --no-wall reboot' &", True),
        ("systemd-run --on-active=5 systemctl reboot", True),
        ("touch /run/reboot-required", False),
        ('echo "reboot needed"', False),
        ("shutdown -c", False),
    ],
)
def test_commands_that_may_reboot(command, reboots):
    assert bool(REBOOT_COMMAND.search(command)) == reboots


def test_only_what_a_reboot_explains_is_left_out(tmp_path):
    step = Step("1", Hook("a", "apply", Span(tmp_path), Program(("sh",))))
    plain, rebooted = [StepRun(step)], [StepRun(step, reboots=("one",))]
    old, new = Entry({"content": "a"}), Entry({"content": "b"})
    sides = {"/run/gone": (old, None), "/tmp/back": (None, new), "/tmp/grown": (old, new), "/etc/new": (None, new)}
    changes = [Difference(Subject(step.target, Kind.FILE, name), *each) for name, each in sides.items()]

    def left(steps, earlier):
        return [change.subject.name for change in without_wiped(changes, steps, earlier)]

    assert left(plain, plain) == list(sides)
    assert left(plain, rebooted) == ["/run/gone", "/tmp/grown", "/etc/new"]
    assert left(rebooted, plain) == ["/etc/new"]


@pytest.mark.parametrize(("stage", "is_drained"), [("pre_nodes_upgrade", True), ("early_nodes_upgrade", False)])
def test_the_advice_knows_where_the_node_is_drained(tmp_path, stage, is_drained):
    report = report_on(write(tmp_path, {f"kubeadm.plugins.d/os/{stage}/a.yml": REBOOT}))
    [finding] = [finding for finding in report.findings if finding.rule == "forbidden-reboot"]
    assert ("reboot_node" in finding.remedy) == is_drained
    assert ("without the platform draining" in finding.message) != is_drained
