"""The variants of each rule on conditions and failures. A row is one line of code, and the rule that it trips."""

import json
import re

import pytest
from tests.trees import play, report_on, write

from hookcheck.drivers.sandbox import SandboxDriver
from hookcheck.model.node import NodeSpec
from hookcheck.testing import findings_in

CONSTANT, STRING, SUBSTRING = "constant-condition", "string-as-boolean", "substring-condition"
IMPOSSIBLE, METHOD, LIST, DISCARDED = "impossible-value", "method-as-key", "list-as-condition", "discarded-failure"
RULES = {CONSTANT, STRING, SUBSTRING, IMPOSSIBLE, METHOD, LIST, DISCARDED}

PLAY = """\
- hosts: all
  gather_facts: false
  vars:
    word: "false"
    flag: false
    count: 1
    mode: c
    derived: "{{ missing | default('no') }}"
    bare: mode == 'a'
    cache: {update: false, count: 0, shared: "no"}
    disks: [{fast: false}]
  tasks:
    - {command: echo systemctl is-active cache, register: probe}
    - {shell: "test -e /missing && echo true || echo false", register: answer}
    - {stat: {path: /missing}, register: file}
"""
# The last column is what Ansible makes of the condition. In each faulty row its author expects the opposite.
CONDITIONS = [
    ("'mode == 1'", CONSTANT, True),
    ("mode == 'a' or 'b'", CONSTANT, True),
    ("mode == ('a' or 'c')", CONSTANT, False),
    ("mode in ['a', 'b']", None, False),
    ("mode != 'c' or mode != 'b'", CONSTANT, True),
    ("mode == 'c' and mode == 'b'", CONSTANT, False),
    ("mode != 'c' and mode != 'b'", None, False),
    ("bare", CONSTANT, True),
    ("file", CONSTANT, True),
    ("file.stat", CONSTANT, True),
    ("file.stat.exists", None, False),
    ("file.stat.exists is defined", CONSTANT, True),
    ("file.stat.exists is defined and file.stat.exists", None, False),
    ("'missing' is defined", CONSTANT, True),
    ("missing | default('') is defined", CONSTANT, True),
    ("probe.stdout.find('missing')", CONSTANT, True),
    ("probe.stdout.find('missing') != -1", None, False),
    ("'cache' in probe", CONSTANT, False),
    ("'rc' in probe", None, True),
    ("probe.rc == '0'", CONSTANT, False),
    ("probe.rc == 0", None, True),
    ("count == '1'", CONSTANT, False),
    ("count == '1' or count == 1", None, True),
    ("flag == 'false'", CONSTANT, False),
    ("flag == 'auto'", None, False),
    ("word == false", CONSTANT, False),
    ("mode | lower == 'C'", CONSTANT, False),
    ("[flag, flag]", CONSTANT, True),
    ("disks | bool", CONSTANT, False),
    ("word", STRING, True),
    ("not word", STRING, False),
    ("word | bool", None, False),
    ("word and word | bool", None, False),
    ("derived", STRING, True),
    ("cache.shared", STRING, True),
    ("missing | default('false')", STRING, True),
    ("missing | default(false)", None, False),
    ("answer.stdout", STRING, True),
    ("flag", None, False),
    ("cache.update", METHOD, True),
    ("cache['update']", None, False),
    ("cache.count", None, False),
    ("cache.keys() | length > 0", None, True),
    ("disks | map(attribute='fast') | list", LIST, True),
    ("disks | map(attribute='fast') is any", None, False),
]
SCHEMA = {
    "type": "object",
    "definitions": {"state": {"enum": ["present", "absent"]}},
    "properties": {
        "state": {"$ref": "#/definitions/state"},
        "either": {"oneOf": [{"const": "a"}, {"const": "b"}]},
        "on": {"type": "boolean"},
        "text": {"type": "string", "enum": ["true", "false"]},
        "size": {"type": "integer", "minimum": 1, "maximum": 9},
        "list": {"type": "array", "items": {"enum": ["x"]}},
    },
}


def when(condition):
    return f"{{debug: {{msg: x}}, when: {json.dumps(condition)}}}"


