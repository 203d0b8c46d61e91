"""The variants of Jinja that does not parse, of undefined variables and of handlers. Real Ansible judges the tasks."""

import json

import pytest
import yaml

from hookcheck.drivers.sandbox import SandboxDriver
from hookcheck.model.node import NodeSpec
from trees import METADATA, module, play, report_on, write

RULES = ("invalid-jinja", "undefined-variable", "undefined-value", "unused-value", "unknown-handler", "hidden-handler")
PROBE = "- {command: 'true', register: probe}\n"
STAT = "- {stat: {path: /etc}, register: found}\n"
LOOPED = "- {command: 'true', register: probe, loop: [1]}\n"
TEMPLATES = {
    "open.j2": "a\n{% if true %}\nb\n",
    "header.j2": "#jinja2: variable_start_string:'[%', variable_end_string:'%]'\n{{ .Go }} [% 1 %]\n",
    "go.j2": "{{ .Go }}\n",
    "outer.j2": "{% include 'open.j2' %}\n",
}
# Tasks, with the finding's severity and a part of its message. Ansible fails on those that have one.
TASKS = [
    ('- debug: {msg: "{{ 1 + 1 }"}', "error", "not valid Jinja"),
    ("- {debug: {}, when: 1 = 1}", "error", "`1 = 1`"),
    ("- {debug: {}, when: 1 == 1 && true}", "error", "`when`"),
    ("- {command: 'true', changed_when: (false}", "error", "`changed_when`"),
    ("- assert: {that: ['1 === 1']}", "error", "`that`"),
    ("- shell: echo '{{.State}}'", "error", "{{.State}}"),
    ("- shell: {cmd: 'echo ${#HOME}'}", "error", "comment"),
    ("- shell: !unsafe echo '{{.State}}' chdir=/", None, ""),
    ("- shell: echo '{% raw %}{{.State}}{% endraw %}'", None, ""),
    ("- {name: '{{ 1 + }}', debug: {}}", "error", "`name`"),
    (r"""- debug: {msg: '{{ "C:\users" }}'}""", None, ""),
    ("- {debug: {msg: '{{ a }}'}, vars: {a: '{{ 1 + }}'}}", "error", "`a`"),
    ("- template: {src: open.j2, dest: /tmp/out}", "error", "open.j2"),
    ("- template: {src: outer.j2, dest: /tmp/out}", "error", "open.j2"),
    ("- {template: {src: '{{ item }}', dest: /tmp/out}, loop: [go.j2]}", "error", "go.j2"),
    ("""- debug: {msg: "{{ lookup('template', 'go.j2') }}"}""", "error", "go.j2"),
    ("- template: {src: header.j2, dest: /tmp/out}", None, ""),
    ("- template: {src: go.j2, dest: /tmp/out, variable_start_string: '[[', variable_end_string: ']]'}", None, ""),
    ("- copy: {src: templates/go.j2, dest: /tmp/out}", None, ""),
    ("- {debug: {msg: '{{ ntp_sevrer }}'}, vars: {ntp_server: a}}", "warning", "ntp_sevrer"),
    ("- debug: {msg: '{{ inventory_hostnme }}'}", "warning", "inventory_hostnme"),
    ("- debug: {msg: '{{ ansible_distrbution }}'}", "warning", "ansible_distrbution"),
    ("- debug: {msg: '{{ ansible_facts.ansible_kernel }}'}", "warning", "ansible_facts.ansible_kernel"),
    ("- {debug: {}, when: inventory_hostname == present}", "warning", "present"),
    ("- {debug: {}, when: inventory_hostname >= v1.27.0}", "warning", "v1"),
    ("- debug: {msg: '{{ item }}'}", "error", "`item`"),
    ("- {debug: {msg: '{{ item }}'}, loop: [1], loop_control: {loop_var: each}}", "error", "`item`"),
    ("- {debug: {msg: '{{ item }}'}, with_items: [1]}", None, ""),
    (PROBE + "- debug: {msg: '{{ probe.stdot }}'}", "error", "probe.stdot"),
    (PROBE + "- debug: {msg: '{{ probe.stdout }} {{ probe.rc }} {{ probe.changed }}'}", None, ""),
    (STAT + "- {debug: {}, when: found.exists}", "error", "found.exists"),
    (STAT + "- {debug: {}, when: found.stat.exist}", "error", "found.stat.exist"),
    (STAT + "- {debug: {}, when: found.stat.isdir}", None, ""),
    (LOOPED + "- debug: {msg: '{{ probe.rc }}'}", "error", "probe.rc"),
    ("- {command: 'true', register: probe, loop: [1], failed_when: probe.rc > 0}", None, ""),
    ("- {debug: {}, when: late.rc == 0}\n- {command: 'true', register: late}", "warning", "`late` is read before"),
    ("- {command: 'true', register: own, when: own.rc == 0}", "warning", "`own` is read before"),
]


def found(root, files):
    report = report_on(write(root, files), ".")
    assert not report.failures
    return [each for each in report.findings if each.rule in RULES]


