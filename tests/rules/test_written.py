"""The rules about written files, on the ways that people write them."""

import json

import pytest

from hookcheck.api import file_faults
from hookcheck.drivers.sandbox import SandboxDriver
from hookcheck.model.node import NodeSpec
from trees import METADATA, play, report_on, write

RULES = ("malformed-file", "ignored-file", "world-readable-secret")
JSON, TOML, YAML = "/etc/app/a.json", "/etc/app/a.toml", "/etc/app/a.yaml"
UNIT, DROP_IN = "/etc/systemd/system/a.service", "/etc/systemd/system/a.service.d/10-a.conf"
SYSCTL, MODULES, MODPROBE = "/etc/sysctl.d/a.conf", "/etc/modules-load.d/a.conf", "/etc/modprobe.d/a.conf"
DEFAULTS = """
on_: true
off_: false
none_: []
one: [a]
kind: a
blank: ""
opposite: "{{ not on_ }}"
db_password: hunter22
ssh_private_key: ""
"""
SERVICE = "[Service]\nExecStart=/bin/true\n"
COMMA = "{% if not loop.last %},{% endif %}"


def findings(root, files, *named):
    report = report_on(write(root, files), *named)
    assert not report.failures
    return [finding for finding in report.findings if finding.rule in RULES]


def in_role(root, tasks, template=""):
    files = {
        "site.yml": "- hosts: all\n  roles: [app]\n",
        "roles/app/defaults/main.yml": DEFAULTS,
        "roles/app/tasks/main.yml": tasks,
        "roles/app/templates/a.j2": template,
    }
    return findings(root, files)


def in_script(root, script):
    return findings(root, {"hook.sh": f"#!/bin/bash\n{script}\n", "broken.json": "{,}"}, root / "hook.sh")


def assert_reported(found, expected):
    """`expected` is part of the one finding, or None."""
    texts = [f"{each.severity} {each.span.path.name}:{each.span.line} {each.rule} {each.message}" for each in found]
    assert len(texts) == (expected is not None), texts
    assert all(expected in text and "hunter22" not in text for text in texts), texts


