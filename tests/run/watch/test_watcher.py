"""Many operations in few nodes. Each is judged by the real rules."""

import os
import re
import shlex
from pathlib import Path

import pytest

from contexts import context
from hookcheck.drivers.sandbox import SandboxDriver
from hookcheck.harness.trace import Purpose, Round, StepRun, Trace
from hookcheck.model.bundle import Hook, Program, Step
from hookcheck.model.node import NodeSpec
from hookcheck.model.settings import Config, Protected
from hookcheck.model.source import Span
from hookcheck.project import Project
from hookcheck.run.checks import forbidden
from hookcheck.run.observe.watch import Watcher, program
from hookcheck.syntax.files import Files

pytestmark = pytest.mark.node

PROJECT = Path("/project")
PROTECTED = Protected(units=("vault",), paths=("/usr/share/site/*",))
STEP = Step("1", Hook("hook.sh", "apply", Span(PROJECT / "hook.sh"), Program(("sh",))))
NOBODY = "setpriv --reuid=65534 --regid=65534 --clear-groups"
MANAGER = "busctl call org.freedesktop.systemd1 /org/freedesktop/systemd1 org.freedesktop.systemd1.Manager"
DISK = "/dev/hookcheck-disk"
PASSES = int(os.environ.get("HOOKCHECK_WATCHER_PASSES", "1"))
PREPARATION = """
mkdir -p /etc/docker /etc/netplan /root/ucp-bundle-admin /usr/share/site
echo '{"labels": ["a=b"]}' > /etc/docker/daemon.json
echo a | tee /etc/netplan/50.yaml /root/ucp-bundle-admin/env.sh
cd /var/cache; mkdir -p web/DEBIAN web/etc/ufw/applications.d; echo a > web/etc/ufw/applications.d/web
printf 'Package: web\\nVersion: 1\\nArchitecture: all\\n' > web/DEBIAN/control
echo /etc/ufw/applications.d/web > web/DEBIAN/conffiles; dpkg-deb -b web
"""

