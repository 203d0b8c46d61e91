"""A real sshd in a sandbox node plays the test machine."""

import os
import shlex
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

from hookcheck.drivers.sandbox import SandboxDriver
from hookcheck.model.node import NodeSpec

RELAY = "exec 3<>/dev/tcp/127.0.0.1/22; cat <&0 >&3 & cat <&3; kill $!"
START = """
test -f /etc/hookcheck-node
rm /dev/hookcheck-disk  # A real machine has no decoy.
useradd -m -p '*' tester && useradd -m -p '*' guest
echo 'tester ALL=(ALL) NOPASSWD: ALL' > /etc/sudoers.d/tester
cat > /etc/ssh/test_keys && chmod 644 /etc/ssh/test_keys
echo 'AuthorizedKeysFile /etc/ssh/test_keys' > /etc/ssh/sshd_config.d/test.conf
ssh-keygen -A >/dev/null && systemctl restart ssh
cat /etc/ssh/ssh_host_ed25519_key.pub
"""


@dataclass
class Machine:
    node: object
    path: str  # A PATH whose ssh reaches this node, whatever host it is given.
    entrance: Path  # A script that connects to its sshd.

    def open_entrance(self):
        # Only its network: a process in the node that is not init's child would hold up a shutdown.
        options = [each for each in self.node._namespaces.nsenter_options() if each.startswith(("--user", "--net"))]
        self.entrance.write_text(shlex.join(["exec", "nsenter", *options, "--", "bash", "--norc", "-c", RELAY]))

    def boot(self):
        self.entrance.write_text("exit 1")  # Its descriptors are about to be closed.
        assert not self.node.reboot(timeout=60, restore=lambda: self.sh("rm /dev/hookcheck-disk")).failure
        self.open_entrance()

    def sh(self, script, **options):
        done = self.node.run(["sh", "-ec", script], timeout=60, **options)
        assert done.code == 0, done.stderr.decode()
        return done.stdout.decode().strip()


@pytest.fixture(scope="module")
def sshd(tmp_path_factory):
    home = tmp_path_factory.mktemp("ssh")
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", home / "key"], check=True)
    spec = NodeSpec(hostname="test-machine", ansible="2.12", packages=("openssh-server", "sudo"))
    with SandboxDriver().node(spec, print) as node:
        machine = Machine(node, f"{home}{os.pathsep}{os.environ['PATH']}", home / "entrance")
        host_key = machine.sh(START, stdin=(home / "key.pub").read_bytes())
        (home / "known_hosts").write_text(f"lab {host_key}\n")
        machine.open_entrance()
        (home / "config").write_text(
            f"ProxyCommand sh {machine.entrance}\nUser tester\n"
            f"IdentityFile {home}/key\nIdentitiesOnly yes\nIdentityAgent none\n"
            f"UserKnownHostsFile {home}/known_hosts\nGlobalKnownHostsFile /dev/null\n"
        )
        # ssh finds the user's configuration through the account database, not through HOME.
        (home / "ssh").write_text(f'#!/bin/sh\nexec {shutil.which("ssh")} -F {home}/config "$@"\n')
        (home / "ssh").chmod(0o755)
        reached = subprocess.run([home / "ssh", "-oBatchMode=yes", "lab", "uname -n"], capture_output=True, timeout=60)
        assert reached.stdout == b"test-machine\n", reached.stderr
        yield machine


@pytest.fixture
def machine(sshd, monkeypatch):
    monkeypatch.setenv("PATH", sshd.path)
    return sshd
