import subprocess
import sys

import pytest

from hookcheck.drivers.sandbox import SandboxDriver, host
from hookcheck.model.errors import RuntimeUnavailableError, UsageError
from hookcheck.model.node import NodeSpec


@pytest.fixture
def proc(tmp_path, monkeypatch):
    """The /proc of a machine that can run a sandbox."""
    monkeypatch.setattr("os.geteuid", lambda: 0)
    for directory in ("self/ns", "sys/user", "cgroups/user.slice"):
        (tmp_path / directory).mkdir(parents=True)
    for kind in host.NAMESPACES:
        (tmp_path / "self/ns" / kind).touch()
    (tmp_path / "self/uid_map").write_text("0 0 4294967295\n")
    (tmp_path / "self/mounts").write_text(f"cgroup2 {tmp_path}/cgroups cgroup2 rw 0 0\n")
    (tmp_path / "self/cgroup").write_text("1:cpu:/other\n0::/user.slice\n")
    return tmp_path


def test_nodes_go_below_our_own_cgroup(proc):
    assert host.inspect_host(proc).cgroups.unified == proc / "cgroups/user.slice"


@pytest.mark.parametrize(
    ("path", "content", "message"),
    [
        ("sys/user/max_user_namespaces", "0\n", r"switched off.*sudo sysctl user\.max_user_namespaces="),
        ("self/mounts", "cgroup /sys/fs/cgroup/cpu cgroup rw 0 0\n", "cgroup v2.*mount -t cgroup2"),
        ("self/uid_map", "0 1000 1\n1 100000 65536\n", "no ids to spare.*--privileged"),
    ],
)
def test_a_kernel_that_cannot_serve_names_the_remedy(proc, path, content, message):
    (proc / path).write_text(content)
    with pytest.raises(RuntimeUnavailableError, match=f"(?s){message}"):
        host.inspect_host(proc)


@pytest.mark.parametrize(
    ("function", "answer", "message"),
    [
        ("platform.system", "Darwin", "this is Darwin.*virtual machine"),
        ("platform.release", "5.4.0-42-generic", "Linux 5.14 or later.*newer kernel"),
        ("hookcheck.drivers.sandbox.host.find_program", None, "nsenter.*lacks.*(tar util-linux|setpriv, tar)"),
    ],
)
def test_a_machine_that_cannot_serve_names_the_remedy(proc, monkeypatch, function, answer, message):
    monkeypatch.setattr(function, lambda *_: answer)
    with pytest.raises(RuntimeUnavailableError, match=f"(?s){message}"):
        host.inspect_host(proc)


@pytest.mark.parametrize(
    ("spec", "message"),
    [(NodeSpec(ansible="1.9"), "2.12"), (NodeSpec(release="arch"), "ubuntu/jammy"), (NodeSpec("a b"), "hyphens")],
)
def test_an_impossible_node_is_refused_with_the_choices(spec, message):
    with pytest.raises(UsageError, match=message), SandboxDriver().node(spec, print):
        pass


def test_registering_the_driver_does_not_import_it():
    script = "import sys, hookcheck.drivers.plugin as p; print('hookcheck.drivers.sandbox' in sys.modules)"
    script += "; print(p.hookcheck_drivers()[0].name)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["False", "sandbox"]


def test_with_cgroup_v2_alone_nodes_go_where_they_can_be_limited(proc):
    (proc / "cgroups/user.slice/run.scope").mkdir()
    (proc / "cgroups/user.slice/cgroup.subtree_control").write_text("cpu memory pids\n")
    (proc / "self/cgroup").write_text("0::/user.slice/run.scope\n")
    found = host.inspect_host(proc).cgroups
    assert (found.unified, found.legacy, found.controllers) == (proc / "cgroups/user.slice", (), {"memory", "pids"})


def test_without_root_a_node_needs_subordinate_ids_and_user_namespaces(proc, monkeypatch):
    monkeypatch.setattr("os.geteuid", lambda: 54321)
    monkeypatch.setattr(host, "find_program", lambda name: name)
    (proc / "subuid").write_text("other:100000:65536\n")
    with pytest.raises(RuntimeUnavailableError, match="usermod --add-subuids 165536-231071 54321"):
        host.inspect_host(proc, etc=proc)
    for table in ("subuid", "subgid"):
        (proc / table).write_text("54321:165536:65536\n")
    assert host.inspect_host(proc, etc=proc).ids.uid_map == "0 54321 1\n1 165536 65535"
    (proc / "sys/kernel").mkdir()
    (proc / "sys/kernel/apparmor_restrict_unprivileged_userns").write_text("1\n")
    with pytest.raises(RuntimeUnavailableError, match=r"sysctl kernel\.apparmor_restrict_unprivileged_userns=0"):
        host.inspect_host(proc, etc=proc)
