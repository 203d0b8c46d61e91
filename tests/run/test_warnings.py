"""The warnings of a restart on the second run, of an edit that misses, and of what the kernel would pass over."""

import re

import pytest

from hookcheck.run.checks.missed_edits import lacks_result
from trees import METADATA, write

GUARD = "test -e /etc/hookcheck-node"
SCRIPT = f"""\
#!/bin/sh
{GUARD} || exit 1
sed -i 's/^absent=.*/absent=1/' /etc/a.conf
cd /etc
sed -i 's/^level=.*/level=info/' b.conf
sed -Ei '/gone/d; s/^old//' b.conf
sed -i 's/^late=.*/late=1/' b.conf
grep -q late b.conf || echo late=1 >>b.conf
test "$(echo a | sed s/a/b/)" = b || exit 1
if sed -i s/a/b/ /missing; then exit 1; fi
systemctl restart restarted
systemctl stop cycled && systemctl start cycled
systemctl reload-or-restart reloaded
systemctl start started
"""
PLAYBOOK = f"""\
- hosts: all
  gather_facts: false
  tasks:
    - command: {GUARD}
      changed_when: false
    - name: Loop
      replace: {{path: /etc/a.conf, regexp: "^{{{{ item }}}}=debug", replace: "{{{{ item }}}}=info"}}
      loop: [level, absent]
    - name: Hidden
      lineinfile: {{path: /etc/a.conf, regexp: '^(hidden)=', line: '\\1=yes', backrefs: true}}
      no_log: true
    - name: Anchors
      lineinfile: {{path: /etc/a.conf, insertafter: "^{{{{ item }}}}", line: "after_{{{{ item }}}}=1"}}
      loop: [nowhere, level]
"""
CASES = """\
[[case]]
path = "a.sh"
prepare.files = { "/etc/a.conf" = "level=info\\n", "/etc/b.conf" = "level=info\\n" }
prepare.units = ["restarted", "cycled", "reloaded", "started"]

[[case]]
path = "m"
name = "ansible"
prepare.files."/etc/a.conf" = "level=info\\n"
"""


@pytest.mark.parametrize(
    ("replacement", "text", "lacks"),
    [
        ("Port 22", "Port  22\n", False),
        ("Port 22", "#Port 22\n", True),
        ("Port 22", "Port 80\nOther 22\n", True),
        (r'\1 nosmt"', 'ARGS="nosmt quiet"\n', False),
        (r"\g<1>true", "a = false\n", True),
        (r"a=1\nb=2", "a=1\n", True),
        (r"a=1\nb=2", "a=1\nb=2\n", False),
        *((removal, "a\n", False) for removal in ("", r"\1\2", "#&", r"# was: \1")),
    ],
)
def test_whether_a_result_is_there(replacement, text, lacks):
    assert lacks_result(replacement, text) is lacks


@pytest.mark.node
def test_on_a_node(tmp_path, run_gate):
    files = {"a.sh": SCRIPT, "m/main.yaml": PLAYBOOK, "m/metadata.yaml": METADATA, "hookcheck.toml": CASES}
    run = run_gate(write(tmp_path, files), "a.sh", "m", "-k", "apply or idempotent")
    assert set(run.outcomes.values()) == {"passed"}, run.output

    def warned(item):
        return re.findall(r"(.*)\. (?:Correct the pattern|Restart it)", run.messages[item])

    assert warned("apply[default]") == [
        "a.sh (a.sh:3) runs sed `s/^absent=.*/absent=1/`, which finds neither its pattern nor its result in /etc/a.conf"
    ]
    assert warned("idempotent[default]") == [
        "the second run restarts restarted.service, in a.sh (a.sh:11)",
        "the second run restarts cycled.service, in a.sh (a.sh:12)",
    ]
    assert warned("apply[ansible]") == [
        'task "Loop" (m/main.yaml:6) finds neither its pattern `^absent=debug` nor its result in /etc/a.conf',
        'task "Hidden" (m/main.yaml:9) finds neither its pattern nor its result in /etc/a.conf',
        'task "Anchors" (m/main.yaml:12) does not find its anchor `^nowhere` in /etc/a.conf, '
        "and adds its text at the end",
    ]
    assert warned("idempotent[ansible]") == []


KERNEL_SCRIPT = f"""\
#!/bin/sh
{GUARD} || exit 1
printf '%s=1\\n' net.bridge.bridge-nf-call-iptables "vm.$KEY" net.ipv4.conf.bond0.rp_filter > /etc/sysctl.d/a.conf
echo "$MODULE" > /etc/modules-load.d/a.conf
echo "$SCHEDULER" > /sys/block/sda/queue/scheduler
sysctl --system
"""
KERNEL_CASES = """
[[case]]
path = "a.sh"
name = "right"
values = { KEY = "swappiness", MODULE = "br_netfilter", SCHEDULER = "none" }

[[case]]
path = "a.sh"
name = "wrong"
values = { KEY = "swapiness", MODULE = "br_netfiltr", SCHEDULER = "noop" }
"""


@pytest.mark.node
def test_what_a_real_node_would_pass_over(tmp_path, run_gate):
    run = run_gate(write(tmp_path, {"a.sh": KERNEL_SCRIPT, "hookcheck.toml": KERNEL_CASES}), "a.sh", "-k", "apply")
    assert set(run.outcomes.values()) == {"passed"}, run.output
    warning = r'names the \w+ ([\w.]+)|refuses "(\w+)"|only while (\w+) is loaded'
    warned = {item: list(map("".join, re.findall(warning, told))) for item, told in run.messages.items()}
    assert warned == {"apply[right]": [], "apply[wrong]": ["noop", "vm.swapiness", "br_netfiltr", "br_netfilter"]}