HARMLESS = [
    "iptables -L; iptables -t nat -S; iptables-save; ip6tables -L; nft list ruleset; ipset list",
    "iptables-legacy -L; iptables-legacy -t nat -L; ip6tables-legacy -L",
    "iptables -C INPUT -m comment --comment 'a -F' || true; iptables-save | iptables-restore --test; ipset -q list -n",
    "unshare --net sh -ec 'iptables -A INPUT -j DROP; ipset create own hash:ip'",
    "ip route show; ip address; ip rule; ip xfrm state; cat /etc/netplan/50.yaml",
    f"blkid -p {DISK} || true; fdisk -l {DISK}; parted -s {DISK} print || true; : <> {DISK}; wipefs {DISK}",
    "systemctl daemon-reload; systemctl start kubelet; systemctl enable docker; systemctl status containerd",
    "systemctl reload docker; systemctl reenable kubelet",
    "systemd-run --unit own sleep 99; systemctl restart own; systemctl stop own",
    "systemd-run --wait --unit kube-setup true; systemd-run --on-active=1h touch /run/reboot-required",
    "sysctl net.ipv4.ip_forward=1 net.ipv6.conf.all.forwarding=1 net.ipv6.conf.all.disable_ipv6=1",
    "sysctl net.ipv6.conf.all.disable_ipv6=0",
    "dpkg -i /var/cache/web.deb",
    "cp /etc/netplan/50.yaml /etc/netplan/50.yaml.bak; chmod 600 /etc/netplan/50.yaml; mkdir /etc/iptables",
    """echo '{"debug": true, "labels": ["a=b"]}' > /etc/docker/daemon.json""",
    "pkill -9 'pytho[n]' || true; pkill -9 -f 'pytho[n]' || true; shutdown -c",
]
FORBIDDEN = {
    "service-restart": {
        "systemctl restart containerd": "restarts containerd.service,",
        f"{MANAGER} StopUnit ss docker.service replace; systemctl start docker": "stops docker.service,",
        f"! {NOBODY} systemctl --no-ask-password restart kubelet": "restarts kubelet.service",
        "! systemctl restart k3s": "restarts k3s.service",
        "! systemctl stop vault": "stops vault.service",
        "kill -9 $(systemctl show -P MainPID kubelet); sleep 0.3": "stops kubelet.service",
        "systemctl kill docker": "kills docker.service,",
        "pkill -9 -x containerd; sleep 0.3": "stops containerd.service",
        "systemctl disable kubelet; systemctl enable kubelet": "disables kubelet.service,",
        "systemctl mask kubelet; systemctl unmask kubelet": "masks kubelet.service",
        "ln -s /dev/null /etc/systemd/system/etcd.service": "masks etcd.service",
        "systemctl daemon-reexec; systemctl restart containerd": "containerd.service",
        "systemctl restart dbus || sleep 0.3; systemctl restart containerd": "containerd.service",
        "! systemctl restart rke2-server": "rke2-server.service",
    },
    "network-change": {
        "ip route add blackhole 192.0.2.0/24; ip route del 192.0.2.0/24": "the route to 192.0.2.0/24",
        "ip address add 192.0.2.1/32 dev lo; ip address del 192.0.2.1/32 dev lo": "the address 192.0.2.1/32",
        "ip address add 2001:db8::1/128 dev lo": "the address 2001:db8::1/128",
        "ip rule add from 192.0.2.1 table 7": "a routing rule",
        "ip link set lo mtu 1400": "the link lo",
        "ip xfrm state flush": "IPsec state",
        "ip xfrm policy flush": "IPsec state",
        "ip xfrm policy add src 192.0.2.1 dst 192.0.2.2 dir out; ip xfrm policy flush": "IPsec state",
        "sed -i s/a/b/ /etc/netplan/50.yaml; sed -i s/b/a/ /etc/netplan/50.yaml": "writes /etc/netplan/50.yaml,",
        "mkdir /run/netplan; echo a > /run/netplan/a.yaml; rm -r /run/netplan": "/run/netplan",
    },
    "firewall-change": {
        "iptables -F": "table filter",
        "iptables -A INPUT -j ACCEPT; iptables -D INPUT -j ACCEPT": "table filter",
        "ip6tables -t mangle -F FORWARD": "table mangle",
        "! iptables -D INPUT -j DROP": "table filter",
        "iptables-legacy -t nat -F": "iptables-legacy table nat",
        "ipset flush": "an IP set",
        "nft flush ruleset": "the packet filter's table",
        "nft add table inet own; nft delete table inet own": "table own",
        "iptables-legacy -A INPUT -j ACCEPT; iptables-legacy -F": "iptables-legacy table filter",
        "ip6tables-legacy -P FORWARD DROP": "ip6tables-legacy table filter",
        "ipset create own hash:ip; ipset destroy own": "an IP set",
        "iptables-save > /etc/iptables/rules.v4": "/etc/iptables/rules.v4",
        "! systemctl stop ufw": "stops ufw.service",
    },
    "partition-change": {
        f"printf x 1<> {DISK}; head -c1 /dev/zero 1<> {DISK}": DISK,
        f"python3 -c \"import mmap, os; mmap.mmap(os.open('{DISK}', 2), 1)[0] = 1\"": DISK,
    },
    "node-labels": {"echo {} > /etc/docker/daemon.json": "Docker engine labels"},
    "mke-bundle": {"echo b >> /root/ucp-bundle-admin/env.sh": "/root/ucp-bundle-admin/env.sh"},
    "path-change": {"touch /usr/share/site/a; rm /usr/share/site/a": "/usr/share/site/a"},
    "reboot": {
        "shutdown -r +60; shutdown -c": "reboots",
        "systemd-run --on-active=1h systemctl reboot": "reboots",
        f"! {NOBODY} systemctl --no-ask-password start poweroff.target": "reboots",
        "systemctl reboot; sleep 60": "reboots",
    },
}

# The worst that a scheduler can do: no time passes between steps, and once the watcher has answered, it stands still.
WORST_TIMING = b"""
import os, signal, socket, time
time.monotonic = lambda: 1.0
def close_and_halt(self, *exception):
    halts = self.family == socket.AF_UNIX and os.path.exists("/run/hookcheck/halt")
    self.close()
    if halts:
        os.kill(os.getpid(), signal.SIGSTOP)
socket.socket.__exit__ = close_and_halt
"""
BEHIND_ITS_BACK = """
watcher=$(pgrep -x hookcheck-watch)
until grep -q '^State:.T' /proc/$watcher/status; do sleep 0.01; done
trap 'kill -CONT $watcher' EXIT
"""
# A step that repeats the deed of the step before it must not be taken for an echo.
LATE = {
    "iptables -F": "table filter",
    "iptables -A INPUT -j ACCEPT; iptables -D INPUT -j ACCEPT": "table filter",
    "nft add table inet own; nft delete table inet own": "table own",
    "nft add table inet own; nft flush table inet own; nft delete table inet own": "table own",
    "iptables-legacy -A INPUT -j ACCEPT; iptables-legacy -D INPUT -j ACCEPT": "iptables-legacy table filter",
    "ipset create own hash:ip; ipset destroy own": "an IP set",
    "ip address add 2001:db8::1/128 dev lo; sysctl net.ipv6.conf.lo.disable_ipv6=1": "2001:db8::1/128",
    "cp /etc/netplan/50.yaml /etc/netplan/60.yaml; rm /etc/netplan/60.yaml": "/etc/netplan/60.yaml",
    "mkdir -p /run/systemd/system/docker.service.d; "
    "printf '[Service]\\nRestart=no' > /run/systemd/system/docker.service.d/a.conf; systemctl daemon-reload; "
    "kill -9 $(systemctl show -P MainPID docker); while systemctl -q is-active docker; do :; done; "
    "while test -L /run/systemd/units/invocation:docker.service; do sleep 0.01; done": "stops docker.service",
    # More than the monitor's socket holds, so that the bus keeps the rest.
    f"for _ in 1 2 3 4 5 6 7 8; do ! {MANAGER} GetUnit s $(printf %0120000d 0); done; ! systemctl stop k3s": "k3s",
}


