import json

import pytest

from hookcheck.drivers.images.kernel.programs import rules
from hookcheck.drivers.sandbox.keeper import settings

pytestmark = pytest.mark.node

THP = "/sys/kernel/mm/transparent_hugepage"
SETTLE = "/usr/libexec/hookcheck/kernel/settle"
MODULES = [
    ("lsmod | grep -c -e ^overlay -e ^nf_conntrack -e ^ip_vs -e ^br_netfilter", 0, "2"),
    ("modprobe -n ip_vs_rr && grep ip_vs /proc/modules", 1, ""),
    ("modprobe -a ip-vs-rr br_netfilter && grep '^ip_vs ' /proc/modules", 0, " 1 ip_vs_rr, Live"),
    ("python3 -c \"print(open('/proc/modules').read())\"", 0, "br_netfilter "),
    ("modprobe --first-time br_netfilter", 1, "Module already in kernel"),
    ("modprobe -r ip_vs", 1, "Module ip_vs is in use"),
    ("rmmod ip_vs", 1, "in use by: ip_vs_rr"),
    ("modprobe -r ip_vs_rr && test ! -e /sys/module/ip_vs -a -e /sys/module/nf_conntrack", 0, ""),
    ("rmmod ip_vs_rr", 1, "not currently loaded"),
    ("modprobe nf_conntrack_ipv4", 1, "FATAL: Module nf_conntrack_ipv4 not found in directory /lib/modules/"),
    ("modprobe -q nothing 2>&1 | wc -c", 0, "0"),
    ("modprobe ipt_REJECT && modprobe fs-xfs && modprobe zfs && modprobe ipv6 && ls -d /sys/module/xfs", 0, "xfs"),
    ("modprobe nbd max_part=many", 1, "could not insert 'nbd': Invalid argument"),
    ("modprobe nbd max_part=8 && cat /sys/module/nbd/parameters/max_part", 0, "8"),
    ("insmod $(modinfo -n ip_vs_sh)", 1, "Unknown symbol in module"),
    ("insmod $(modinfo -n dummy) && rmmod dummy && modinfo -F depends br_netfilter", 0, "bridge"),
    ("echo 'install usb-storage /bin/false' > /etc/modprobe.d/a.conf; modprobe usb_storage", 1, "'/bin/false'"),
    ("echo 'install udf /bin/true' > /etc/modprobe.d/b.conf; modprobe udf && test ! -e /sys/module/udf", 0, ""),
    ("echo sctp >> /etc/modules; systemctl restart systemd-modules-load && lsmod", 0, "sctp"),
    ("echo usb-storage >> /etc/modules; systemctl restart systemd-modules-load", 1, "failed"),
    ("setpriv --reuid=1 modprobe dummy", 1, "Operation not permitted"),
    ("sysctl -q net.bridge.bridge-nf-call-iptables=0; modprobe -rv br_netfilter | tr '\\n' .", 0, "br_netfilter."),
    ("test -d /sys/module/bridge && sysctl net.bridge.bridge-nf-call-iptables", 0, "= 1"),
    ("modprobe -v dummy 2>&1 | grep -v ^insmod", 1, ""),
    ("""test "$(awk 'BEGIN { print ENVIRON["PATH"] }')" = "$PATH" """, 0, ""),
    ("dpkg -L kmod | grep -A1 bin/lsmod | grep -c diverted", 0, "2"),
    ("grep BRIDGE_NETFILTER /boot/config-$(uname -r)", 0, "=m"),
]
SETTINGS = [
    ("sysctl -w vm.swappiness=low", 1, 'setting key "vm.swappiness": Invalid argument'),
    ("sysctl -qw vm.swappiness=201", 1, "Invalid argument"),
    ("sysctl -w net.core.somaxconn=low", 1, 'setting key "net.core.somaxconn": Invalid argument'),
    ("sysctl -n vm.swappiness", 0, "60"),
    ("printf 'vm.swappiness=10\\nvm.swappiness=x\\n' > /tmp/a; sysctl -qp /tmp/a; sysctl vm.swappiness", 0, "= 10"),
    ("sysctl -q kernel.printk=3 && cat /proc/sys/kernel/printk", 0, "3\t4\t1\t7"),
    ("sysctl kernel.ostype=BSD; sysctl -n kernel.ostype", 0, "Linux"),
    ("sysctl fs.may_detach_mounts=1", 1, "No such file"),
    ("sysctl net.ipv4.vs.conntrack=1 net.ipv6.neigh.default.gc_thresh1=9 kernel.yama.ptrace_scope=2", 0, "= 9"),
    ("sysctl -q vm.nr_hugepages=4 && cat /sys/kernel/mm/hugepages/hugepages-2048kB/free_hugepages", 0, "4"),
    ("grep HugePages_Total /proc/meminfo | tr -s ' '", 0, "HugePages_Total: 4\n"),
    ("! cat /sys/devices/system/node/node*/hugepages/hugepages-2048kB/nr_hugepages 2>&- | grep -vx 4", 0, ""),
    ("sysctl net.ipv4.route.flush=1 net.ipv6.route.flush=1 net.ipv4.tcp_congestion_control=htcp", 0, "htcp"),
    ("echo -vm.swappiness=x > /etc/sysctl.d/a.conf; systemctl restart systemd-sysctl", 0, ""),
    ("echo vm.swappiness=x > /etc/sysctl.d/a.conf; sysctl --system", 1, "Invalid argument"),
    ("systemctl restart systemd-sysctl", 1, "failed"),
    (f"cd {THP}; set -e; for v in $(yes never always|head -99); do echo $v>enabled; grep -F [$v] enabled; done", 0, ""),
    (f"echo off > {THP}/enabled; cat {THP}/enabled", 0, "[always] madvise never"),
    (f"! echo never > {THP}/enable", 0, "cannot create"),
    ("echo performance | tee /sys/devices/system/cpu/cpu*/cpufreq/scaling_governor && lscpu", 0, "CPU(s)"),
    ("echo fast > /sys/devices/system/cpu/cpu0/cpufreq/scaling_governor; echo x > /proc/sys/vm/swappiness", 0, ""),
]
AT_BOOT = f"""
test -f /etc/hookcheck-node
printf '%s\\n' nbd sctp no_such_module > /etc/modules-load.d/a.conf
printf '%s\\n' 'options nbd max_part=4' 'blacklist sctp' 'blacklist veth' > /etc/modprobe.d/a.conf
printf 'w %s - - - - %s\\n' {THP}/defrag never {THP}/khugepaged/max_ptes_none 0 > /etc/tmpfiles.d/a.conf
echo 'GRUB_CMDLINE_LINUX="transparent_hugepage=never nbd.nbds_max=2"' > /etc/default/grub.d/a.cfg; update-grub
echo vm.swappiness=1 >> /etc/sysctl.conf; echo vm.swappiness=2 > /etc/sysctl.d/zz.conf
modprobe dummy; echo 1 > /sys/kernel/mm/ksm/run; echo none > /sys/block/sda/queue/scheduler
"""
# Prints what the real keys of a new network namespace make of each value.
ASK_THE_KERNEL = """
import json, os, sys
answers = []
for key, value in json.load(sys.stdin):
    path = key.replace("/proc", "/mnt", 1)
    if os.access(path, os.W_OK):
        old = open(path).read().strip()
        try:
            os.write(os.open(path, os.O_WRONLY), f"{value}\\n".encode())
            answers.append([key, value, old, open(path).read().strip()])
        except OSError:
            answers.append([key, value, old, None])
print(json.dumps(answers))
"""


