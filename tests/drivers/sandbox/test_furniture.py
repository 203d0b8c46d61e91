import pytest

from hookcheck.drivers.sandbox import SandboxDriver
from hookcheck.model.node import NodeSpec
from hookcheck.model.stand_in import USE_LOG, StandIn

pytestmark = pytest.mark.node

INITRD = "update-initramfs -u >/dev/null; sha256sum < /boot/initrd.img-$(uname -r)"
SYNCHRONISED = "systemctl restart chrony; chronyc tracking | grep -q 'Leap status.*Normal'"
LOAD = "> /etc/audit/rules.d/z.rules; augenrules --load"


@pytest.fixture(scope="module")
def node():
    with SandboxDriver().node(NodeSpec(packages=("auditd", "chrony", "irqbalance", "smartmontools")), print) as node:
        yield node


def test_the_runtimes_files_are_valid_and_its_packages_can_be_held(sh):
    sh("containerd config default | python3 -c 'import sys, tomllib; tomllib.load(sys.stdin.buffer)'")
    sh("touch /etc/containerd/config.toml /etc/docker/daemon.json /var/lib/kubelet/config.yaml")
    sh("systemctl restart containerd docker; kubelet --config=/var/lib/kubelet/config.yaml --validate")
    names = ["containerd", "containerd.io", "docker-ce", "kubeadm", "kubectl", "kubelet"]
    assert sh(f"apt-mark hold {' '.join(names)} >/dev/null; apt-mark showhold").split() == names


def test_ubuntus_accounts_and_daemons_are_there(sh):
    sh("id syslog; sudo -u ubuntu sudo -n true; sshd -t; grep -q minlen /etc/security/pwquality.conf")
    assert set(sh("systemctl is-active ssh rsyslog apparmor udev").split()) == {"active"}
    unwanted = "unattended-upgrades apport snapd snapd.socket motd-news.timer"
    assert set(sh(f"systemctl is-active {unwanted}").split()) == {"active"}
    assert set(sh(f"systemctl -q disable --now {unwanted}; systemctl is-active {unwanted} || :").split()) == {
        "inactive"
    }


def test_the_initrd_follows_its_inputs(sh):
    at_first = sh("sha256sum < /boot/initrd.img-$(uname -r)")
    assert sh(f"echo blacklist floppy > /etc/modprobe.d/a.conf; {INITRD}") != at_first
    assert sh(f"rm /etc/modprobe.d/a.conf; {INITRD}") == at_first


@pytest.mark.parametrize(
    ("script", "sound", "broken"),
    [
        ("echo '{}' > /etc/docker/daemon.json; systemctl restart docker", "{ }", "{,}"),
        ("docker {}", "ps", "pull busybox"),
        ("{} version", "kubeadm", "kubectl"),
        ("udevadm {}", "trigger --action=add", "trigger --acton=add"),
        ("head -c 1M /dev/zero > /swap; {} /swap; swapon /swap; swapon -s | grep /swap; swapoff -a", "mkswap", "ls"),
        ("echo 'profile a { /a {}, }' | apparmor_parser -r; aa-status | grep -x ' *a'", "r", "rzq"),
        (f"echo '{{}} a.invalid' > /etc/chrony/chrony.conf; {SYNCHRONISED}", "server", "srver"),
        (f"echo '{{}}server a.invalid' > /etc/chrony/chrony.conf; {SYNCHRONISED}", "", "#"),
        ("systemctl {} chrony; chronyc -a 'burst 4/4'; chronyc makestep", "start", "stop"),
        (f"echo '-a always,exit -S {{}} -k a' {LOAD}; auditctl -l | grep key=a", "openat", "opn"),
        (f"echo '-w {{}} -p wa' {LOAD}", "/etc/absent", "/absent/file"),
        ("sed -i '/^num_logs/c num_logs = {}' /etc/audit/auditd.conf; systemctl restart auditd", "4", "four"),
        ("echo 'DEVICESCAN {}' > /etc/smartd.conf; systemctl restart smartmontools", "-a", "-Z"),
        ("irqbalance --oneshot {}", "--journal", "--jurnal"),
    ],
)
def test_a_stand_in_refuses_what_the_real_program_would(node, sh, script, sound, broken):
    assert node.run(["sh", "-ec", script.replace("{}", broken)], timeout=60).code
    sh("systemctl reset-failed; " + script.replace("{}", sound))


def test_daemons_start_at_boot_and_own_up(node, sh):
    sh("echo '-w /etc/passwd -p wa' > /etc/audit/rules.d/z.rules; auditctl -w /etc/group")
    assert not node.reboot(timeout=60, restore=lambda: None).failure
    assert set(sh("systemctl is-active auditd chrony irqbalance smartmontools").split()) == {"active"}
    assert sh("auditctl -l") == "-w /etc/passwd -p wa"
    declared = {each.mark for each in node.stand_ins if isinstance(each, StandIn)}
    assert {"auditd", "clock"} <= set(sh(f"cat {USE_LOG}").split()) <= declared
