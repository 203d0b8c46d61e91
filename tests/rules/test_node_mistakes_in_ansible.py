"""Real Ansible judges what the rules say about modes, links, paths, repeated runs and shells."""

import pytest

from hookcheck.drivers.sandbox import SandboxDriver
from hookcheck.model.node import NodeSpec
from trees import play, report_on, write

pytestmark = pytest.mark.node

PLAYBOOK = play(
    """
    - copy: {dest: /srv/decimal, content: a, mode: 644}
    - copy: {dest: /srv/octal, content: a, mode: 0644}
    - copy: {dest: /srv/looped, content: a, mode: "{{ item.mode }}"}
      loop: [{mode: 0644}]
    - copy: {dest: /srv/target, content: a}
    - file: {src: /srv/target, dest: /srv/link, state: link, mode: "0606"}
    - file: {path: srv/octal, state: absent}
    - copy: {dest: /srv/a.conf, content: "a=1\\n"}
    - lineinfile: {path: /srv/a.conf, regexp: ^a=, line: a=2}
    """
)
SCRIPT = """
cd /opt
ansible-playbook -i localhost, -c local -e ansible_pipelining=true site.yml >&2
ansible-playbook -i localhost, -c local -e ansible_pipelining=true site.yml | grep -o 'changed=[0-9]*'
stat -c %a /srv/decimal /srv/octal /srv/looped /srv/target
"""


def test_ansible_does_what_the_findings_say(tmp_path):
    report = report_on(write(tmp_path, {"site.yml": PLAYBOOK}), "site.yml")
    said = {finding.span.line: finding.message for finding in report.findings}
    with SandboxDriver().node(NodeSpec(ansible="2.16"), print) as node:
        node.put(tmp_path / "site.yml", "/opt/site.yml")
        done = node.run(["sh", "-ec", SCRIPT], timeout=300)
    assert done.code == 0, done.stderr.decode()  # `stat` finds /srv/octal, so the relative path has missed it.
    changed, decimal, octal, looped, target = done.stdout.decode().split()
    assert sorted(said) == [3, 5, 8, 9, 11]
    assert f"sets the mode {decimal}" in said[3]
    assert octal == "644"
    assert f'the text "{looped}"' in said[5]
    assert f"mode 0{target} on the link" in said[8]
    assert changed == "changed=2"


def test_a_task_fails_for_want_of_bash_where_lint_says_so(tmp_path):
    choices = ("", "vars: {ansible_shell_executable: /bin/bash}", "vars: {ansible_shell_executable: /bin/dash}")
    task = '- {{shell: "[[ -d /srv ]] && touch /srv/{}", ignore_errors: true, {}}}'
    tasks = (task.format(line, choice) for line, choice in enumerate(choices, 3))
    report = report_on(write(tmp_path, {"site.yml": play("\n".join(tasks))}), "site.yml")
    with SandboxDriver().node(NodeSpec(ansible="2.16"), print) as node:
        node.put(tmp_path / "site.yml", "/opt/site.yml")
        done = node.run(
            ["sh", "-ec", "ansible-playbook -i localhost, -c local /opt/site.yml >&2; ls /srv"], timeout=300
        )
    assert done.stdout.split() == [b"4"], done.stderr.decode()
    assert [each.span.line for each in report.findings if each.rule == "bash-syntax-in-sh"] == [3, 5]
