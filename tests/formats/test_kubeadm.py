"""ansible-kubeadm plugins: what is found, what fires when, and what is reported."""

import pytest

from hookcheck.formats.kubeadm.playbooks import playbooks_at
from hookcheck.formats.kubeadm.revisions import LAST_WITHOUT_EARLY_HOOKS, Revision, revision_named
from trees import HARMLESS, REBOOT, bundles_in, report_on, write

ROOT = "kubeadm.plugins.d"
NOTIFY = "- ansible.builtin.file: {path: /srv/a, state: directory}\n  notify: %s\n"
KUBECTL = "- ansible.builtin.command: kubectl get nodes\n  changed_when: false\n"
ADMIN = "  environment: {KUBECONFIG: /etc/kubernetes/admin.conf}\n"
SET = "- ansible.builtin.set_fact: {zone: a}\n"
APPEND = "- ansible.builtin.shell: echo a >> /etc/a\n"


def show(expression):
    return f'- ansible.builtin.debug:\n    msg: "{{{{ {expression} }}}}"\n'


def plugin(files):
    """Names are relative to the plugin `os`, or with a leading slash to the project."""
    return {name[1:] if name[0] == "/" else f"{ROOT}/os/{name}": text for name, text in files.items()}


def declared(path=ROOT, revision="main"):
    return {"hookcheck.toml": f'[[bundle]]\npath = "{path}"\nformat = "kubeadm"\nrevision = "{revision}"\n'}


def verdicts(root, *named):
    report = report_on(root, *named)
    assert not report.failures
    assert {bundle.format for bundle in report.bundles} == {"kubeadm"}
    return [f"{finding.severity} {finding.rule}" for finding in report.findings]


def steps(bundle, scenario, target):
    plan = next(plan for plan in bundle.plans if plan.scenario == scenario)
    assert len({step.id for step in plan.steps}) == len(plan.steps)
    return [step.hook.name for step in plan.steps if step.target == target]


def one(name, text=HARMLESS):
    return {name: text}


