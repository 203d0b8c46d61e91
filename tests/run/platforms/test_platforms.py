"""What each platform would run, and where. Only the last two tests start nodes."""

import tarfile
from pathlib import Path

import pytest

from contexts import context
from hookcheck import lint
from hookcheck.formats.kubeadm.playbooks import playbooks_at
from hookcheck.formats.kubeadm.revisions import Revision
from hookcheck.formats.kubeadm.scope import HookScope
from hookcheck.model.errors import HookcheckError
from hookcheck.plugins import Plugins
from hookcheck.project import Project
from hookcheck.run.options import RunOptions
from hookcheck.run.platforms import is_run, platform_for
from hookcheck.run.runner import Runner

FIXTURES = Path(__file__).parents[3] / "fixtures"
TASK = "- ansible.builtin.ping:\n"
PLAY = "- hosts: all\n  tasks:\n    - ansible.builtin.ping:\n"
KUBERNETES_PLAY = "- hosts: all\n  tasks:\n    - kubernetes.core.k8s_info: {kind: Pod}\n"
OBJECT = "apiVersion: kaas.mirantis.com/v1alpha1\nkind: HostOSConfiguration\nmetadata: {name: a}\nspec: {}\n"


def write(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(content)


def load(root, files=None, named="."):
    write(root, files or {})
    project = Project.open(root, [root / named])
    (bundle,) = lint.discover([root / named], project, Plugins.load()).bundles
    return bundle, project


def run_without_nodes(bundle, project, **case):
    return Runner(None, RunOptions("sandbox", 60, print), project).run(context(bundle, project, **case), ()).trace


@pytest.mark.parametrize(
    ("files", "named", "without_case", "with_case"),
    [
        ({"site.yml": PLAY}, ".", False, True),
        ({"site.yml": PLAY}, "site.yml", True, True),
        ({"site.yml": KUBERNETES_PLAY}, ".", True, True),
        ({"roles/a/tasks/main.yml": TASK}, "roles/a", False, True),
        ({"a.sh": "#!/bin/sh\ntrue\n"}, "a.sh", False, True),
        ({"hoc.yaml": OBJECT}, ".", False, False),
    ],
)
def test_what_is_run(tmp_path, files, named, without_case, with_case):
    bundle, project = load(tmp_path, files, named)
    assert [is_run(bundle, project, has_case=given) for given in (False, True)] == [without_case, with_case]


def test_a_case_is_enough_to_make_a_script_a_bundle(tmp_path):
    case = '[[case]]\npath = "a.sh"\nname = "a"\n'
    bundle, _ = load(tmp_path, {"a.sh": "true\n", "other.sh": "true\n", "hookcheck.toml": case})
    assert bundle.path == tmp_path / "a.sh"


@pytest.mark.parametrize(
    ("stage", "scenarios", "machines"),
    [
        ("post_run", ["init", "rerun"], ["control-plane", "worker"]),
        ("post_init", ["init"], ["control-plane"]),
        ("post_workers_upgrade", ["upgrade", "upgrade"], ["worker"]),
    ],
)
def test_kubeadm_runs_only_the_scenarios_and_nodes_that_have_hooks(tmp_path, stage, scenarios, machines):
    platform = platform_for(*load(tmp_path, {f"kubeadm.plugins.d/a/{stage}/a.yml": TASK}))
    assert [plan.scenario for _, plan in platform.schedule()] == scenarios
    assert [machine.name for machine in platform.machines()] == machines


def test_kubeadm_variables_come_into_scope_as_upstream_sets_them():
    playbooks = playbooks_at(Revision.CURRENT)
    first, last = (HookScope(playbooks, "init", playbooks.calling(s)[0], s, "1.31") for s in ("pre_run", "post_run"))
    assert (first.has_role_defaults, last.has_role_defaults) == (True, False)
    assert first.variables("control-plane") == {"_control_plane": False}
    assert last.variables("worker")["_target_kube_version"] == "1.31.0"
    assert "_current_cp_version" not in last.variables("worker")


def test_a_directory_that_stops_kubeadm_fails_apply(tmp_path):
    bundle, project = load(tmp_path, {"kubeadm.plugins.d/a/post-run/a.yml": TASK})
    (round_,) = run_without_nodes(bundle, project).rounds
    assert "post-run" in round_.fault


def test_an_openfuyao_node_gets_the_global_config_and_its_own():
    (machine,) = platform_for(*load(FIXTURES / "openfuyao/good/tie-that-commutes")).machines()
    assert machine.targets == ("node", "node:192.0.2.7")


def test_the_network_needs_the_option(tmp_path):
    bundle, project = load(tmp_path, {"site.yml": PLAY})
    with pytest.raises(HookcheckError, match="--hookcheck-allow-network"):
        run_without_nodes(bundle, project, network=True)


MODULE = {
    "metadata.yaml": "name: packed\nversion: 1.0.0\nplaybook: main.yaml\n",
    "ansible.cfg": "[defaults]\nforks = 3\n",
    "tool.sh": "#!/bin/sh\n",
    "main.yaml": """
- hosts: all
  gather_facts: false
  tasks:
    - fail:
        msg: >-
          core {{ ansible_version.minor }}, {{ ansible_forks }} forks, token {{ values.token }}
          of {{ values.token | length }}, mode {{ lookup('pipe', 'stat -c %a tool.sh') }}
""",
}
PROJECT = {
    "site.yml": "- hosts: web\n  gather_facts: false\n  tasks:\n    - assert: {that: port == 80}\n",
    "group_vars/web.yml": "port: 80\n",
    "roles/greet/tasks/main.yml": "- fail: {msg: 'hello {{ who }}'}\n",
    "grow.sh": '#!/bin/bash\necho "${WORD^^}" >> /etc/grown\n',
    "hookcheck.toml": """
[[case]]
path = "packed-1.0.0.tgz"
name = "archive"
ansible = "2.16"
secret_values = { token = "hunter2" }

[[case]]
path = "roles/greet"
name = "role"
values = { who = "world" }

[[case]]
path = "grow.sh"
name = "script"
values = { WORD = "again" }
""",
}


@pytest.mark.node
def test_an_archive_a_playbook_a_role_and_a_script(tmp_path, run_gate):
    source, project = tmp_path / "source", tmp_path / "project"
    write(source, MODULE)
    write(project, PROJECT)
    (source / "tool.sh").chmod(0o755)
    with tarfile.open(project / "packed-1.0.0.tgz", "w:gz") as archive:
        archive.add(source, arcname=".")

    run = run_gate(project, "packed-1.0.0.tgz", "site.yml", "roles", "grow.sh")

    assert "core 16, 3 forks, token ******** of 7, mode 600" in run.messages["apply[archive]"], run.output
    assert "hunter2" not in run.output
    assert run.outcomes["apply[default]"] == "passed", run.output
    assert "hello world" in run.messages["apply[role]"]
    assert "+AGAIN" in run.messages["idempotent[script]"]


UPGRADE = """
- assert:
    that:
      - inventory_hostname in groups.nodes_upgrade
      - _target_kube_version == '1.34.1'
      - ansible_default_ipv4.address == '203.0.113.162'
- shell: |
    test -e /etc/hookcheck-node || exit 1
    sysctl -w net.ipv4.ip_forward=1 net.ipv6.conf.all.disable_ipv6=1
    echo {{ ansible_default_ipv4.interface }} >> /etc/upgraded
"""


@pytest.mark.node
def test_a_kubeadm_upgrade_is_run_twice_on_a_node_with_an_address(tmp_path, run_gate):
    write(tmp_path / "project", {"kubeadm.plugins.d/a/post_workers_upgrade/a.yml": UPGRADE})

    run = run_gate(tmp_path / "project")

    assert (run.outcomes["apply[default]"], run.outcomes["forbidden[default]"]) == ("passed", "passed"), run.output
    assert "+eth0" in run.messages["idempotent[default]"]
