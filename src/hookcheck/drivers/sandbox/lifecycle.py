"""Starts a node through its keeper, proves it isolated, boots it and has it removed."""

import json
import select
import subprocess
import sys
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from hookcheck.drivers.images.cache import RELOCATE, Cache
from hookcheck.drivers.process import last_lines, spawn, system_env
from hookcheck.drivers.sandbox.host import NEEDS_PRIVILEGES, Host
from hookcheck.drivers.sandbox.isolation import prove_isolation
from hookcheck.drivers.sandbox.node import SandboxNode, hold_namespaces
from hookcheck.drivers.sandbox.overlay import Overlay
from hookcheck.model.errors import RuntimeUnavailableError

_KEEPER = Path(__file__).with_name("keeper")
_DEADLINE = 120
_GATE = "/run/hookcheck-boot"
# PID 1 waits at a named pipe, so that the probes come first and image builds need no boot.
_INIT = ("/bin/sh", "-c", f"read go < {_GATE} && rm {_GATE} && exec /sbin/init")
_BOOT = f"""
echo go > {_GATE}
until [ -S /run/systemd/private ]; do sleep 0.01; done
systemctl is-system-running --wait || {{ systemctl --failed --no-legend --plain; exit 1; }}
"""


@contextmanager
def unbooted_node(
    host: Host,
    cache: Cache,
    layers: Sequence[Path],
    *,
    hostname: str = "node",
    files: Mapping[str, str] | None = None,
    stand_ins: Sequence[str] = (),
    keep_changes_in: Path | None = None,
) -> Iterator[SandboxNode]:
    """A node whose isolation is proved, with `files` on top of `layers`."""
    name = f"hookcheck-{uuid.uuid4().hex[:12]}"
    directory, cgroup = cache.directory("nodes") / name, host.cgroup / name
    overlay = Overlay(keep_changes_in or directory / "upper", (directory / "identity", *layers))
    order = {
        "directory": str(directory),
        "cgroup": str(cgroup),
        "upper": str(overlay.upper),
        "lower": [str(layer) for layer in overlay.lower],
        "files": dict(files or {}),
        "first_id": host.ids.first,
        "id_count": host.ids.count,
        "hostname": hostname,
        "gate": _GATE,
        "init": _INIT,
    }
    with ExitStack() as stack:
        keeper = spawn([sys.executable, "-E", "-S", "-B", _KEEPER, json.dumps(order)], system_env())
        stack.callback(_dismiss, keeper, directory)
        namespaces = stack.enter_context(hold_namespaces(_await_init(keeper)))
        node = SandboxNode(namespaces, cgroup, overlay, tuple(stand_ins))
        stack.callback(node.close)
        prove_isolation(node, host.ids, directory)
        yield node


def boot(node: SandboxNode) -> None:
    result = node.run(["sh", "-c", _BOOT], timeout=_DEADLINE)
    if result.code:
        detail = f"It was not up in {_DEADLINE} s." if result.timed_out else last_lines(result.stdout + result.stderr)
        raise RuntimeUnavailableError(
            f"systemd did not start cleanly in the node:\n{detail}",
            "If many nodes run at once, run fewer, or: sudo sysctl fs.inotify.max_user_instances=1024",
        )


def _await_init(keeper: subprocess.Popen[bytes]) -> int:
    assert keeper.stdout
    if not select.select([keeper.stdout], [], [], _DEADLINE)[0]:
        raise RuntimeUnavailableError(f"The node was not set up in {_DEADLINE} s.", "Check this machine's load.")
    report = json.loads(keeper.stdout.readline() or '{"error": "its keeper process ended"}')
    if "error" in report:
        remedy = RELOCATE if report.get("storage") else NEEDS_PRIVILEGES
        raise RuntimeUnavailableError(f"Cannot set up a sandbox node: {report['error']}.", remedy)
    return int(report["pid"])


def _dismiss(keeper: subprocess.Popen[bytes], directory: Path) -> None:
    try:
        _, complaint = keeper.communicate(b"\n", timeout=_DEADLINE)
    except subprocess.TimeoutExpired:
        complaint = f"It was still there after {_DEADLINE} s.".encode()
    if keeper.returncode != 0:
        raise RuntimeUnavailableError(
            f"The node {directory.name} was not removed cleanly.\n{last_lines(complaint)}".strip(),
            f"Delete {directory} and the cgroup of the same name.",
        )