TEMPLATES = [
    (JSON, '{\n"a": 1,\n}\n', "error a.j2:2"),
    (JSON, '{\n"a": {{ x }}\n"b": 1 "c": 2}', "error a.j2:3"),
    (JSON, '// Options\n{"a": 1}', "warning a.j2:1"),
    ("/etc/docker/daemon.json", '// Options\n{"a": 1}', "error a.j2:1"),
    (JSON, '{"a": 1, "a": 2}', "`a` twice"),
    (JSON, '{"a": 1\n{% if off_ %}\n"b": 2\n{% endif %}}', "warning a.j2:3 malformed-file when `off_` is set"),
    (JSON, '{"a": 1,\n{% if on_ %}"b": 2{% endif %}}', "`on_` is false or empty"),
    (
        JSON,
        '{"a": {{ on_ }}}',
        "error a.j2:1 malformed-file `/etc/app/a.json` is not valid JSON: expecting value, as `True`",
    ),
    (JSON, '{"a": {{ one }}}', "single quotes"),
    (JSON, '{"a": {{ none_ }}}', "`none_` holds a string"),
    (JSON, '{"a": {{ one | to_json }}, "b": {{ on_ | lower }}, "c": {{ blank }}, "d": {{ x | to_json }}}', None),
    (JSON, '[{% for i in one %}"{{ i }}"{% endfor %}]', "two items"),
    (JSON, '[{% for i in none_ %}"{{ i }}",{% endfor %}]', "a comma comes before `]`"),
    (JSON, '[1, {% for i in one %}"{{ i }}"' + COMMA + "{% endfor %}]", "`one` is empty"),
    (JSON, '[{% for i in x %}"{{ i }}"' + COMMA + "{% endfor %}]", None),
    (JSON, '[1{% if one | length > 0 %},{% endif %}{% for i in one %}"{{ i }}"' + COMMA + "{% endfor %}]", None),
    (JSON, '{ {% for k, v in x.items() %}"{{ k }}": "{{ v }}"' + COMMA + "{% endfor %} }", None),
    (JSON, "{ {% if kind == 'a' %}\"k\": 1{% endif %}{% if kind == 'b' %}\"k\": 2{% endif %} }", None),
    (JSON, "{ {% if x == 'a' %}\"k\": 1{% endif %}{% if x != 'a' %}\"k\": 2{% endif %} }", None),
    (JSON, '{ {% if on_ %}"k": 1{% endif %}{% if opposite %}"k": 2{% endif %} }', None),
    (JSON, "{% set both = on_ %}[{% if both %}1,{% endif %}{% if on_ %}2{% endif %}]", None),
    (JSON, '[{% if x is version("2", "<") %}1{% endif %} {% if x is version("2", ">=") %}2{% endif %}]', None),
    (JSON, "[{% if on_ or off_ %}1{% endif %}{% if off_ %}, 2{% endif %}]", None),
    (JSON, '{ {{ entries }} "a": 1 {{ more }} }', None),
    (JSON, "# {{ ansible_managed }}\n{}", "error a.j2:1"),
    (TOML, '[a]\n{% if off_ %}\nk = "{{ kind }}\n{% endif %}\n', "warning a.j2:3"),
    (TOML, "[a]\nk = {{ on_ }}\n", "`True`"),
    (TOML, "[a]\nk = {{ kind }}\n", "not valid TOML"),
    (TOML, "[a]\nk = {{ one }}\nl = {{ x }}\n{{ extra }}\nk = 1\n", None),
    (TOML, "{% for i in one %}\n[mirrors]\nk = 1\n{% endfor %}\n", "twice"),
    (TOML, '{% for i in one %}\n[mirrors."{{ i }}"]\nk = 1\n{% endfor %}\n', None),
    (TOML, "{% for i in x %}\n{% if i == me %}\nk = 1\n{% endif %}\n{% endfor %}\n", None),
    (TOML, "a = {% if on_ %}1{% else %}2{% endif %}\nb = 2\n", "not valid TOML"),
    (TOML, "#jinja2: trim_blocks: False\na = {% if on_ %}1{% else %}2{% endif %}\nb = 2\n", None),
    (YAML, "a: 1\n{% if off_ %}\na: 2\n{% endif %}\n", "`a` twice"),
    (YAML, "a:\n  b: 1\n  {% if on_ %}\n  c: 2\n  {% endif %}\n", "not valid YAML"),
    (YAML, "#jinja2: lstrip_blocks: True\na:\n  b: 1\n  {% if on_ %}\n  c: 2\n  {% endif %}\n", None),
    (YAML, "{{ ansible_managed | comment }}\na:\n  {{ x | to_nice_yaml | indent(2) }}\n  b: 1\n---\na: 1\n", None),
    (UNIT, "[Service]\nExecStart=/bin/a {% if on_ %}-v{% endif %}\nRestart=always\n", "joined"),
    (UNIT, "[Service]\n{% if on_ %}\nExecStart=/bin/a\n{% else %}\nExecStart=/bin/b\n{% endif %}\n", None),
    (UNIT, "[Service]\nExecStart=/bin/a \\\n{% for i in x %}\n  --{{ i }} \\\n{% endfor %}\n  --b=1\n", None),
    (UNIT, SERVICE + "{% if off_ %}\nAfter=a.service\n{% endif %}\n", "a.j2:4"),
    (MODULES, "{% for i in one %}{{ i }} {% endfor %}\n", None),
    (MODULES, "{% if on_ %}overlay{% endif %}\nbr_netfilter\n", "joined"),
    (SYSCTL, "{% for k, v in x.items() %}\n{{ k }} = {{ v }}\n{% endfor %}\n{{ extra }}\n", None),
    ("/etc/app/a.conf", "password = {{ db_password }}\n", "the value of `password`"),
    ("/etc/app/a.conf", "login admin {{ db_password }}\n", "`db_password`"),
    ("/etc/app/a.sh", '[ -f "{{ ssh_private_key }}" ] && ssh-add "{{ ssh_private_key }}"\n', None),
    ("/etc/app/a.conf", "url = https://me:{{ x }}@example.org\n", "a URL with a password"),
    ("/etc/app/a.conf", "token_file = {{ x }}\npassword = /run/a\nuse_token = {{ y }}\n# password = abcde\n", None),
]


@pytest.mark.parametrize(("dest", "template", "expected"), TEMPLATES)
def test_templates(tmp_path, dest, template, expected):
    assert_reported(in_role(tmp_path, f"- template: {{src: a.j2, dest: {dest}}}\n", template), expected)