def check(directory, name, head, rows, indent="    - "):
    (directory / name).write_text(head + "".join(f"{indent}{code}\n" for code, _ in rows))
    found = {}
    for finding in findings_in(directory):
        line, rule = re.match(r"[^:]+:(\d+):\d+: \w+ \[(.*?)\]", finding).groups()
        if rule in RULES:
            found.setdefault(rows[int(line) - head.count("\n") - 1][0], []).append(rule)
    assert found == {code: [rule] for code, rule in rows if rule}


def test_conditions(tmp_path):
    check(tmp_path, "site.yaml", PLAY, [(when(condition), rule) for condition, rule, _ in CONDITIONS])


@pytest.mark.node
def test_ansible_agrees(tmp_path):
    checks = [condition if holds else f"not ({condition})" for condition, _, holds in CONDITIONS]
    (tmp_path / "site.yaml").write_text(f"{PLAY}    - assert: {json.dumps({'that': checks})}\n")
    with SandboxDriver().node(NodeSpec(ansible="2.16"), print) as node:
        node.put(tmp_path / "site.yaml", "/opt/site.yaml")
        command = ["ansible-playbook", "-i", "localhost,", "-c", "local", "/opt/site.yaml"]
        done = node.run(command, timeout=300, env={"LC_ALL": "C.UTF-8"})
    assert done.code == 0, (done.stdout + done.stderr).decode()
    assert b"All assertions passed" in done.stdout


def test_tasks(tmp_path):
    (tmp_path / "hosts.ini").write_text("a\n[all:vars]\nlower=false\nupper=False\n")
    rows = [
        (when("lower"), STRING),
        (when("upper"), None),
        (when("{{ word }}"), None),
        (when("ansible_distribution_major_version == 9"), CONSTANT),
        (when("ansible_facts['os_family'] == 'Ubuntu'"), CONSTANT),
        (when("ansible_distribution == 'Ubuntu'"), None),
        (when("'active' in probe.stdout"), SUBSTRING),
        (when("probe.stdout is search('active')"), SUBSTRING),
        (when("'active' in probe.stdout_lines"), None),
        (when("'active' in probe.stdout and 'inactive' not in probe.stdout"), None),
        (when("'active' in answer.stdout"), None),
        (when("disks"), LIST),
        (when("'{{ mode }} == 1'"), CONSTANT),
        (when("'{{ mode }}' == 'a'"), None),
        ("{command: /opt/bin/setup-node, ignore_errors: true}", DISCARDED),
        (when(["mode == 'a'", "mode == 'b'"]), CONSTANT),
        (when(["mode != 'a'", "mode != 'b'"]), None),
        ("{set_fact: {state: '{{ probe.stdout | trim }}', half: '{{ mode }} == 1', quoted: 'no'}}", None),
        (when("'active' in state"), SUBSTRING),
        (when("half"), CONSTANT),
        (when("quoted"), STRING),
        ("{debug: {msg: x}, when: item.stat, loop: '{{ file.results }}'}", CONSTANT),
        (when("not disks"), None),
        ("{debug: {msg: x}, when: [{a: b}]}", CONSTANT),
        ("{debug: {msg: x}, when: [flag, [flag]]}", CONSTANT),
        ("{debug: {msg: x}, when: false}", None),
        ("{debug: {msg: x}, when: item.a, loop: [{a: 'no'}]}", STRING),
        ("{debug: {msg: x}, loop: '{{ probe.json.items }}'}", METHOD),
        ("{debug: {msg: '{{ word | ternary(1, 2) }}'}}", STRING),
        ("{debug: {msg: '{% if word %}a{% endif %}'}}", STRING),
        ("{debug: {msg: '{% for word in x %}{{ 1 if word }}{% endfor %}'}}", None),
        ("{debug: {msg: '{% set n = namespace(items=1) %}{{ n.items }}'}}", None),
        ("""{debug: {msg: "{{ mode or 'b' }}"}}""", None),
        ("{shell: systemctl is-active a | grep active}", SUBSTRING),
        ("{command: kubeadm init, ignore_errors: true}", DISCARDED),
        ("{command: '{{ bin }}/kubectl apply -f a', failed_when: false}", DISCARDED),
        ("{shell: helm install a b || true}", DISCARDED),
        ("{block: [{apt: {name: a}}], ignore_errors: true}", DISCARDED),
        ("{service: {name: one, state: started}, ignore_errors: true, register: shown}", DISCARDED),
        ("{debug: {var: shown}}", None),
        ("{apt: {name: b}, ignore_errors: true, register: read}", None),
        ("{fail: {}, when: read is failed}", None),
        ("{service: {name: two, state: started}, ignore_errors: true}", None),
        ("{command: systemctl is-active two}", None),
        ("{apt: {name: a, state: absent}, ignore_errors: true}", None),
        ("{lineinfile: {path: /etc/three.conf, line: a}, ignore_errors: true}", None),
        ("{service: {name: three, state: restarted}, ignore_errors: true}", None),
        ("{block: [{command: kubeadm init}], rescue: [{debug: {msg: failed}}]}", DISCARDED),
        ("{block: [{command: kubeadm init}], rescue: [{debug: {msg: failed}}, {fail: {}}]}", None),
        ("{block: [{apt: {name: c}}], rescue: [{debug: {msg: skipping c}}]}", None),
        ("{sysctl: {name: net.ipv4.ip_forward, value: 1}, ignore_errors: true}", DISCARDED),
        ("{command: update-grub, failed_when: false}", DISCARDED),
        ("{command: kubeadm reset -f, ignore_errors: true}", None),
        ("{command: kubeadm join, failed_when: false, register: j, until: j.rc == 0}", None),
    ]
    check(tmp_path, "site.yaml", PLAY, rows)


