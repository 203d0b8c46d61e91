"""What Ansible would refuse: the variants of each fault, the releases that count, and the project's own plugins."""

import json

import pytest
import yaml

from hookcheck.drivers.sandbox import SandboxDriver
from hookcheck.model.node import NodeSpec
from rules.refused_cases import FILTER, KEYWORD, MODULE, OPTION, REFUSED, TAKEN
from trees import HARMLESS, module, play, report_on, write

RULES = (KEYWORD, MODULE, FILTER, OPTION, "unavailable-module", "invalid-kubernetes-task")
WARN = "command: {cmd: 'true', warn: false}"
COMPOSE = "community.docker.docker_compose: {project_src: /a}"
COMPOSE_V2 = "community.docker.docker_compose_v2: {project_src: /a}"
SERVICE = "ansible.builtin.systemd_service: {daemon_reload: true}"


def findings(root, files):
    report = report_on(write(root, files))
    assert report.bundles
    assert not report.failures
    return [each for each in report.findings if each.rule in RULES]


def verdicts(root, files):
    return [f"{each.severity} {each.rule}" for each in findings(root, files)]


def docker(version):
    return {"requirements.yml": f"collections: [{{name: community.docker, version: '{version}'}}]"}


@pytest.mark.parametrize(("task", "rule", "word"), REFUSED)
def test_refused(tmp_path, task, rule, word):
    [found] = findings(tmp_path, {"site.yml": play(f"- {task}"), "other.yml": HARMLESS})
    assert (found.rule, found.span.line) == (rule, 3)
    assert word in f"{found.message} {found.remedy}"


def test_taken(tmp_path):
    assert findings(tmp_path, {"site.yml": play("\n".join(f"- {task}" for task in TAKEN)), "other.yml": HARMLESS}) == []


@pytest.mark.parametrize(
    ("task", "files", "expected"),
    [
        (WARN, {}, [f"warning {OPTION}"]),
        (WARN, {"requirements.txt": "ansible-core==2.13.2\n"}, []),
        (WARN, {"requirements.txt": "ansible>=9,<11  # current\n"}, [f"error {OPTION}"]),
        (WARN, {"meta/runtime.yml": "requires_ansible: '>=2.15.0'"}, [f"error {OPTION}"]),
        (WARN, {"hookcheck.toml": '[[case]]\npath = "site.yml"\nansible = "2.12"\n'}, []),
        (WARN, {"hookcheck.toml": '[[case]]\npath = "site.yml"\nansible = "2.16"\n'}, [f"error {OPTION}"]),
        (WARN, {"requirements.txt": "ansible==2.9.27\n"}, []),
        (WARN, {"requirements.txt": "ansible==5.10.0\n", "meta/runtime.yml": "requires_ansible: '>=2.9'"}, []),
        (WARN, {"requirements.yml": "["}, [f"warning {OPTION}"]),
        ("include: other.yml", {"other.yml": HARMLESS}, [f"warning {MODULE}"]),
        (SERVICE, {}, []),
        ("ansible.builtin.systemd_service: {name: a, enable: true}", {}, [f"error {OPTION}"]),
        (SERVICE, {"meta/runtime.yml": "requires_ansible: '>=2.12'"}, [f"warning {MODULE}"]),
        (SERVICE, {"requirements.txt": "ansible-core~=2.12.0"}, [f"error {MODULE}"]),
        (COMPOSE, {}, [f"warning {MODULE}"]),
        (COMPOSE, docker(">=4.0.0"), [f"error {MODULE}"]),
        (COMPOSE, docker("<4.0.0"), []),
        (COMPOSE_V2, docker(">=3.0.0"), []),
        (COMPOSE_V2, docker("3.5.0"), [f"error {MODULE}"]),
        (COMPOSE_V2, docker("3.6.0"), []),
        ("community.docker.from_the_future:", docker(">=99.0.0"), [f"warning {MODULE}"]),
        ("{file: {path: /a, stat: x}, ignore_errors: true}", {}, [f"warning {OPTION}"]),
        ("fetch: {src: /a, dest: b, falt: true, mode: '0600'}", {}, [f"warning {OPTION}"]),
        ("package: {name: a, update_cache: true, state: latest}", {}, []),
        ("service: {name: a, state: started, daemon_reload: true}", {}, []),
        ("apt: {upgrade: yes}", {}, []),
        ("systemd: name=a daemon-reload=yes state=started", {}, []),
        ("systemd: name=a daemon-relaod=yes state=started", {}, [f"error {OPTION}"]),
        ("debug: {msg: \"{{ 1 | special if 'special' is filter else 1 }}\"}", {}, []),
        ("kubernetes.core.k8s_info: {kind: Pod, nmae: a}", {}, ["error invalid-kubernetes-task"]),
        ("kubernetes.core.helm: {name: a, namespace: b, chart_rf: c}", {}, [f"error {OPTION}"]),
    ],
)
def test_releases_and_severity(tmp_path, task, files, expected):
    assert verdicts(tmp_path, {"site.yml": play(f"- {task}"), **files}) == expected