def assert_finds(root, files, severity, part):
    findings = found(root, files)
    assert [(each.severity, part in each.message) for each in findings] == ([(severity, True)] if severity else [])


@pytest.mark.parametrize(("tasks", "severity", "part"), TASKS)
def test_tasks(tmp_path, tasks, severity, part):
    templates = {f"templates/{name}": text for name, text in TEMPLATES.items()}
    assert_finds(tmp_path, {"site.yml": play(tasks), **templates}, severity, part)


@pytest.mark.node
def test_ansible_fails_on_just_the_tasks_with_a_finding(tmp_path):
    files = {f"templates/{name}": text for name, text in TEMPLATES.items()}
    files |= {f"{number}.yml": tasks for number, (tasks, _, _) in enumerate(TASKS)}
    blocks = [
        {
            "block": [{"include_tasks": f"{number}.yml"}],
            "rescue": [{"set_fact": {"failed": f"{{{{ failed + [{number}] }}}}"}}],
        }
        for number in range(len(TASKS))
    ]
    report = {"copy": {"dest": "/tmp/failed.json", "content": "{{ failed | to_json }}"}}
    files["site.yml"] = yaml.dump([{"hosts": "localhost", "vars": {"failed": []}, "tasks": [*blocks, report]}])
    with SandboxDriver().node(NodeSpec(ansible="2.16"), print) as node:
        node.put(write(tmp_path / "cases", files), "/opt/cases")
        script = "ansible-playbook /opt/cases/site.yml >&2 && cat /tmp/failed.json"
        done = node.run(["sh", "-c", script], timeout=300, env={"LC_ALL": "C.UTF-8"})
    assert done.code == 0, done.stderr.decode()
    assert [TASKS[number][0] for number in json.loads(done.stdout)] == [
        tasks for tasks, severity, _ in TASKS if severity
    ]


@pytest.mark.parametrize(
    ("name", "severity"), [("_example_io_cache", None), ("_example_io_cache_spec", None), ("_example_io_db", "warning")]
)
def test_an_operator_passes_the_objects_that_it_watches(tmp_path, name, severity):
    watches = "- {version: v1, group: example.io, kind: Cache, playbook: site.yml}\n"
    files = {"site.yml": play(f"- debug: {{}}\n  when: {name}.size > 1"), "watches.yaml": watches}
    assert_finds(tmp_path, files, severity, name)


def role(name, tasks, **parts):
    return {f"roles/{name}/{part}/main.yml": text for part, text in {"tasks": tasks, **parts}.items()}


def reading(expression, defaults):
    return role("a", f'- debug: {{msg: "{{{{ {expression} }}}}"}}', defaults=defaults)


def notifying(name):
    return f"- {{command: 'true', notify: '{name}'}}\n"


def handler(name, command="'true'", more=""):
    return f"- {{name: '{name}', command: {command}{more}}}\n"


def site(*plays):
    return {"site.yml": "".join(f"- {{hosts: all, roles: [{roles}]}}\n" for roles in plays)}


