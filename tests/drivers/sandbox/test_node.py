import json

import pytest

from hookcheck.drivers.sandbox import SandboxDriver
from hookcheck.model.errors import UsageError
from hookcheck.model.node import NodeSpec

pytestmark = pytest.mark.node


def test_a_node_has_what_every_node_promises(sh):
    assert sh("test -f /etc/hookcheck-node; systemctl is-system-running") == "running"
    assert sh("systemctl is-active containerd kubelet docker").split() == ["active"] * 3
    assert sh("stat -c '%F %s %b' /dev/hookcheck-disk") == f"regular file {2**30} 0"
    assert sh("useradd tester; sudo -u tester id -un; stat -c '%U %a' /usr/bin/sudo") == "tester\nroot 4755"


def test_update_grub_follows_its_settings_and_comes_back_to_the_image(node, sh):
    sh("echo 'GRUB_TIMEOUT=7 GRUB_CMDLINE_LINUX=marker' > /etc/default/grub.d/test.cfg; update-grub")
    sh("grep timeout=7 /boot/grub/grub.cfg; grep 'linux.*marker' /boot/grub/grub.cfg")
    restored = sh("rm /etc/default/grub.d/test.cfg; update-grub; cat /boot/grub/grub.cfg")
    assert restored == node.original("/boot/grub/grub.cfg").read_text().strip()


def test_sysctls_behave_as_on_a_real_node(node, sh):
    sh("echo vm.max_map_count=9 > /etc/sysctl.d/test.conf; systemctl restart systemd-sysctl")
    assert sh("cat /proc/sys/vm/max_map_count") == "9"
    assert sh("sysctl -qw net.ipv4.ip_forward=1; cat /proc/sys/net/ipv4/conf/lo/forwarding") == "1"
    assert node.run(["sh", "-c", "echo 1 > /proc/sys/vm/swapiness"], timeout=60).code != 0


def test_a_deadline_ends_detached_processes_too(node, sh):
    assert node.run(["sh", "-c", "setsid sleep 4321 & sleep 4321"], timeout=1).timed_out
    sh("timeout 30 sh -c \"while pgrep -fx 'sleep 4321'; do sleep 0.1; done\"")


def test_put_refuses_what_it_cannot_read(node, tmp_path):
    with pytest.raises(UsageError, match="absent"):
        node.put(tmp_path / "absent", "/srv/absent")


def test_touched_paths_include_what_a_directory_took_with_it(node, sh):
    before = set(node.touched_paths())
    sh("echo x >> /etc/fstab; rm -r /etc/skel /etc/cron.daily; mkdir /etc/skel; ln -s /etc /srv/out")
    touched = set(node.touched_paths()) - before
    assert {"/etc/fstab", "/etc/skel/.bashrc", "/etc/cron.daily", "/etc/cron.daily/dpkg", "/srv/out"} <= touched
    assert not [path for path in touched if path.startswith("/srv/out/")]


def test_original_stays_within_the_image(node, sh):
    sh("echo changed > /etc/hostname; touch /etc/new")
    assert node.original("/etc/hostname").read_text() == "node\n"
    assert node.original("/bin/bash") == node.original("/usr/bin/bash")
    assert node.original("/var/run").is_symlink()
    shadow = node.original("/etc/shadow").lstat()
    assert f"{shadow.st_uid}:{shadow.st_gid}" == sh("stat -c %u:%g /etc/shadow")
    for absent in ("/etc/new", "/var/run/../proc/self", "/../../../../../../proc/self", "/var/log/journal"):
        assert not node.original(absent).exists()


def test_the_image_keeps_nothing_of_the_machine_that_built_it(sh):
    assert sh("cat /etc/apt/sources.list") == "deb http://deb.debian.org/debian bookworm main"
    assert sh("find /etc/apt/auth.conf* /etc/apt/sources.list.d -type f -size +0") == ""
    assert sh("apt-config dump | grep -ci '::proxy' || true") == "0"


def test_real_ansible_with_collections_sees_ubuntu():
    play = {"hosts": "localhost", "tasks": [{"ini_file": {"path": "/srv/facts", "section": "os", "option": "is"}}]}
    play["tasks"][0]["ini_file"]["value"] = "{{ ansible_distribution }} {{ ansible_version.full }} {{ ansible_fqdn }}"
    with SandboxDriver().node(NodeSpec("worker-1", ansible="2.12", release="ubuntu/jammy"), print) as node:
        script = "cat > play.yml && ansible-playbook play.yml && cat /srv/facts"
        result = node.run(["sh", "-c", script], stdin=json.dumps([play]).encode(), timeout=120)
        assert b"is = Ubuntu 2.12.10 worker-1" in result.stdout
        assert any("Ubuntu 22.04" in phrase for phrase in node.stand_ins)
