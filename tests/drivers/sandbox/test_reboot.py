import subprocess
import sys
from pathlib import Path

import pytest

from hookcheck.drivers.sandbox import SandboxDriver, lifecycle
from hookcheck.drivers.sandbox.isolation import prove_isolation
from hookcheck.model.node import NodeSpec, Rebooted, Relay
from hookcheck.testing.contract import _READ_RELAY, _RELAY_PORT, _greeting_socket

pytestmark = pytest.mark.node

LIVE = """
cat /proc/sys/vm/swappiness /proc/sys/net/core/somaxconn /proc/sys/user/max_net_namespaces; hostname
ls -A /tmp /dev/shm; ls /run/mine /sys/fs/cgroup/mine 2>&1 || true; ip -o link | wc -l; ipcs -q; findmnt /mnt || true
"""
MESS = """
test -f /etc/hookcheck-node
touch /tmp/mine /dev/shm/mine /run/mine; mkdir /sys/fs/cgroup/mine; mount -t tmpfs none /mnt; ipcmk -Q
ip link add mine type bridge; hostname other
sysctl vm.swappiness=7 net.core.somaxconn=77 user.max_net_namespaces=0
echo vm.max_map_count=123456 > /etc/sysctl.d/mine.conf; rm /etc/shells
printf label | dd of=/dev/hookcheck-disk bs=1M seek=900 conv=notrunc
"""
BOOT_ID = "cat /proc/sys/kernel/random/boot_id"


def reboot(node, timeout=60):
    return node.reboot(timeout=timeout, restore=lambda: None)


def enable(sh, service):
    unit = f"[Service]\nType=oneshot\nRemainAfterExit=yes\n{service}\n[Install]\nWantedBy=multi-user.target\n"
    sh(
        "test -f /etc/hookcheck-node; cat > /etc/systemd/system/mine.service; systemctl enable mine",
        stdin=unit.encode(),
    )


def test_only_the_disks_outlive_a_reboot(node, sh):
    fresh, boot = sh(LIVE), sh(BOOT_ID)
    enable(sh, "ExecStart=/bin/true\nExecStop=/bin/touch /srv/stopped")
    sh(f"systemctl start mine\n{MESS}")
    for _ in range(2):
        assert reboot(node) == Rebooted()
    assert sh(LIVE) == fresh
    assert sh(BOOT_ID) != boot
    assert sh("test -e /srv/stopped -a ! -e /etc/shells; sysctl -n vm.max_map_count") == "123456"
    assert sh("dd if=/dev/hookcheck-disk bs=1M skip=900 count=1 | head -c 5") == "label"
    assert sh("systemctl is-system-running") == "running"


def test_a_node_that_went_down_comes_back_with_its_relay():
    with _greeting_socket() as path, SandboxDriver().node(NodeSpec(relays=(Relay(_RELAY_PORT, path),)), print) as node:
        node.run(["sh", "-c", "test -f /etc/hookcheck-node && systemctl reboot --force --force"], timeout=60)
        assert node._namespaces.has_ended(within=60)
        assert reboot(node) == Rebooted()
        assert node.run(["python3", "-c", _READ_RELAY], timeout=60).stdout == b"relayed\n"


def test_a_unit_that_hangs_is_named(node, sh):
    enable(sh, "ExecStart=/bin/sh -c '! test -e /srv/hang || sleep 600'\nExecStop=/bin/sleep 600")
    sh("systemctl start mine; touch /srv/hang")
    rebooted = reboot(node, timeout=2)
    assert "mine.service" in rebooted.warnings[0]
    assert "the boot was not over after 2 s" in rebooted.failure


def test_a_mount_that_stops_the_boot_is_named(node, sh):
    sh("echo 'none /mnt tmpfs nonsense 0 0' >> /etc/fstab")
    failure = reboot(node).failure
    assert "emergency mode" in failure
    assert "mnt.mount" in failure


def test_isolation_is_proved_on_each_boot(node, monkeypatch):
    monkeypatch.setattr(lifecycle, "prove_isolation", lambda node, ids, _: prove_isolation(node, ids, Path("/")))
    assert "not isolated" in node.reboot(timeout=60, restore=pytest.fail).failure
    assert not node.running


def test_a_kept_node_is_entered_in_its_latest_boot():
    program = (
        "from hookcheck.drivers.sandbox import SandboxDriver; from hookcheck.model.node import NodeSpec\n"
        "with SandboxDriver().node(NodeSpec('again'), id) as node:\n"
        "    node.reboot(timeout=60, restore=int); print(node.keep())"
    )
    command = subprocess.check_output([sys.executable, "-c", program], text=True, timeout=600).split()
    try:
        assert subprocess.check_output([*command, "hostname"], timeout=60) == b"again\n"
    finally:
        from hookcheck.drivers.sandbox.leftovers import _dismiss

        _dismiss(Path(command[-1]).parent)
