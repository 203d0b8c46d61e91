import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from hookcheck.drivers.process import execute, system_env
from hookcheck.drivers.sandbox import SandboxDriver, lifecycle
from hookcheck.drivers.sandbox.host import inspect_host
from hookcheck.drivers.sandbox.isolation import prove_isolation
from hookcheck.model.errors import RuntimeUnavailableError
from hookcheck.model.node import NodeSpec

pytestmark = pytest.mark.node

KEY_HOLDER = """
import ctypes, platform
from hookcheck.drivers.sandbox import SandboxDriver
from hookcheck.model.node import NodeSpec

keyctl = {"x86_64": 250, "aarch64": 219}[platform.machine()]
syscall = ctypes.CDLL(None).syscall
assert syscall(keyctl, 1, b"hookcheck-test") > 0
ask = f"import ctypes; print(ctypes.CDLL(None).syscall({keyctl}, 0, -3, 0))"
with SandboxDriver().node(NodeSpec(), lambda message: None) as node:
    print(syscall(keyctl, 0, -3, 0), int(node.run(["python3", "-c", ask], timeout=60).stdout))
"""


def test_files_of_this_machine_are_out_of_reach(node, sh, tmp_path):
    (tmp_path / "mine").write_text("host")
    (tmp_path / "other").write_text("host")
    sh(f"test ! -e {tmp_path}; mkdir -p {tmp_path}; echo node > {tmp_path}/mine; ln -s {tmp_path} /srv/link")
    node.put(tmp_path / "other", "/srv/link/copy")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"mine": "host", "other": "host"}


def test_no_process_has_this_machines_environment(monkeypatch):
    monkeypatch.setenv("CLOUD_TOKEN", "hunter2")
    with SandboxDriver().node(NodeSpec(), print) as node:
        seen = node.run(["sh", "-c", "cat /proc/[0-9]*/environ"], timeout=60).stdout
    assert b"container=hookcheck" in seen
    assert b"hunter2" not in seen


def test_the_users_keyring_is_not_inherited():
    outside, inside = subprocess.check_output([sys.executable, "-c", KEY_HOLDER], timeout=3600).split()
    assert outside != inside


def test_this_machines_loopback_is_out_of_reach(node):
    with socket.create_server(("127.0.0.1", 0)) as server:
        result = node.run(["bash", "-c", f"echo > /dev/tcp/127.0.0.1/{server.getsockname()[1]}"], timeout=60)
    assert b"Connection refused" in result.stderr


@pytest.mark.parametrize("key", ["vm/swappiness", "fs/inotify/max_user_watches", "net/core/netdev_max_backlog"])
def test_host_wide_sysctls_are_private(sh, key):
    path = Path("/proc/sys", key)
    before = path.read_text()
    assert sh(f"stat -fc %T {path}") == "tmpfs"
    assert sh(f"echo {int(before) + 1} > {path}; cat {path}") == str(int(before) + 1)
    assert path.read_text() == before


def test_modules_and_settings_under_sys_are_private(sh):
    def on_this_machine():
        settings = [Path("/sys/kernel/mm", name) for name in ("transparent_hugepage/enabled", "ksm/sleep_millisecs")]
        settings += Path("/proc/sys/net").glob("bridge/bridge-nf-call-arptables")
        return [path.read_text() for path in settings if path.exists()], Path("/sys/module/ip_vs_nq").exists()

    before = on_this_machine()
    # Before anything is written or loaded: the files are copies, and the module holds no code.
    copies = "/sys/kernel/mm/*/ /sys/kernel/mm/*/enabled /sys/module /sys/block /proc/sys/net/bridge /proc/cmdline"
    assert set(sh(f"stat -fc %T {copies} /sys/devices/system/cpu/smt").split()) == {"tmpfs"}
    assert sh("modinfo -F description ip_vs_nq") == "Stand-in"
    sh("cd /sys/kernel/mm; echo never > transparent_hugepage/enabled; echo 21 > ksm/sleep_millisecs")
    sh("sysctl net.bridge.bridge-nf-call-arptables=0; modprobe ip_vs_nq; test -d /sys/module/ip_vs_nq")
    assert on_this_machine() == before


def test_the_kernels_own_settings_are_not_writable_under_the_copies(sh):
    assert sh("find /sys/devices/system/cpu/.real -type f -writable") == ""
    sh("umount /sys/kernel/mm /sys/module; test $(stat -fc %T /sys/module) = sysfs")
    assert sh("find /sys/kernel/mm /sys/module -type f -writable 2>/dev/null || true") == ""


def test_the_kernels_own_sysctls_are_not_writable_under_the_copies(sh):
    assert (
        sh("umount /proc/sys/vm; test -r /proc/sys/vm/swappiness; test -w /proc/sys/vm/swappiness || echo no") == "no"
    )


def test_the_probes_refuse_a_machine_that_is_not_isolated(tmp_path):
    class ThisMachine:
        def run(self, argv, *, env, timeout):
            return execute([*argv[:2], f"{argv[2]}\necho ran"], env={**system_env(), **env}, timeout=timeout)

    with pytest.raises(RuntimeUnavailableError, match="not isolated") as raised:
        prove_isolation(ThisMachine(), inspect_host().ids, tmp_path)
    for breach in ("user namespace", "net namespace", "unprivileged user", "this machine's files", "sysctls"):
        assert breach in raised.value.cause


def test_a_node_that_fails_a_probe_is_never_booted(monkeypatch):
    monkeypatch.setattr(lifecycle, "prove_isolation", lambda node, ids, _: prove_isolation(node, ids, Path(os.sep)))
    monkeypatch.setattr("hookcheck.drivers.sandbox.driver.boot", pytest.fail)
    with pytest.raises(RuntimeUnavailableError, match="this machine's files"), SandboxDriver().node(NodeSpec(), print):
        pass