def test_a_list_is_a_condition_before_2_19(tmp_path):
    (tmp_path / "meta").mkdir()
    (tmp_path / "meta/runtime.yml").write_text('requires_ansible: ">=2.18.0,<2.19.0"\n')
    check(tmp_path, "site.yaml", PLAY, [(when("disks"), None), (when("disks | map(attribute='fast')"), LIST)])


def test_schema(tmp_path):
    metadata = "name: m\nversion: 1.0.0\nplaybook: main.yaml\nvaluesJsonSchema: schema.json\n"
    (tmp_path / "metadata.yaml").write_text(metadata)
    (tmp_path / "schema.json").write_text(json.dumps(SCHEMA))
    rows = [
        ("values.state == 'gone'", IMPOSSIBLE),
        ("values.state | default('gone') == 'gone'", None),
        ("values.get('state', 'present') != 'Absent'", IMPOSSIBLE),
        ("values.state | lower in ['present', 'gone']", IMPOSSIBLE),
        ("state == 'gone'", IMPOSSIBLE),
        ("state == 'absent'", None),
        ("values.either == 'c'", IMPOSSIBLE),
        ("values.either == 'b'", None),
        ("values.on == 'true'", IMPOSSIBLE),
        ("values.on in [true, 'true']", None),
        ("values.text", STRING),
        ("values.size > 9", IMPOSSIBLE),
        ("values.size >= 9", None),
        ("values.size == 0", IMPOSSIBLE),
        ("values.size | default(0) < 1", None),
        ("'y' in values.list", IMPOSSIBLE),
        ("values.list", None),
        ("values.items is defined", METHOD),
    ]
    head = "- hosts: all\n  vars: {state: \"{{ values.state | default('present') }}\"}\n  tasks:\n"
    check(tmp_path, "main.yaml", head, [(when(condition), rule) for condition, rule in rows])


def test_the_choices_of_a_role(tmp_path):
    options = {"runtime": {"choices": ["containerd", "crio"]}, "addons": {"type": "list", "choices": ["dns"]}}
    role = {
        "meta/argument_specs.yml": json.dumps({"argument_specs": {"main": {"options": options}}}),
        "defaults/main.yml": "runtime: crio\naddons: []\nother: a",
        "tasks/main.yml": "",
    }
    write(tmp_path / "roles/a", role)
    (tmp_path / "site.yml").write_text("- {hosts: all, roles: [a]}")
    rows = [
        ("runtime == 'cri-o'", IMPOSSIBLE),
        ("runtime == 'containerd'", None),
        ("'proxy' in addons", IMPOSSIBLE),
        ("'dns' in addons", None),
        ("other == 'b'", None),
    ]
    check(tmp_path, "roles/a/tasks/main.yml", "", [(when(condition), rule) for condition, rule in rows], indent="- ")


