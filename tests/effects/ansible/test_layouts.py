"""A project's inventories, `ansible.cfg`, collections and submodules decide what a playbook does."""

import json

import pytest

from hookcheck.cli import main
from hookcheck.effects.outline.walk import outline
from hookcheck.project import Project
from trees import HARMLESS, REBOOT, play, report_on, write

RESTART = "- service: {name: '{{ unit }}', state: restarted}\n"
FORBIDDEN = {("forbidden-service-restart", "error")}
REBOOTS = {("forbidden-reboot", "error")}
UNSEEN = {("not-analysed", "note")}
MISSING = {("missing-include", "error")}
HOSTS = "[etcd]\ne1\n[workers]\nw[1:2]\n[cluster:children]\netcd\nworkers\n"
COLLECTION = "collections/ansible_collections/acme/node"


def verdicts(root, files, named="site.yml"):
    report = report_on(write(root, {".git/HEAD": ""} | files), named)
    assert not report.failures
    return {(finding.rule, finding.severity) for finding in report.findings}


def restarting(hosts="all"):
    return {"site.yml": play(RESTART).replace("hosts: all", f"hosts: {hosts}")}


@pytest.mark.parametrize(("unit", "expected"), [("kubelet", FORBIDDEN), ("rsyslog", set())])
@pytest.mark.parametrize(
    "layout",
    [
        {"group_vars/all.yml": "unit: cron", "group_vars/workers.yml": "unit: UNIT"},
        {"group_vars/a.yml": "unit: UNIT", "group_vars/z.yml": "unit: cron"},
        {"group_vars/all.yml": "unit: cron", "host_vars/w1.example.org.yml": "unit: UNIT"},
        {"hosts.ini": HOSTS + "[all:vars]\nunit=cron\n[etcd:vars]\nunit=UNIT\n"},
        {"hosts": "w1 unit=UNIT\nw2\n", "group_vars/all": "unit: cron"},
        {"inventory.yml": "all: {vars: {unit: cron}, children: {etcd: {hosts: {e1: {unit: UNIT}}}}}"},
        {
            "inventory/prod/hosts.ini": HOSTS,
            "inventory/prod/group_vars/all/units.yml": "unit: cron",
            "inventory/prod/group_vars/workers/units.yml": "unit: UNIT",
        },
        {
            "inventories/a/hosts": HOSTS,
            "inventories/a/group_vars/all.yml": "unit: cron",
            "inventories/b/hosts": HOSTS,
            "inventories/b/group_vars/all.yml": "unit: cron",
            "inventories/b/host_vars/w2.yml": "unit: UNIT",
        },
        {
            "ansible.cfg": "[defaults]\ninventory = fleet/machines\n",
            "fleet/machines": HOSTS,
            "fleet/group_vars/cluster.yml": "unit: cron",
            "fleet/group_vars/etcd.yml": "unit: UNIT",
        },
    ],
)
def test_one_host_with_another_value_is_enough(tmp_path, layout, unit, expected):
    files = {name: text.replace("UNIT", unit) for name, text in layout.items()}
    assert verdicts(tmp_path, restarting() | files) == expected


@pytest.mark.parametrize(
    ("hosts", "expected"), [("workers", set()), ("cluster:!etcd", set()), ("etcd", FORBIDDEN), ("cluster", FORBIDDEN)]
)
def test_a_child_group_beats_its_parent_on_the_hosts_of_the_play(tmp_path, hosts, expected):
    files = {"hosts": HOSTS, "group_vars/cluster.yml": "unit: kubelet", "group_vars/workers.yml": "unit: cron"}
    assert verdicts(tmp_path, restarting(hosts) | files) == expected


@pytest.mark.parametrize(("setting", "expected"), [("vendor/a:vendor/b", REBOOTS), ("vendor/b:vendor/a", set())])
def test_roles_path_is_searched_in_order(tmp_path, setting, expected):
    files = {
        "ansible.cfg": f"[defaults]\nroles_path = {setting}\n",
        "plays/site.yml": "- {hosts: all, roles: [web]}",
        "vendor/a/web/tasks/main.yml": REBOOT,
        "vendor/b/web/tasks/main.yml": HARMLESS,
    }
    assert verdicts(tmp_path, files, "plays/site.yml") == expected