@pytest.mark.parametrize(
    ("task", "own"),
    [
        ("lineinfle:", {"library/lineinfle.py": ""}),
        ("copy: {mine: 1}", {"roles/a/action_plugins/copy.py": ""}),
        ("lineinfle:", {"ansible.cfg": "[defaults]\nlibrary = ./extra\n", "extra/lineinfle.py": ""}),
        ("ansible.posix.mine:", {"collections/ansible_collections/ansible/posix/plugins/modules/mine.py": ""}),
        ("debug: {msg: '{{ 1 | bespoke }}'}", {"filter_plugins/a.py": "FILTERS = {'bespoke': str}"}),
        ("debug: {msg: '{{ 1 | bespoke }}'}", {"ansible.cfg": "[defaults]\nfilter_plugins = /opt/filters\n"}),
        ("{ping: , with_mine: 1}", {"lookup_plugins/mine.py": ""}),
    ],
)
def test_the_projects_own_plugins(tmp_path, task, own):
    files = {"site.yml": play(f"- {task}")}
    assert verdicts(tmp_path / "without", files)
    assert verdicts(tmp_path / "with", files | own) == []


@pytest.mark.parametrize("task", ["vendor.tools.copy: {a: 1}", "provision_appliance:", "debug: msg={{ 1 | a.b.c }}"])
def test_what_may_come_from_elsewhere(tmp_path, task):
    assert verdicts(tmp_path, {"site.yml": play(f"- {task}")}) == []


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"site.yml": "- {hosts: all, gather_fact: false, tasks: []}"}, [f"error {KEYWORD}"]),
        ({"site.yml": "- {hosts: all, roles: [{role: a, wehn: b, size: 1}]}"}, [f"warning {KEYWORD}"]),
        ({"site.yml": "- {hosts: all, handlers: [{name: a, ping: , listen: b}]}"}, []),
        ({"site.yml": "- {hosts: all, tasks: [], vars: {a: '{{ 1 | ansible.builtin.nope }}'}}"}, [f"warning {FILTER}"]),
        (
            {"site.yml": play("- template: {src: a.j2, dest: /a}"), "a.j2": "a | b\n{% if 1 is od %}{% endif %}"},
            [f"warning {FILTER}"],
        ),
        (module("m", "- debug: msg={{ 1 | nope }}"), [f"error {FILTER}"]),
        (module("m", "- lineinfle:"), ["error unavailable-module"]),
        (module("m", "- {notfiy: a, ping: }"), ["error unavailable-module"]),
        (module("m", f"- {WARN}"), ["warning unavailable-module"]),
        (module("m", "- community.general.modprobe: {name: a, persistent: present}"), [f"warning {OPTION}"]),
    ],
)
def test_other_places(tmp_path, files, expected):
    assert verdicts(tmp_path, files) == expected


# One process loads Ansible, and each playbook runs in a fork of it.
ORACLE = """
import json, os, sys
from ansible.cli.playbook import PlaybookCLI

def fails(playbook):
    with open("site.yml", "w") as file:
        json.dump(playbook, file)
    if not (child := os.fork()):
        os.dup2(2, 1)
        try:
            os._exit(PlaybookCLI(["ansible-playbook", "-i", "localhost,", "-c", "local", "-C", "site.yml"]).run())
        finally:
            os._exit(1)
    return os.waitpid(child, 0)[1] != 0

os.chdir("/tmp")
with open("other.yml", "w") as file:
    file.write("- debug:")
print(json.dumps([fails(playbook) for playbook in json.load(sys.stdin)]))
"""


@pytest.mark.node
@pytest.mark.parametrize(("series", "half"), [("2.12", 0), ("2.16", 1)])
def test_ansible_agrees(series, half):
    refused = [task for task, _, _ in REFUSED[half::2]]
    head = {"hosts": "all", "gather_facts": False}
    playbooks = [[head | {"tasks": list(map(yaml.safe_load, tasks))}] for tasks in (TAKEN, *zip(refused))]
    script = 'exec $(sed -n "1s/^#!//p" "$(command -v ansible-playbook)") -c "$0"'
    settings = {"LC_ALL": "C.UTF-8", "ANSIBLE_PYTHON_INTERPRETER": "/usr/bin/python3", "ANSIBLE_PIPELINING": "true"}
    with SandboxDriver().node(NodeSpec(ansible=series), print) as node:
        done = node.run(["sh", "-c", script, ORACLE], timeout=600, stdin=json.dumps(playbooks).encode(), env=settings)
    assert done.code == 0, done.stderr.decode()
    taken_fails, *failures = json.loads(done.stdout)
    assert not taken_fails, done.stderr.decode().partition("PLAY RECAP")[0]
    assert [task for task, fails in zip(refused, failures, strict=True) if not fails] == []
