"""Starts a node through its keeper, proves it isolated, boots it and has it removed."""

import json
import select
import subprocess
import uuid
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

from hookcheck.drivers.images.cache import RELOCATE, Cache
from hookcheck.drivers.process import last_lines, spawn, system_env
from hookcheck.drivers.sandbox import booting, keeping
from hookcheck.drivers.sandbox.host import NEEDS_PRIVILEGES, SandboxHost
from hookcheck.drivers.sandbox.isolation import prove_isolation
from hookcheck.drivers.sandbox.keeper.order import REBOOT
from hookcheck.drivers.sandbox.node import Keeper, SandboxNode
from hookcheck.drivers.sandbox.node_config import NodeConfig
from hookcheck.drivers.sandbox.overlay import Overlay
from hookcheck.drivers.sandbox.ownership import seen_from_the_node
from hookcheck.drivers.sandbox.program import keeper_command
from hookcheck.model.errors import RuntimeUnavailableError

_DEADLINE = 120


@contextmanager
def unbooted_node(
    host: SandboxHost,
    cache: Cache,
    layers: Sequence[Path],
    config: NodeConfig | None = None,
    *,
    keep_changes_in: Path | None = None,
) -> Iterator[SandboxNode]:
    """A node whose isolation is proved."""
    config = config or NodeConfig()
    directory = _new_directory(cache)
    lower = (directory / "identity", *layers)
    order = _order(host, directory, lower, config, keep_changes_in)
    with ExitStack() as stack:
        keeper = spawn(keeper_command("keep", json.dumps(order, default=str)), system_env())
        stack.callback(_dismiss, keeper, directory)
        init, disk = _await_init(keeper)
        overlay = Overlay(keep_changes_in or disk / "upper", lower, host.ids.as_owner, seen_from_the_node(host.ids))
        owner = Keeper(
            keep=lambda pid, env: keeping.keep(keeper, directory, pid, overlay.upper, env),
            restart=partial(_restart, keeper),
            prove=lambda node: prove_isolation(node, host.ids, directory),
        )
        node = SandboxNode(_cgroups(host, directory), overlay, config, owner)
        stack.callback(node.close)
        node.attach(init)
        yield node


@contextmanager
def empty_node(host: SandboxHost, cache: Cache) -> Iterator[int]:
    """The namespaces and mounts of a node that builds a layer, with no image and no program. Gives its process id."""
    directory = _new_directory(cache)
    order = {**_order(host, directory, [directory / "identity"], NodeConfig(), directory / "changes"), "init": ()}
    keeper = spawn(keeper_command("keep", json.dumps(order, default=str)), system_env())
    try:
        yield _await_init(keeper)[0]
    finally:
        _dismiss(keeper, directory)


def _new_directory(cache: Cache) -> Path:
    return cache.directory("nodes") / f"hookcheck-{uuid.uuid4().hex[:12]}"


def _cgroups(host: SandboxHost, directory: Path) -> list[Path]:
    return [parent / directory.name for parent in (host.cgroups.unified, *host.cgroups.legacy)]


def _order(
    host: SandboxHost, directory: Path, lower: Sequence[Path], config: NodeConfig, upper: Path | None
) -> dict[str, object]:
    return {
        "directory": directory,
        "cgroups": _cgroups(host, directory),
        "limits": config.bounds.cgroup_limits(),
        "disk_bytes": config.bounds.disk if host.bounds_disk and not upper else None,
        "upper": upper,
        "lower": lower,
        "files": dict(config.files),
        "copies": dict(config.copies),
        "relays": [(relay.port, relay.socket.absolute()) for relay in config.relays],
        "uid_map": host.ids.uid_map,
        "gid_map": host.ids.gid_map,
        "owner": host.ids.owner,
        "as_owner": host.ids.as_owner,
        "hostname": config.hostname,
        "gate": booting.GATE,
        "init": booting.INIT,
    }


def boot(node: SandboxNode, *, strictly: bool = True) -> list[str]:
    """Returns the units that failed. `strictly`, any is an error."""
    result = booting.start(node, _DEADLINE)
    state, *failed = result.stdout.decode(errors="replace").splitlines() or [""]
    if not strictly and result.code == booting.DEGRADED and state == "degraded":
        return [line.split()[0] for line in failed]
    if result.code:
        detail = f"It was not up in {_DEADLINE} s." if result.timed_out else last_lines(result.stdout + result.stderr)
        raise RuntimeUnavailableError(
            f"systemd did not start cleanly in the node:\n{detail}",
            "If many nodes run at once, run fewer, or: sudo sysctl fs.inotify.max_user_instances=1024",
        )
    return []


def _restart(keeper: subprocess.Popen[bytes]) -> int:
    assert keeper.stdin
    with suppress(BrokenPipeError):  # The missing report tells of it.
        keeper.stdin.write(REBOOT)
    return _await_init(keeper)[0]


def _await_init(keeper: subprocess.Popen[bytes]) -> tuple[int, Path]:
    assert keeper.stdout
    if not select.select([keeper.stdout], [], [], _DEADLINE)[0]:
        raise RuntimeUnavailableError(f"The node was not set up in {_DEADLINE} s.", "Check this machine's load.")
    report = json.loads(keeper.stdout.readline() or '{"error": "its keeper process ended"}')
    if "error" in report:
        remedy = RELOCATE if report.get("storage") else NEEDS_PRIVILEGES
        raise RuntimeUnavailableError(f"Cannot set up a sandbox node: {report['error']}.", remedy)
    return int(report["pid"]), Path(report["disk"])


def _dismiss(keeper: subprocess.Popen[bytes], directory: Path) -> None:
    if keeper.stdin and keeper.stdin.closed:  # The node is kept.
        return
    try:
        _, complaint = keeper.communicate(b"\n", timeout=_DEADLINE)
    except subprocess.TimeoutExpired:
        complaint = f"It was still there after {_DEADLINE} s.".encode()
    if keeper.returncode != 0:
        raise RuntimeUnavailableError(
            f"The node {directory.name} was not removed cleanly.\n{last_lines(complaint)}".strip(),
            "Run: hookcheck clean",
        )