GO = role("a", notifying("Go"), handlers=handler("Go"))
OTHER_GO = role("b", notifying("Go"), handlers=handler("Go", "'false'"))
NO_HANDLER = role("a", notifying("Go"))
NO_INJECTION = {"ansible.cfg": "[defaults]\ninject_facts_as_vars = False"}
PROJECTS = [
    (reading("ansible_kernel", "") | NO_INJECTION, "warning", "inject_facts_as_vars"),
    (reading("ansible_facts.kernel ~ ansible_local ~ ansible_host", "") | NO_INJECTION, None, ""),
    (reading("ansible_kernel", ""), None, ""),
    (reading("etcd.peer.prot | default(1)", "etcd: {peer: {port: 1}}"), "warning", "etcd.peer.prot"),
    (reading("etcd.port ~ etcd.ports | default(1) ~ etcd.keys()", "etcd: {port: 1}"), None, ""),
    (role("a", notifying("Stop {{ role_name }}"), handlers=handler("Go a")) | site("a"), "warning", "`Stop "),
    (role("a", notifying("Go {{ role_name }}"), handlers=handler("Go a")) | site("a"), None, ""),
    (role("a", notifying("Go {{ role_name }}"), handlers=handler("{{ role_name }} a")) | site("a"), None, ""),
    (reading("1", "unused: '{{ 1 + }}'"), "warning", "`unused`"),
    (reading("a", "a: '{{ b }}'\nb: '{{ 1 + }}'"), "error", "`b`"),
    (reading("ntp_sevrer | default(1)", "ntp_server: a"), "warning", "ntp_sevrer"),
    (reading("ntp_sevrer", "ntp_server: a") | {"README.md": "Set `ntp_sevrer`."}, None, ""),
    (reading("ntp_sevrer", "ntp_server: a\n# ntp_sevrer: b"), None, ""),
    (reading("ntp_sevrer", "ntp_server: a") | {"inventory/prod/hosts": "[all:vars]\nntp_sevrer=b"}, None, ""),
    (reading("ntp_servers | default(ntp_server)", "ntp_server: a"), None, ""),
    (reading("ntp_servers", "ntp_server: a"), "warning", "ntp_servers"),
    (reading("address_v6 ~ address_v4", "address_v4: a"), None, ""),
    (reading("app_gid | default(app_uid)", "app_uid: 1"), None, ""),
    (reading("app_uninstall | default(app_install)", "app_install: 1"), None, ""),
    (reading("proxy_url", "proxy_address: a"), "warning", "proxy_url"),
    (reading("licence ~ port", "port: 1"), None, ""),
    (reading("licence ~ port", "port: 1") | site("a"), "warning", "licence"),
    (reading("item", "") | {"site.yml": play("- {include_role: {name: a}, loop: [1]}")}, None, ""),
    ({"kubeadm.plugins.d/a/post_run/a.yml": "- debug: {msg: '{{ _target_kube_verison }}'}"}, "warning", "verison"),
    ({"kubeadm.plugins.d/a/post_run/a.yml": "- debug: {msg: '{{ _target_kube_version }} {{ mine }}'}"}, None, ""),
    (module("m", "- debug: {msg: '{{ valued.a | default(1) }}'}"), "warning", "valued"),
    (module("m", "- {debug: {msg: '{{ a }}'}, vars: {a: '{{ value.a | default(1) }}'}}"), "warning", "`value`"),
    (module("m", "- debug: {msg: '{{ other | default(1) }}'}"), None, ""),
    (
        role("a", "- template: {src: '{{ kind }}.j2', dest: /a}\n" + PROBE)
        | {"roles/a/templates/b.j2": "{{ probe.rc }}"},
        None,
        "",
    ),
    (GO | site("a"), None, ""),
    (NO_HANDLER, "warning", "`Go`"),
    (NO_HANDLER | site("a"), "error", "`Go`"),
    (NO_HANDLER | site("a") | {"ansible.cfg": "[defaults]\nerror_on_missing_handler = False"}, "warning", "`Go`"),
    (NO_HANDLER | OTHER_GO, None, ""),
    (NO_HANDLER | OTHER_GO | site("a, b", "b, a"), None, ""),
    (NO_HANDLER | OTHER_GO | site("a", "b"), "error", "`Go`"),
    (role("a", notifying("Go"), meta="dependencies: [b]") | OTHER_GO | site("a"), None, ""),
    (role("a", notifying("go"), handlers=handler("Go")) | site("a"), "error", "`go`"),
    (role("a", notifying("a : Go"), handlers=handler("Go")) | site("a"), None, ""),
    (role("a", notifying("b : Go"), handlers=handler("Go")) | site("a"), "error", "`b : Go`"),
    (role("a", notifying("topic"), handlers=handler("Go", more=", listen: [topic]")) | site("a"), None, ""),
    (role("a", notifying("Go on"), handlers=handler("Go {{ where }}")) | site("a"), None, ""),
    (role("a", notifying("Stop"), handlers=handler("Go {{ where }}")) | site("a"), "error", "`Stop`"),
    (GO | OTHER_GO | site("a, b"), "warning", "also named `Go`"),
    (GO | OTHER_GO | site("a", "b"), None, ""),
    (GO | role("b", notifying("Go"), handlers=handler("Go")) | site("a, b"), None, ""),
    (role("a", notifying("a : Go"), handlers=handler("Go")) | OTHER_GO | site("a, b"), None, ""),
    (role("a", notifying("Go"), handlers=handler("Go") + handler("Go", "'false'")), "warning", "also named `Go`"),
    (
        role("a", notifying("t"), handlers=handler("Go", more=", listen: t") + handler("Go", "'false'", ", listen: t")),
        "warning",
        "ansible-core 2.16 runs only one",
    ),
]


@pytest.mark.parametrize(("files", "severity", "part"), PROJECTS)
def test_projects(tmp_path, files, severity, part):
    assert_finds(tmp_path, files, severity, part)


def test_a_fault_points_at_its_line(tmp_path):
    files = {"site.yml": play("- template: {src: a.j2, dest: /tmp/a}\n- shell: |\n    true\n    echo {{.Id}}")}
    findings = found(tmp_path, files | {"templates/a.j2": "a\nb = {{ 1 + }}\nc\n"})
    assert [(each.span.path.name, each.span.line) for each in findings] == [("site.yml", 6), ("a.j2", 2)]


def test_a_password_with_braces_is_not_quoted(tmp_path):
    [finding] = found(tmp_path, reading("db_password", "db_password: 'ab{%hunter2'"))
    assert "hunter2" not in finding.message


@pytest.mark.parametrize(
    ("text", "rule"), [("{{ values.count }", "invalid-jinja"), ("{{ valued.count | default(1) }}", "undefined-value")]
)
def test_a_value_that_is_misread_is_not_unused(tmp_path, text, rule):
    files = module("m", f"- debug: {{msg: '{text}'}}") | {"m/schema.json": '{"properties": {"count": {}}}'}
    files["m/metadata.yaml"] = f"{METADATA}valuesJsonSchema: schema.json\n"
    assert [each.rule for each in found(tmp_path, files)] == [rule]
