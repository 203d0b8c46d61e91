"""What a failed script is told about its node. The scripts share one small node."""

import tomllib
from pathlib import Path

import pytest

from hookcheck.drivers.sandbox.driver import SandboxDriver
from hookcheck.harness.script import NodeScript
from hookcheck.harness.trace import Purpose, Round
from hookcheck.harness.workspace import write
from hookcheck.model.bundle import Hook, ShellScript, Step
from hookcheck.model.node import NodeSpec
from hookcheck.model.settings import Case, Config
from hookcheck.model.source import PinnedText, Span
from hookcheck.project import Project
from hookcheck.run.causes.inquiry import inquire
from hookcheck.run.checks.wording import Wording
from hookcheck.syntax.files import Files

pytestmark = pytest.mark.node

ROOT = Path("/project")
UNIT = "[Service]\\nType=oneshot\\nExecStart=/bin/sh -c 'echo no licence key; exit 1'\\n"


@pytest.fixture(scope="module")
def run():
    with pytest.MonkeyPatch.context() as patch:
        for name, amount in (("MEMORY", "300M"), ("PROCESSES", "100"), ("DISK", "40M")):
            patch.setenv(f"HOOKCHECK_NODE_{name}", amount)
        with SandboxDriver().node(NodeSpec(), print) as node:

            def run(source):
                span = Span(ROOT / "hook.sh")
                text = PinnedText(f"test -f /etc/hookcheck-node || exit\n{source}\n", span)
                write(node, "/run/hook.sh", text)
                step = Step("hook", Hook("hook.sh", "apply", span, ShellScript(text)))
                ran = NodeScript(["/bin/sh"], "/run/hook.sh", text).run(node, step, 60)
                assert ran.failure, ran.stdout
                ran = inquire(ran, node, Case(span.path), Project(ROOT, Config(ROOT), Files([])), throwaway=True)
                node.run(["rm", "-f", "/opt/large"], timeout=30)
                return ran

            yield run


@pytest.mark.parametrize(
    ("source", "cause", "setting"),
    [
        ("python3 -c 'import socket; socket.getaddrinfo(\"a.invalid\", 80)'", "needs the network", {"network": True}),
        ("sgdisk --version", "has no `sgdisk`", {"prepare": {"packages": ["gdisk"]}}),
        ("vendorctl status", "If real nodes have that", {"prepare": {"commands": {"vendorctl": "exit 0"}}}),
        ("systemctl restart vendor-agent", "no service vendor-agent", {"prepare": {"units": ["vendor-agent"]}}),
        ("mknod /opt/device c 1 3", "user namespace", {"prepare": {"commands": {"mknod": "exit 0"}}}),
        (
            "modprobe acme",
            "`acme` is not one",
            {"prepare": {"files": {"/etc/modprobe.d/acme-stand-in.conf": "install acme /bin/true"}}},
        ),
        ("wipefs /dev/vdzz", "no block devices", {"prepare": {"commands": {"wipefs": "exit 0"}}}),
    ],
)
def test_what_the_node_lacks_comes_with_a_case_to_paste(run, source, cause, setting):
    told, _, lines = run(source).cause.partition("\n")
    assert cause in told
    assert tomllib.loads(lines) == {"case": [{"path": "hook.sh", **setting}]}


@pytest.mark.parametrize(
    ("source", "setting"),
    [
        ("python3 -c 'b\"x\" * 400_000_000'", "HOOKCHECK_NODE_MEMORY=600M"),
        (
            "python3 -c 'import threading as t\nfor _ in range(150): t.Thread(None, t.Event().wait, daemon=1).start()'",
            "HOOKCHECK_NODE_PROCESSES=200",
        ),
        ("head -c 50M /dev/zero >/opt/large", "HOOKCHECK_NODE_DISK=80M"),
    ],
)
def test_a_bound_is_named_once(run, source, setting):
    assert setting in run(source).cause
    assert not run("false").cause


@pytest.mark.parametrize(
    "source",
    [
        "sh -c 'kill -9 $$'",
        "echo \"couldn't resolve module/action 'a.b.c'\" >&2; exit 4",
        "/opt/agent/bin/start",
        "/usr/local/bin/systemctl status",
        "vendorctl status; echo 'the port is wrong'; exit 1",
        "ip route add 198.51.100.0/24 via 192.0.2.1",
        "setpriv --reuid=65534 chown root /etc/hostname",
        "head -c 1 /dev/zero >/dev/full",
        "setpriv --reuid=65534 swapoff -a",
        "echo 'Failed to update apt cache: E:Malformed entry 1 in list file' >&2; exit 1",
    ],
)
def test_the_node_is_not_blamed_for_the_hooks_own_fault(run, source):
    assert not run(source).cause


def test_what_the_stand_in_kernel_lacks(run):
    misspelt = run("sysctl vm.swapiness=1")
    assert "/proc/sys/vm/swapiness is not one" in misspelt.cause
    assert misspelt.is_slip
    assert "no stand-in for /sys/class/net/lo/mtu." in run("echo 1500 > /sys/class/net/lo/mtu").cause


@pytest.mark.parametrize(
    ("source", "meant"), [("sytemctl status", "`systemctl`"), ("systemctl start rsyslogd", "the service `rsyslog`")]
)
def test_a_misspelt_name(run, source, meant):
    ran = run(source)
    assert (ran.cause, ran.is_slip) == (f"Did you mean {meant}?", True)


def test_a_units_journal_is_shown_in_place_of_the_advice_to_read_it(run):
    ran = run(f'printf "{UNIT}" >/etc/systemd/system/agent.service; systemctl daemon-reload; systemctl start agent')
    told = Wording(ROOT).failure(Round(Purpose.APPLY, steps=(ran,)))
    assert "no licence key" in told
    assert "journalctl" not in told