def surprises(node, steps):
    found = []
    for command, code, words in steps:
        done = node.run(["sh", "-c", f"exec 2>&1; {command}"], timeout=60)
        if done.code != code or words not in done.stdout.decode():
            found.append((command, done.code, done.stdout.decode()[-600:]))
    return found


def test_modules_are_loaded_listed_and_unloaded(node):
    assert surprises(node, MODULES) == []


def test_settings_take_only_what_a_kernel_takes(node, sh):
    assert surprises(node, SETTINGS) == []
    assert sorted(json.loads(line)["value"] for line in sh(SETTLE).splitlines()) == ["fast", "off", "x"]
    assert sh(f"{SETTLE}; cat /proc/sys/vm/swappiness") == "10"


def test_a_boot_starts_afresh_and_follows_the_files(node, sh):
    sh(AT_BOOT)
    assert not node.reboot(timeout=60, restore=lambda: None).failure
    assert sh("systemctl is-system-running; lsmod | grep -Eo '^(nbd|sctp|veth|dummy)'") == "running\nnbd"
    assert sh("cd /sys/module/nbd/parameters; cat max_part nbds_max /sys/kernel/mm/ksm/run").split() == ["4", "2", "0"]
    assert sh(f"cat {THP}/khugepaged/max_ptes_none /proc/sys/vm/swappiness") == "0\n2"
    chosen = sh(rf"grep -ho '\[.*\]' {THP}/enabled {THP}/defrag /sys/block/sda/queue/scheduler")
    assert chosen.split() == ["[never]", "[never]", "[mq-deadline]"]


def test_the_real_kernel_agrees_with_the_rules(sh):
    stock = settings.stock() | {"/proc/sys/net/ipv4/icmp_ratemask": settings.Setting("int", "")}
    keys = [
        "core/somaxconn",
        "ipv4/icmp_ratemask",
        "netfilter/nf_conntrack_acct",
        "netfilter/nf_conntrack_tcp_max_retrans",
    ]
    values = ["1", "low", "", "-1", "0x10", "010", "08", "+1", "1.5", "1k", "300", "1 # one", '"1"', str(2**31), " 7 8"]
    asked = json.dumps([(f"/proc/sys/net/{key}", value) for key in keys for value in values])
    script = "unshare --net --mount sh -ec 'mount -t proc proc /mnt; python3 -c \"$ASK\"'"
    answers = json.loads(sh(script, env={"ASK": ASK_THE_KERNEL}, stdin=asked.encode()))

    def modelled(key, value, old):
        try:
            return rules.accepted(stock[key].rule, value, old, is_sysctl=True)
        except OSError:
            return None

    assert len(answers) >= 2 * len(values)
    assert [each for each in answers if modelled(*each[:3]) != each[3]] == []
