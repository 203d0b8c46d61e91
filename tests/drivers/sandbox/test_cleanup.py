import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

from hookcheck.drivers.images.cache import Cache
from hookcheck.drivers.sandbox import SandboxDriver
from hookcheck.drivers.sandbox.host import inspect_host
from hookcheck.drivers.sandbox.lifecycle import unbooted_node
from hookcheck.model.errors import RuntimeUnavailableError
from hookcheck.model.node import NodeSpec

pytestmark = pytest.mark.node

OWNER = """
from hookcheck.drivers.sandbox import SandboxDriver
from hookcheck.model.node import NodeSpec

with SandboxDriver().node(NodeSpec(), lambda message: None) as node:
    node.run(["sh", "-c", "setsid sleep 600 &"], timeout=60)
    print(node.original("/").parent, flush=True)
    node.run(["sleep", "600"], timeout=600)
"""


def traces(directory):
    """The kinds of thing that this machine has of the node in `directory`."""
    name = directory.name
    found = {
        "directory": directory.exists(),
        "cgroup": (inspect_host().cgroups.unified / name).exists(),
        "mount": name in Path("/proc/self/mountinfo").read_text(),
        "process": False,
    }
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            alive = bool(command := (process / "cmdline").read_bytes())
            found["process"] |= alive and name.encode() in command + (process / "cgroup").read_bytes()
    return {kind for kind, present in found.items() if present}


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return condition()


def test_nothing_stays_after_a_normal_exit():
    with SandboxDriver().node(NodeSpec(), print) as node:
        directory = node.original("/").parent
        assert traces(directory) == {"directory", "cgroup", "process"}
    assert traces(directory) == set()
    assert node.run(["true"], timeout=60).code != 0


def test_nothing_stays_after_an_exception_and_a_mess(tmp_path):
    (tmp_path / "mine").touch()
    mess = f"ln -s {tmp_path} /srv/link; mkdir -p /srv/{'d/' * 1500}; chmod 0 /srv; mkdir /sys/fs/cgroup/own"
    with suppress(ZeroDivisionError), SandboxDriver().node(NodeSpec(), print) as node:
        directory = node.original("/").parent
        assert node.run(["sh", "-ec", mess], timeout=60).code == 0
        raise ZeroDivisionError
    assert traces(directory) == set()
    assert (tmp_path / "mine").exists()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda number: number.name)
def test_nothing_stays_after_a_signal(number):
    with subprocess.Popen([sys.executable, "-c", OWNER], stdout=subprocess.PIPE, text=True, process_group=0) as owner:
        directory = Path(owner.stdout.readline().strip())
        assert traces(directory) == {"directory", "cgroup", "process"}
        os.killpg(owner.pid, number)
    assert eventually(lambda: not traces(directory)), traces(directory)


def test_a_node_that_shut_down_says_so(node):
    assert node.running
    node.run(["sh", "-c", "test -f /etc/hookcheck-node && systemctl exit"], timeout=60)
    assert eventually(lambda: not node.running)
    assert b"no longer running" in node.run(["true"], timeout=60).stderr


def test_a_failed_start_is_explained_and_removed(tmp_path):
    (tmp_path / "not-a-layer").touch()
    with (
        pytest.raises(RuntimeUnavailableError, match=r"(?s)cannot mount overlay.*HOOKCHECK_CACHE"),
        unbooted_node(inspect_host(), Cache(tmp_path), [tmp_path / "not-a-layer"]),
    ):
        pass
    assert list((tmp_path / "nodes").iterdir()) == []


def test_nothing_stays_after_a_kill_in_the_middle_of_a_reboot():
    dies = "node.reboot(timeout=60, restore=lambda: __import__('os').kill(0, 9))"
    program = OWNER.replace('node.run(["sleep", "600"], timeout=600)', dies)
    owner = subprocess.run([sys.executable, "-c", program], stdout=subprocess.PIPE, text=True, process_group=0)
    assert owner.returncode == -signal.SIGKILL
    assert eventually(lambda: not traces(Path(owner.stdout.strip())))