@pytest.mark.parametrize(("behaviour", "expected"), [("merge", FORBIDDEN), ("replace", set())])
def test_hash_behaviour(tmp_path, behaviour, expected):
    task = "- {service: {name: \"{{ job.unit | default('cron') }}\", state: restarted}, vars: {job: {wait: 1}}}"
    files = {
        "ansible.cfg": f"[defaults]\nhash_behaviour = {behaviour}\n",
        "group_vars/all.yml": "job: {unit: kubelet}",
        "site.yml": play(task),
    }
    assert verdicts(tmp_path, files) == expected


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ("roles: [acme.node.web]", REBOOTS),
        ("roles: [web], collections: [acme.node]", REBOOTS),
        ("roles: [web]", set()),
        ("roles: [acme.other.web]", UNSEEN),
    ],
)
def test_a_role_of_a_collection_is_not_the_local_one(tmp_path, keys, expected):
    files = {f"{COLLECTION}/roles/web/tasks/main.yml": REBOOT, "roles/web/tasks/main.yml": HARMLESS}
    assert verdicts(tmp_path, files | {"site.yml": f"- {{hosts: all, {keys}}}"}) == expected


@pytest.mark.parametrize(
    ("name", "files", "expected"),
    [
        ("acme.node.patch", {f"{COLLECTION}/playbooks/patch.yml": play(REBOOT)}, REBOOTS),
        ("acme.node.patch", {f"{COLLECTION}/playbooks/patch.yml": play(HARMLESS)}, set()),
        (
            "acme.node.patch",
            {"galaxy.yml": "{namespace: acme, name: node}", "playbooks/patch.yml": play(REBOOT)},
            REBOOTS,
        ),
        ("acme.node.patch", {}, UNSEEN),
        ("acme.patch.yml", {}, MISSING),
    ],
)
def test_a_playbook_of_a_collection(tmp_path, name, files, expected):
    assert verdicts(tmp_path, files | {"site.yml": f"- import_playbook: {name}"}) == expected


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, UNSEEN),
        ({"upstream/README": "checked out"}, MISSING),
        ({"upstream/cluster.yml": play(REBOOT)}, REBOOTS),
        ({".gitmodules": '[submodule "other"]\n\tpath = other\n'}, MISSING),
    ],
)
def test_a_path_in_a_submodule(tmp_path, files, expected):
    project = {
        ".gitmodules": '[submodule "upstream"]\n\tpath = upstream\n',
        "site.yml": "- import_playbook: upstream/cluster.yml",
    }
    assert verdicts(tmp_path, project | files) == expected


@pytest.mark.parametrize("include", ["include_role: {role: web}", "import_role: {role: web}", "include_role: role=web"])
def test_a_role_may_be_named_with_role(tmp_path, include):
    assert verdicts(tmp_path, {"site.yml": play(f"- {include}"), "roles/web/tasks/main.yml": REBOOT}) == REBOOTS
    walked = outline(tmp_path / "site.yml", Project.open(tmp_path, []).files)
    assert walked.complete
    assert "reboot" in [task.action.module for task in walked.tasks if task.action]


def gated(task):
    return {
        ".git/HEAD": "",
        "site.yml": f"- hosts: all\n  vars_files: [settings.yml]\n  tasks:\n    - {{{task}: , when: wanted}}\n",
        "settings.yml": "wanted: false\n",
    }


def test_a_forbidden_step_that_a_setting_switches_off_is_said(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(write(tmp_path, gated("reboot")))
    assert main(["lint"]) == 0
    assert "in full" not in capsys.readouterr().out
    assert main(["lint", "--strict-analysis", "--format=json"]) == 1
    [finding] = json.loads(capsys.readouterr().out)["findings"]
    assert (finding["rule"], finding["severity"]) == ("switched-off", "note")
    assert "`wanted`" in finding["message"]


def test_a_harmless_step_may_be_switched_off(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(write(tmp_path, gated("ping")))
    assert main(["lint", "--strict-analysis"]) == 0
    assert "in full" in capsys.readouterr().out