BASE = one("post_run/main.yml")
CASES = {
    "empty file": (one("post_run/a.yml", "# later\n"), []),
    "hidden things": ({**BASE, ".post-run/a.yml": REBOOT, "post_run/.a.yml": REBOOT, "post_run/a.off": REBOOT}, []),
    "invented hook": ({**BASE, "cleanup/a.yml": HARMLESS, "cleanup/b.yml": HARMLESS}, ["error unknown-hook"]),
    "data with a hyphen": ({**BASE, "my-data/a.yml": "a: 1\n"}, ["error invalid-hook-name"]),
    "hyphen without YAML": ({**BASE, "my-data/a.txt": "a\n"}, []),
    "backup of a hook": ({**BASE, "post_run.bak/a.yml": HARMLESS}, ["error invalid-hook-name"]),
    "shared tasks": ({"post_run/a.yml": "- include_tasks: ../steps/b.yml\n", "steps/b.yml": HARMLESS}, []),
    "include by variable": (
        {"post_run/a.yml": '- include_tasks: "{{ kubeadm_plugins_dir }}/os/steps/b.yml"\n', "steps/b.yml": REBOOT},
        ["error forbidden-reboot"],
    ),
    "include by fact": (
        {"post_run/a.yml": '- include_tasks: "os/{{ ansible_os_family }}.yml"\n', "post_run/os/Debian.yml": HARMLESS},
        [],
    ),
    "no plugin level": (one(f"/{ROOT}/post_run/a.yml"), ["error skipped-hook-file"]),
    "no hook level": (one("post_run.yml"), ["error skipped-hook-file"]),
    "one level too many": (one("extra/post_run/a.yml"), ["error skipped-hook-file"]),
    "no extension": (one("post_run/tidy"), ["error skipped-hook-file"]),
    "script": (one("post_run/a.sh", "#!/bin/sh\n"), ["warning skipped-hook-file"]),
    "handlers": ({**BASE, "handlers/main.yml": HARMLESS}, ["warning skipped-hook-file"]),
    "no dot": (one("post_run/noyml"), ["warning accidental-hook-file"]),
    "notes": ({**BASE, "post_run/docs/yaml_notes.txt": "Some notes.\n"}, ["error invalid-hook-file"]),
    "runs twice": (
        {"post_run/a.yml": "- include_tasks: b.yml\n", "post_run/b.yml": HARMLESS},
        ["warning accidental-hook-file"],
    ),
    "variables as a hook": (one("post_run/vars.yml", "a: 1\n"), ["error invalid-hook-file"]),
    "strings": (one("post_run/a.yml", "- reboot\n"), ["error invalid-hook-file"]),
    "two documents": (one("post_run/a.yml", f"{HARMLESS}---\n{HARMLESS}"), ["error invalid-hook-file"]),
    "broken": (one("post_run/a.yml", "- a: [\n"), ["error syntax-error"]),
    "files of the plugin": (
        {"post_run/a.yml": "- copy: {src: a.conf, dest: /etc/a.conf}\n", "files/a.conf": "a\n"},
        ["error missing-include"],
    ),
    "upstream's handler": (one("post_nodes_upgrade/a.yml", NOTIFY % "Restart kubelet"), []),
    "another play's handler": (one("post_run/a.yml", NOTIFY % "Restart kubelet"), ["error unknown-hook-handler"]),
    "an unseen role's handler": (
        one("post_run/a.yml", "- include_role: {name: agent}\n" + NOTIFY % "Poke"),
        ["note not-analysed", "warning unknown-hook-handler"],
    ),
    "version too early": (one("pre_run/a.yml", show("_target_kube_version")), ["error hook-variable-scope"]),
    "version in time": (one("post_preflight_cp/a.yml", show("_target_kube_version")), []),
    "default": (one("post_run/a.yml", show("cp_node | default('a')")), []),
    "set in an INI file": ({"post_run/a.yml": show("cp_node"), "/hosts.cfg": "[all:vars]\ncp_node=a\n"}, []),
    "set in a YAML one": ({"post_run/a.yml": show("cp_node"), "/hosts.yml": "all:\n  vars: {cp_node: a}\n"}, []),
    "on workers": (one("post_run/a.yml", show("_current_cp_version")), ["error hook-variable-scope"]),
    "not on workers": (one("post_run/a.yml", show("_current_cp_version") + "  when: \"'a' in group_names\"\n"), []),
    "join result": (one("pre_nodes_join/a.yml", show("kubeadm_node_join")), ["error hook-variable-scope"]),
    "wrong flag": (one("pre_kube_upgrade/a.yml", show("_control_plane")), ["warning hook-variable-scope"]),
    "right flag": (one("post_cp_join/a.yml", show("_control_plane")), []),
    "fact in time": ({"pre_nodes_join/a.yml": SET, "post_run/a.yml": show("zone")}, []),
    "fact too late": ({"post_run/b.yml": SET, "post_run/a.yml": show("zone")}, ["warning hook-variable-scope"]),
    "fact of other hosts": ({"pre_run/a.yml": SET, "post_run/a.yml": show("zone")}, ["warning hook-variable-scope"]),
    "fact of init": ({"post_init/a.yml": SET, "post_cp_join/a.yml": show("zone")}, ["warning hook-variable-scope"]),
    "unrelated drop-ins": ({**BASE, "/kubeadm.conf.d/a.yml": "a: 1\n"}, []),
    "stray item": (one("post_run/a.yml", show("item")), ["warning hook-loop-variable"]),
    "role path": (one("post_run/a.yml", show("role_path ~ '/a'")), ["error hook-variable-scope"]),
    "facts of workers": (
        one("pre_run/a.yml", show("hostvars[groups.kube_workers[0]].ansible_default_ipv4.address")),
        ["warning hook-variable-scope"],
    ),
    "no kubeconfig yet": (one("post_init/a.yml", KUBECTL), ["warning cluster-not-ready"]),
    "kubeconfig on workers": (one("post_run/a.yml", KUBECTL + ADMIN), ["warning cluster-not-ready"]),
    "once": (one("post_run/a.yml", KUBECTL + ADMIN + "  run_once: true\n"), []),
    "append at init": (one("post_init/a.yml", APPEND), ["warning not-idempotent"]),
    "append at join": (one("pre_cp_join/a.yml", APPEND), ["error not-idempotent"]),
    "group_vars": (
        {"post_run/a.yml": '- service: {name: "{{ cri }}", state: restarted}\n', "/group_vars/all.yml": "cri: crio\n"},
        ["error forbidden-service-restart"],
    ),
    "misspelt root": (one("/kubeadm.plugin.d/os/post_run/a.yml"), ["error unread-plugins-root"]),
    "missing root": (
        one("/group_vars/all.yml", 'kubeadm_plugins_dir: "{{ inventory_dir }}/plugins"\n'),
        ["error unread-plugins-root"],
    ),
    "inventory elsewhere": ({**BASE, "/inventory/hosts": "[kube_control_plane]\na\n"}, ["warning unread-plugins-root"]),
}


@pytest.mark.parametrize(("files", "expected"), CASES.values(), ids=CASES)
def test_findings(tmp_path, files, expected):
    assert verdicts(write(tmp_path, plugin(files))) == expected


