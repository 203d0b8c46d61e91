"""Has a node's systemd start and stop, and says what held it up."""

import signal
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from hookcheck.drivers.process import PACKAGED_PATH
from hookcheck.drivers.sandbox.keeper import linux
from hookcheck.model.node import Completed, Node

if TYPE_CHECKING:
    from hookcheck.drivers.sandbox.node import NamespaceHandles

GATE = "/run/hookcheck-boot"
# PID 1 waits at a named pipe, so that the probes come first and image builds need no boot.
INIT = ("/bin/sh", "-c", f"read go < {GATE} && rm {GATE} && exec /sbin/init")
DEGRADED = 3
_BOOT = f"""
echo go > {GATE}
until [ -S /run/systemd/private ]; do sleep 0.01; done
systemctl is-system-running --wait || {{ systemctl --failed --no-legend --plain; exit {DEGRADED}; }}
"""
_REBOOT_SIGNAL = 5  # After SIGRTMIN. systemd then starts reboot.target.
_STOP_SECONDS = 10
_LAST_STAGE, _LAST_STAGE_SECONDS = "systemd-shutdow", 1


def start(node: Node, seconds: float) -> Completed:
    """It prints the system's state, and then a line for each failed unit."""
    return node.run(["sh", "-c", _BOOT], timeout=seconds, env={"PATH": PACKAGED_PATH})


def shut_down(node: Node, handles: "NamespaceHandles", seconds: float) -> tuple[str, ...]:
    """Returns warnings. The keeper kills whatever still runs afterwards."""
    seconds = min(seconds, _STOP_SECONDS)
    deadline = time.monotonic() + seconds
    with suppress(ProcessLookupError, FileNotFoundError):
        linux.pidfd_send_signal(handles.init, signal.SIGRTMIN + _REBOOT_SIGNAL)
        while not handles.has_ended(within=0.05):
            if Path(f"/proc/{handles.pid}/comm").read_text().strip() == _LAST_STAGE:
                # Every unit has stopped. systemd would wait in vain for commands that are not its children.
                handles.has_ended(within=_LAST_STAGE_SECONDS)
                break
            if time.monotonic() > deadline:
                return (f"the shutdown was cut short after {seconds:g} s, as it still waited for {_busy_units(node)}",)
    return ()


def start_again(node: Node, seconds: float) -> str:
    """Returns why the node did not come up."""
    done = start(node, seconds)
    state, *lines = done.stdout.decode(errors="replace").splitlines() or [""]
    failed = [line.split()[0] for line in lines if line.strip()]
    if done.timed_out:
        return f"the boot was not over after {seconds:g} s, as it still waited for {_busy_units(node)}"
    if state not in ("running", "degraded", "maintenance"):
        return "the node went down again while it booted"
    # Without a console, emergency mode may end at once and leave a system that is only degraded.
    if state == "maintenance" or (failed and _output(node, "systemctl", "is-active", "basic.target") != "active"):
        journal = _output(node, "journalctl", "--boot", "--output=cat", "--lines=10", *(f"-u{unit}" for unit in failed))
        headline = f"the node booted into emergency mode, as these failed: {', '.join(failed) or 'no unit'}"
        return "\n  ".join([headline, *journal.splitlines()])
    return ""


def _busy_units(node: Node) -> str:
    jobs = (line.split() for line in _output(node, "systemctl", "list-jobs", "--no-legend", "--full").splitlines())
    return ", ".join(job[1] for job in jobs if job[3:] == ["running"]) or "systemd"


def _output(node: Node, *argv: str) -> str:
    return node.run(argv, timeout=10, env={"PATH": PACKAGED_PATH}).stdout.decode(errors="replace").strip()