def test_shell(tmp_path):
    rows = [
        ('[ "$1"=="b" ] && echo', CONSTANT),
        ("[[ $1==b ]] && echo", CONSTANT),
        ("[ $1=b ] && echo", CONSTANT),
        ('[ "$1" = "b" ] && echo', None),
        ("if [ false ]; then echo; fi", CONSTANT),
        ("[ -z flag ] && echo", CONSTANT),
        ("[ flag = true ] && echo", CONSTANT),
        ("[ -n $1 ] && echo", CONSTANT),
        ("[[ -n $1 ]] && echo", None),
        ("[ -f flag ] && echo", None),
        ("if [ $1 != x ] || [ $1 != y ]; then echo; fi", CONSTANT),
        ("[[ $1 != x || $1 != y ]] && echo", CONSTANT),
        ("[ $1 != x ] && [ $1 != y ] && echo", None),
        ('[ "$flag" ] && echo', STRING),
        ('[ "$state" ] && echo', None),
        ("[[ $state == *active* ]] && echo", SUBSTRING),
        ('[[ $state == *"active"* ]] && echo', SUBSTRING),
        ("[[ $state =~ active ]] && echo", SUBSTRING),
        ("[[ $state == active ]] && echo", None),
        ('case "$state" in *active*) echo;; esac', SUBSTRING),
        ('echo "$state" | grep -q active', SUBSTRING),
        ("systemctl is-active a | grep -qw active", None),
        ("systemctl is-enabled a | grep -q enabled", None),
        ("kubectl get nodes | grep -c Ready", SUBSTRING),
        ("sudo kubeadm join --config a >/dev/null 2>&1 || true", DISCARDED),
        ("apt-get update && apt-get install -y a || :", DISCARDED),
        ("curl -fsSLo /opt/a https://example.com/a || true", DISCARDED),
        ("curl -fsSLo /opt/b https://example.com/b || true; [ -s /opt/b ]", None),
        ("curl -s https://example.com || true", None),
        ("systemctl restart cache || true", DISCARDED),
        ("systemctl stop other || true; systemctl start other || true", None),
        ("curl -sL https://example.com | sh - || true", DISCARDED),
        ("cp a.conf /etc/a.conf || true", DISCARDED),
        ("cp /etc/a.conf /etc/a.conf.bak || true", None),
        ("kubeadm init || echo failed", DISCARDED),
        ("kubeadm init phase a || { echo failed; exit 1; }", None),
        ("apt-get install -y b || echo 'b is optional'", None),
        ("sysctl --system || true", DISCARDED),
        ("etcdctl snapshot save /var/a.db || true", DISCARDED),
        ("sha256sum --check /opt/sums || true", DISCARDED),
        ("kubectl create namespace a || true", None),
        ("kubectl delete -f a || true", None),
        ("out=$(helm install a b || true)", None),
    ]
    check(tmp_path, "node.sh", "#!/bin/bash\nflag=false\nstate=$(systemctl is-active a)\n", rows, indent="")


@pytest.mark.parametrize(("when", "is_reported"), [("r != ''", True), ("r is defined and r != ''", False)])
def test_a_habitual_guard_is_no_constant_condition(tmp_path, when, is_reported):
    files = {"site.yml": play(f'- {{command: date, register: r}}\n- {{ping: , when: "{when}"}}')}
    rules = {finding.rule for finding in report_on(write(tmp_path, files)).findings}
    assert ("constant-condition" in rules) == is_reported


@pytest.mark.parametrize(("name", "is_reported"), [("install", True), ("uninstall", False)])
def test_a_teardown_may_discard_failures(tmp_path, name, is_reported):
    files = {f"{name}.yml": play("- {command: kubectl apply -f https://a.invalid/b, ignore_errors: true}")}
    rules = {finding.rule for finding in report_on(write(tmp_path, files)).findings}
    assert ("discarded-failure" in rules) == is_reported
