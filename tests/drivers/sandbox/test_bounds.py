import re

import pytest

from hookcheck.drivers.sandbox import SandboxDriver
from hookcheck.drivers.sandbox.bounds import Bounds
from hookcheck.drivers.sandbox.host import inspect_host
from hookcheck.model.errors import UsageError
from hookcheck.model.node import NodeSpec

SMALL = {"HOOKCHECK_NODE_MEMORY": "400M", "HOOKCHECK_NODE_PROCESSES": "100", "HOOKCHECK_NODE_DISK": "32M"}
SPAWN = "import subprocess; [subprocess.Popen(['sleep', '9']) for _ in range(150)]"
# Each hook's command, and the cause that its failure names.
HANGING = {"a_hangs": ("sleep infinity", "a_hangs did not finish")}
DESTRUCTIVE = {
    "b_fills": ("test $(df -m --output=size / | tail -1) = 32 && cat /dev/zero > /srv/fill", "No space left on device"),
    "c_prints": ("yes", "Killed"),
    "d_kills_init": ("kill -s RTMIN+13 1; sleep infinity", "the node went down"),
}


def test_an_amount_that_is_none_is_refused():
    assert Bounds.read(SMALL) == Bounds(400 * 2**20, 100, 32 * 2**20)
    with pytest.raises(UsageError, match="HOOKCHECK_NODE_DISK is 'lots'"):
        Bounds.read({"HOOKCHECK_NODE_DISK": "lots"})


@pytest.mark.node
def test_a_node_cannot_pass_its_bounds(monkeypatch):
    """Each probe asks for a little too much, and so is harmless where a bound fails."""
    for name, value in SMALL.items():
        monkeypatch.setenv(name, value)
    with SandboxDriver().node(NodeSpec(), print) as node:
        assert node.run(["df", "-m", "--output=size", "/"], timeout=60).stdout.split()[-1] == b"32"
        fill = "mount -o remount,size=1g /; head -c 40M /dev/zero > /srv/fill; rm /srv/fill"
        assert b"No space left" in node.run(["sh", "-c", fill], timeout=60).stderr
        assert node.run(["python3", "-c", "b'x' * 100 * 2**20"], timeout=60).code == 0
        assert node.run(["python3", "-c", "b'x' * 500 * 2**20"], timeout=60).code in (-9, 137)
        assert b"BlockingIOError" in node.run(["python3", "-c", SPAWN], timeout=60).stderr


@pytest.mark.node
@pytest.mark.parametrize(
    ("hooks", "options"),
    # Only the hook that hangs gets a short deadline: it would race with the filling of the node's memory.
    [(HANGING, ["--hookcheck-timeout=20"]), (DESTRUCTIVE, [])],
    ids=["hanging", "destructive"],
)
def test_an_unruly_hook_fails_its_own_item_and_the_next_bundle_runs(tmp_path, day2_module, run_gate, hooks, options):
    host = inspect_host()
    assert host.bounds_disk
    assert "memory" in host.cgroups.controllers
    for name, (command, _) in hooks.items():
        day2_module(name, f"- ansible.builtin.shell: test -f /etc/hookcheck-node || exit; {command}")
    day2_module("e_good")
    output = run_gate(tmp_path, "-rpf", "-k", "apply", *options, env=SMALL).output
    outcomes = re.findall(r"^(PASSED|FAILED) modules/(\w+)::apply", output, re.MULTILINE)
    assert outcomes == [("PASSED", "e_good"), *(("FAILED", name) for name in hooks)], output
    for _, cause in hooks.values():
        assert cause in output, output