def test_the_tasks_condition_rules_a_branch_out(tmp_path):
    task = f"- template: {{src: a.j2, dest: {JSON}}}\n  when: one | length > 0\n"
    assert not in_role(tmp_path, task, '[1, {% for i in one %}"{{ i }}"' + COMMA + "{% endfor %}]")


@pytest.mark.parametrize(("condition", "expected"), [("none_ | length > 0", None), ("on_", "not valid YAML")])
def test_the_tasks_condition_rules_a_default_out(tmp_path, condition, expected):
    task = f"- template: {{src: a.j2, dest: {YAML}}}\n  when: {condition}\n"
    assert_reported(in_role(tmp_path, task, "kind: A\n{{ none_ | to_nice_yaml }}\n"), expected)


@pytest.mark.parametrize(
    ("schema", "template", "expected"),
    [
        ({"type": "boolean"}, '{"a": {{ values.v }}}', "`True`"),
        ({"type": "array", "items": {"type": "string"}}, '{"a": {{ values.v }}}', "single quotes"),
        ({"type": "array", "items": {"type": "integer"}}, '{"a": {{ values.v }}}', None),
        ({"type": "array"}, "[0, {% for i in values.v %}1" + COMMA + "{% endfor %}]", "is empty"),
        ({"type": "array", "minItems": 1}, "[0, {% for i in values.v %}1" + COMMA + "{% endfor %}]", None),
        ({"enum": ["a", "b"]}, "[{% if values.v == 'b' %},{% endif %}]", "warning"),
    ],
)
def test_a_schema_says_what_a_value_may_be(tmp_path, schema, template, expected):
    files = {
        "demo/metadata.yaml": f"{METADATA}valuesJsonSchema: schema.json\n",
        "demo/schema.json": json.dumps({"type": "object", "required": ["v"], "properties": {"v": schema}}),
        "demo/main.yaml": play(f"- template: {{src: a.j2, dest: {JSON}}}"),
        "demo/templates/a.j2": template,
    }
    assert_reported(findings(tmp_path, files), expected)


SECRET = "content: 'token: {{ x }}', dest: /etc/app/a"
TASKS = [
    (f"- copy: {{dest: {JSON}, content: '{{\"a\": 1,}}'}}", "error main.yml:1"),
    (f"- copy: {{dest: {JSON}, content: {{a: true}}}}", None),
    (f"- copy: {{dest: {JSON}, content: '{{{{ x | to_nice_json }}}}'}}", None),
    (f"- copy:\n    dest: {TOML}\n    content: |\n      a = 1\n      b = {{{{ on_ }}}}\n", "main.yml:5"),
    (f"- lineinfile: {{path: {TOML}, line: '  SystemdCgroup = True'}}", "`True`"),
    (f"- lineinfile: {{path: {TOML}, line: 'a = ['}}", None),
    (f"- lineinfile: {{path: {MODULES}, line: modprobe overlay}}", "a command"),
    (f"- lineinfile: {{path: {DROP_IN}, line: Nice=1, create: true}}", "before any section"),
    (f"- lineinfile: {{path: {UNIT}, line: Nice=1}}", None),
    (f"- blockinfile: {{path: {JSON}, block: '\"a\": 1,'}}", "`#` comment"),
    (f"- ini_file: {{path: {UNIT}, section: Unit, option: Restart, value: always}}", "belongs in [Service]"),
    ("- sysctl: {name: vm.swappiness, value: 1, sysctl_file: /etc/sysctl.d/a}", "ignored-file"),
    (f"- sysctl: {{name: vm.swappiness, value: 1, sysctl_file: {SYSCTL}}}", None),
    ("- template: {src: a.j2, dest: /etc/modules-load.d/}", "a.j2` is never read"),
    ("- copy: {content: x, dest: '/etc/sysctl.d/{{ x }}'}", None),
    (f"- copy: {{{SECRET}}}", "nothing sets its mode"),
    (f"- copy: {{{SECRET}, mode: 0644}}", "its mode is `0644`"),
    (f"- copy: {{{SECRET}, mode: 'u=rw,go=r'}}", "its mode is"),
    (f"- copy: {{{SECRET}, mode: '0640'}}", None),
    (f"- copy: {{{SECRET}, mode: '0600'}}\n- copy: {{content: a, dest: /etc/app/a, mode: '0644'}}", None),
    (f"- copy: {{{SECRET}, mode: '{{{{ x }}}}'}}", None),
    (f"- copy: {{{SECRET}}}\n- file: {{path: /etc/app/a, mode: '0600'}}", None),
    (f"- copy: {{{SECRET}}}\n- file: {{path: /etc/app/a, state: absent}}", None),
    (f"- file: {{path: /etc/app, state: directory, mode: '0700'}}\n- copy: {{{SECRET}}}", None),
    ("- copy: {content: '{{ db_password }}', dest: /etc/app/a}", "`db_password`"),
    ("- copy: {content: '{{ db_password }}', dest: /root/a}", None),
    ("- file: {path: /etc/kubernetes/admin.conf, mode: '0644'}", "kubeconfig"),
    ("- copy: {src: /etc/kubernetes/admin.conf, dest: /tmp/config, remote_src: true}", "kubeconfig"),
]