@pytest.mark.parametrize("value", ["", "1", "[1, [a]]", "{a: 1}", "true"])
def test_values_of_the_wrong_type(tmp_path, value):
    keys = ("notify", "when", "loop", "loop_control", "vars", "environment", "block", "args")
    tasks = "".join(f"- command: kubectl get pods\n  {key}: {value}\n" for key in keys)
    files = {"pre_run/a.yml": tasks, "/hosts.yml": f"all: {{hosts: {value}, children: {value}, vars: {value}}}\n"}
    assert "warning cluster-not-ready" in verdicts(write(tmp_path, plugin(files)))


def test_links_below_the_root_are_skipped_but_the_root_may_be_one(tmp_path):
    write(tmp_path, {"shared/os/post_run/a.yml": HARMLESS})
    (tmp_path / ROOT).symlink_to("shared")
    assert verdicts(tmp_path) == []
    (tmp_path / "shared/copy").symlink_to("os")
    (tmp_path / "shared/os/pre_run").symlink_to("post_run")
    assert verdicts(tmp_path) == ["error linked-hook"] * 2
    assert steps(bundles_in(tmp_path)[ROOT], "init", "control-plane") == ["os/post_run/a.yml"]
    write(tmp_path, declared(revision="f762a16"))
    assert len(steps(bundles_in(tmp_path)[ROOT], "init", "control-plane")) == 4


def test_a_misspelt_root_is_read_through_a_link(tmp_path):
    write(tmp_path, {"kubeadm-plugins.d/os/post_run/a.yml": HARMLESS})
    (tmp_path / ROOT).symlink_to("kubeadm-plugins.d")
    assert verdicts(tmp_path) == []


def test_files_run_by_name_and_then_by_plugin(tmp_path):
    names = ["z/post_run/10.yml", "a/post_run/9.yml", "z/post_run/Z.yml", "a/post_run/b.yml", "z/post_run/b.yml"]
    write(tmp_path, {f"{ROOT}/{name}": HARMLESS for name in (*names, ".off/post_run/a.yml")})
    bundle = bundles_in(tmp_path)[ROOT]
    assert steps(bundle, "rerun", "worker") == names
    assert [idle.name for idle in bundle.idle] == [".off/post_run/a.yml"]


@pytest.mark.parametrize(
    ("revision", "expected"),
    [
        ("be8c956", ["pre_nodes_upgrade", "early_cp_upgrade", "pre_nodes_upgrade"]),
        (LAST_WITHOUT_EARLY_HOOKS, ["pre_cp_upgrade", "pre_nodes_upgrade"]),
    ],
)
def test_upgrade_at_each_revision(tmp_path, revision, expected):
    stages = ("pre_cp_upgrade", "early_cp_upgrade", "pre_nodes_upgrade")
    write(tmp_path, {f"hooks/os/{stage}/a.yml": HARMLESS for stage in stages} | declared("hooks", revision))
    bundle = bundles_in(tmp_path)["hooks"]
    assert steps(bundle, "upgrade", "control-plane") == [f"os/{stage}/a.yml" for stage in expected]
    assert steps(bundle, "init", "control-plane") == []
    assert verdicts(tmp_path) == ["error unknown-hook"]


def test_hooks_of_each_revision():
    assert [len(playbooks_at(revision).stages) for revision in Revision] == [27, 27, 28]
    assert revision_named("02d3d9d") is None


def test_a_group_can_have_its_own_root(tmp_path):
    setting = 'kubeadm_plugins_dir: "{{ inventory_dir }}/workers"\n'
    write(tmp_path, plugin({**BASE, "/workers/gpu/post_run/a.yml": HARMLESS, "/group_vars/kube_workers.yml": setting}))
    bundles = bundles_in(tmp_path)
    assert steps(bundles[ROOT], "init", "control-plane") == ["os/post_run/main.yml"]
    assert steps(bundles[ROOT], "init", "worker") == steps(bundles["workers"], "init", "control-plane") == []
    assert steps(bundles["workers"], "init", "worker") == ["gpu/post_run/a.yml"]


def test_nothing_fires_after_a_fatal_name(tmp_path):
    bundle = bundles_in(write(tmp_path, plugin({**BASE, "post-init/a.yml": HARMLESS})))[ROOT]
    assert not any(plan.steps for plan in bundle.plans)
    assert len(bundle.idle) == 2


def test_a_named_file_is_analysed_with_its_bundle(tmp_path):
    write(tmp_path, plugin({"post_run/.a.yml": REBOOT, "post_init/a.yml": APPEND}))
    assert verdicts(tmp_path, f"{ROOT}/os/post_run/.a.yml") == ["warning not-idempotent", "error forbidden-reboot"]