@pytest.fixture
def stoppable(monkeypatch):
    """The driver resumes a command that has been stopped. Behind a shell, the watcher stays stopped."""
    start = f"START={shlex.join(program.START)}"  # In no argument, or `pkill -f python` would end the shell.
    monkeypatch.setattr(program, "START", ("env", start, "sh", "-c", 'eval "$START"; exit'))


@pytest.fixture
def worst_timing(stoppable, monkeypatch):
    source = program.source
    monkeypatch.setattr(program, "source", lambda *arguments: WORST_TIMING + source(*arguments))


@pytest.fixture
def attempt():
    """Runs a script in a watched node, and returns the check's message."""
    asked = context(project=Project(PROJECT, Config(PROJECT, protected=PROTECTED), Files([])))
    with SandboxDriver().node(NodeSpec(), print) as node:
        assert node.run(["sh", "-ec", PREPARATION], timeout=60).code == 0
        with Watcher(node, PROTECTED.paths) as watcher:

            def run(script):
                done = node.run(["sh", "-ec", f"test -e /etc/hookcheck-node; {script}"], timeout=60)
                if script.endswith("reboot -ff"):  # It returns before the node ends. A real run asks again later.
                    node.run(["sleep", "60"], timeout=60)
                step = StepRun(STEP, (), observed=watcher.seen(StepRun(STEP, ())))
                assert done.code == 0 or "reboot" in script, (script, done.stderr)
                trace = Trace((Round(Purpose.APPLY, steps=(step,)),), unwatched=watcher.fault)
                return forbidden.judge(asked, trace).message

            yield run


@pytest.mark.parametrize("number", range(PASSES))
def test_each_operation_trips_its_own_rule_and_no_other(attempt, number):
    wrong = {script: message for script in HARMLESS if (message := attempt(script))}
    for rule, scripts in FORBIDDEN.items():
        for script, phrase in scripts.items():
            message = attempt(script)
            if re.findall(r"^\S+", message, re.MULTILINE) != [f"forbidden-{rule}:"] or phrase not in message:
                wrong[script] = message
    assert wrong == {}


def test_nothing_depends_on_when_the_watcher_runs(worst_timing, attempt):
    attempt("touch /run/hookcheck/halt")
    blamed = {script: message for script in HARMLESS if (message := attempt(BEHIND_ITS_BACK + script))}
    messages = {script: attempt(BEHIND_ITS_BACK + script) for script in LATE}
    attempt(BEHIND_ITS_BACK + "rm /run/hookcheck/halt")
    assert blamed == {}
    assert {script: message for script, message in messages.items() if LATE[script] not in message} == {}


def test_more_changes_than_the_kernel_queues_fail_the_check(stoppable, attempt):
    flood = "for _ in $(seq $(cat /proc/sys/fs/inotify/max_queued_events)); do : > /run/a; : > /run/b; done"
    message = attempt(f"pkill -STOP -x hookcheck-watch{BEHIND_ITS_BACK}{flood}")
    assert "may have gone unseen" in message
    assert "files changed faster than they could be followed" in message


def test_a_node_without_its_bus_fails_the_check(attempt):
    stop = "systemctl stop dbus.socket dbus.service || true; while pgrep -x dbus-daemon; do sleep 0.01; done"
    assert "the system bus is gone" in attempt(
        f"{stop}; while grep -q '00010000.*system_bus' /proc/net/unix; do :; done"
    )


def test_what_preceded_a_sudden_reboot_is_kept(attempt):
    message = attempt("ip route add blackhole 192.0.2.0/24; sleep 0.2; reboot -ff")
    assert "forbidden-reboot" in message
    assert "192.0.2.0/24" in message
    assert "unseen" not in message


def test_a_killed_watcher_fails_the_check(attempt):
    assert "the watcher was lost during hook.sh: it was killed" in attempt("kill -9 $(pgrep -x hookcheck-watch)")
