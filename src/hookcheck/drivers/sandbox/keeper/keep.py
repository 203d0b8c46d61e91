"""The keeper's life, outside the node's namespaces."""

import json
import os
import select
import signal
import socket
import sys
import time
from contextlib import suppress
from pathlib import Path

from . import inside
from .order import Order, StorageError

_DELEGATED = (".", "cgroup.procs", "cgroup.threads", "cgroup.subtree_control")


def main(argument: str) -> int:
    order = Order(json.loads(argument))
    os.umask(0o022)
    # A signal to the keeper ends its input, and so its wait, and never interrupts the clean-up.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: os.dup2(os.open(os.devnull, os.O_RDONLY), 0))
    init = None
    try:
        try:
            _prepare(order)
            pid = _start(order)
            init = os.pidfd_open(pid)
            report: dict[str, object] = {"pid": pid}
        except OSError as error:
            report = {"error": str(error), "storage": isinstance(error, StorageError)}
        with suppress(BrokenPipeError):
            os.write(sys.stdout.fileno(), json.dumps(report).encode() + b"\n")
            if init is not None:
                os.read(0, 1)
    finally:
        try:
            if init is not None:
                _end(init)
            _remove_cgroup(order.cgroup)
        finally:
            # rm copes with any depth and follows no link.
            code = os.spawnlp(os.P_WAIT, "rm", "rm", "-rf", "--one-file-system", "--", order.directory)
    return code


def _prepare(order: Order) -> None:
    owner = order.first_id
    try:
        identity = order.lower[0]
        for directory in (order.directory, order.upper, identity, order.directory / "work", order.directory / "root"):
            directory.mkdir()
            os.chown(directory, owner, owner)
        for name, content in order.files.items():
            path = identity / name.lstrip("/")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(content)
        for path in identity.rglob("*"):
            os.chown(path, owner, owner)
    except OSError as error:
        raise StorageError(str(error)) from error
    order.cgroup.mkdir()
    for name in _DELEGATED:
        os.chown(order.cgroup / name, owner, owner)


def _start(order: Order) -> int:
    """Start the node's init and return its process id."""
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    child = os.fork()
    if child == 0:
        ours.close()
        inside.become_node(order, theirs)
    theirs.close()
    with ours:
        _hear(ours)
        for name in ("uid_map", "gid_map"):
            Path(f"/proc/{child}/{name}").write_text(f"0 {order.first_id} {order.id_count}")
        ours.send(b"go")
        init = int(_hear(ours))
        (order.cgroup / "cgroup.procs").write_text(str(init))
        ours.send(b"go")
        _hear(ours)  # Empty once init has been executed.
    return init


def _hear(channel: socket.socket) -> str:
    kind, _, text = channel.recv(4096).decode().partition(":")
    if kind == "storage":
        raise StorageError(text)
    if kind == "error":
        raise OSError(text)
    return text


def _end(init: int) -> None:
    """The kernel ends the rest of the node with its init, while each nsenter is still there to reap its child."""
    with suppress(ProcessLookupError):
        signal.pidfd_send_signal(init, signal.SIGKILL)
    select.select([init], [], [], 5)


def _remove_cgroup(cgroup: Path) -> None:
    if not cgroup.exists():
        return
    (cgroup / "cgroup.kill").write_text("1")
    deadline = time.monotonic() + 60
    while "populated 1" in (cgroup / "cgroup.events").read_text() and time.monotonic() < deadline:
        time.sleep(0.002)
    with suppress(ChildProcessError):
        os.waitpid(-1, os.WNOHANG)
    for directory, _, _ in os.walk(cgroup, topdown=False):
        Path(directory).rmdir()