@pytest.mark.parametrize(("tasks", "expected"), TASKS)
def test_tasks(tmp_path, tasks, expected):
    assert_reported(in_role(tmp_path, tasks), expected)


SCRIPTS = [
    (f'cat > {JSON} <<E\n{{\n"a": "$A"\n"b": 1\n}}\nE', "error hook.sh:5"),
    (f'cat <<E | sudo tee {JSON}\n{{"a": $A, "b": [$B]}}\nE', None),
    (f'echo "{{"a": 1}}" > {JSON}', "not valid JSON"),
    (f"echo '{{' > {JSON}\necho '}}' >> {JSON}", None),
    (f"echo '{{' > {JSON}\necho ', }}' >> {JSON}", "hook.sh:3"),
    (f"echo '[' > {JSON}\nif [ -e /a ]; then echo '1]' >> {JSON}; else echo ']' >> {JSON}; fi", None),
    (f"echo '[PORT]' > /tmp/a\nsed -i s/PORT/1/ /tmp/a\nmv /tmp/a {JSON}", None),
    (f'install -m 644 "$(dirname "$0")/broken.json" {JSON}', "broken.json:1"),
    (f"echo 'vm.swappiness 1' >> {SYSCTL}", "not `key = value`"),
    (f"echo 'a\\nb' > {MODULES}", "in a module's name"),
    (f"echo -e 'a\\nb' > {MODULES}", None),
    (f"sh -c \"echo 'a\\nb' > {MODULES}\"", None),
    ("echo overlay | tee /etc/modules-load.d/k8s", "ignored-file"),
    ("echo 'a ALL=(ALL) ALL' > /etc/sudoers.d/a.conf", "no name with a dot"),
    ("printf '[Service]\\nNice=1\\n' > /etc/systemd/system/a.service.d/nice", "end in `.conf`"),
    ("printf '[Service]\\nNice=1\\n' > /etc/systemd/system/a.d/nice.conf", "whole name"),
    ("echo A=1 > /etc/systemd/system/a.service.d/a.env", None),
    (f"cp {SYSCTL} {SYSCTL}.bak", None),
    ('echo "password=$A" > /etc/a', "gets 0644"),
    ('umask 077\necho "password=$A" > /etc/a', None),
    ('echo "$JOIN_TOKEN" > /etc/a\nchmod go-r /etc/a', None),
    ('install -m 600 /dev/null /etc/a\necho "$JOIN_TOKEN" > /etc/a', None),
    ("cp /etc/kubernetes/admin.conf /etc/a", None),
    ("cp /etc/kubernetes/admin.conf /etc/a\nchmod a+r /etc/a", "hook.sh:3"),
    ("cat /etc/kubernetes/admin.conf > /etc/a", "kubeconfig"),
    ("install /etc/kubernetes/pki/ca.key /etc/a", "a private key"),
    ("openssl genrsa -out /etc/ssl/a.key", None),
]


@pytest.mark.parametrize(("script", "expected"), SCRIPTS)
def test_scripts(tmp_path, script, expected):
    assert_reported(in_script(tmp_path, script), expected)


def test_a_script_with_open_branches_is_not_judged(tmp_path):
    task = "- template: {src: a.j2, dest: /opt/a.sh}\n- command: sh /opt/a.sh\n"
    script = f"cat > {JSON} <<E\n{{% if x %}}\n[]\n{{% else %}}\n{{}}\n{{% endif %}}\nE\n"
    assert not in_role(tmp_path, task, script)


UNITS = [
    (SERVICE + "After=a.service\n", "belongs in [Unit]"),
    ("[Unit]\nWantedBy=multi-user.target\n" + SERVICE, "belongs in [Install]"),
    ("Nice=1\n" + SERVICE, "before any section"),
    (SERVICE + "Enviroment=A=1\n", "did you mean `Environment`"),
    (SERVICE + "[install]\nWantedBy=a.target\n", "did you mean `Install`"),
    (SERVICE + "[Timer]\nOnBootSec=1\n", "[Timer]"),
    (SERVICE + "StartLimitIntervalSec=0\n", "belongs in [Unit]"),
    (SERVICE + "Restart=always # comment\n", "does not know"),
    (SERVICE + "  --flag\n", "neither"),
    (SERVICE + "ExecStart=/bin/true\n", "second `ExecStart=`"),
    (SERVICE + "ExecStart=/bin/true\nType=oneshot\n", None),
    (SERVICE + "ExecStart=\nExecStart=/bin/true \\\n# comment\n  --flag\n", None),
    (SERVICE + "StartLimitInterval=0\nX-Mine=1\n[X-Other]\nA=1\n", None),
]


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        *((UNIT, *case) for case in UNITS),
        (UNIT, SERVICE + "RestartSteps=3\nProtectSomethingNew=yes\n", None),
        (DROP_IN, SERVICE, "second `ExecStart=`"),
        (DROP_IN, "[Service]\nExecStart=\nExecStart=/bin/true\n", None),
        (SYSCTL, "# a\n; b\n-net.ipv4.conf.all.rp_filter\nnet/ipv4/ip_forward=1\n", None),
        (SYSCTL, "sysctl -w vm.swappiness=1\n", "a command"),
        (SYSCTL, "vm.swappiness: 1\n", "not `key = value`"),
        (SYSCTL, "net.core.default_qdisc = fq # fair\n", "comment"),
        (MODULES, "overlay # for containerd\n", "comment"),
        (MODULES, "nf_conntrack hashsize=1\n", "one module"),
        (MODPROBE, "overlay\n", "does not start with a command"),
        (MODPROBE, "options a \\\n  b=1\nblacklist c\n", None),
        ("/etc/security/limits.d/a.conf", "* nofile 1\n", "domain type item value"),
        (JSON, "[NaN]", "NaN"),
        (JSON, "[" * 100_000, None),
    ],
)
def test_real_contents(path, text, expected):
    messages = [fault.message for fault in file_faults(path, text)]
    assert [expected in message for message in messages] == [True] * (expected is not None), messages


@pytest.mark.node
def test_systemd_complains_of_the_same_units():
    verify = "cat > /tmp/a.service; systemd-analyze verify --man=no /tmp/a.service 2>&1"
    with SandboxDriver().node(NodeSpec(ansible="2.16"), print) as node:
        for text, expected in UNITS:
            output = node.run(["sh", "-c", verify], timeout=60, stdin=text.encode()).stdout.decode()
            assert ("a.service" in output) == (expected is not None), (text, output)


@pytest.mark.parametrize(("branches", "rules"), [(3, []), (400, ["not-analysed"])])
def test_branches_that_are_not_rendered_are_said_so(tmp_path, branches, rules):
    template = "".join(f"{{% if on_{n} | default(false) %}}\nkey_{n} = 1\n{{% endif %}}\n" for n in range(branches))
    files = {"site.yml": play("- template: {src: a.j2, dest: /etc/a.toml}"), "a.j2": template}
    assert [finding.rule for finding in report_on(write(tmp_path, files)).findings] == rules


def test_a_default_that_breaks_a_file_is_a_warning_until_a_playbook_takes_it(tmp_path):
    role = {
        "roles/app/defaults/main.yml": DEFAULTS,
        "roles/app/tasks/main.yml": f"- template: {{src: a.j2, dest: {JSON}}}\n",
        "roles/app/templates/a.j2": '{"a": {{ on_ }}}',
    }
    assert [each.severity for each in findings(tmp_path, role)] == ["warning"]
    assert [each.severity for each in findings(tmp_path, {"site.yml": "- hosts: all\n  roles: [app]\n"})] == ["error"]
