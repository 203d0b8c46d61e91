"""The keeper's life, outside the node's namespaces."""

import fcntl
import json
import os
import select
import signal
import socket
import sys
from contextlib import suppress

from . import accounts, cgroups, inside, relay
from .order import KEEP, RECORD, Order, StorageError
from .remove import remove

_MOST_DESCRIPTORS = 64


def main(argument: str) -> int:
    order = Order(json.loads(argument))
    os.umask(0o022)
    # A signal to the keeper ends its wait, and never interrupts the clean-up.
    signalled, wake = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
    signal.set_wakeup_fd(wake)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: None)
    init = None
    try:
        try:
            _prepare(order)
            pid, disk = _start(order)
            init = os.pidfd_open(pid)
            report: dict[str, object] = {"pid": pid, "disk": f"/proc/{os.getpid()}/fd/{disk}"}
        except OSError as error:
            report = {"error": str(error), "storage": isinstance(error, StorageError)}
        with suppress(BrokenPipeError):
            os.write(sys.stdout.fileno(), json.dumps(report).encode() + b"\n")
            if init is not None and 0 in select.select([0, signalled], [], [])[0] and os.read(0, 1) == KEEP:
                select.select([signalled], [], [])
    finally:
        try:
            if init is not None:
                _end(init)
        finally:
            code = remove(order.directory, order.cgroups, order.as_owner)
    return code


def _prepare(order: Order) -> None:
    try:
        _claim(order)
        identity = order.lower[0]
        for directory in (identity, order.directory / "disk", order.directory / "root", *filter(None, [order.upper])):
            directory.mkdir()
            os.chown(directory, *order.owner)
        for name in inside.MOUNT_POINTS:
            (identity / name).mkdir()
        for name, content in order.files.items():
            path = identity / name.lstrip("/")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(content, encoding="utf-8")
        for name, source in order.copies.items():
            path = identity / name.lstrip("/")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(source.read_bytes())
        for path in (order.directory, *identity.rglob("*")):
            os.chown(path, *order.owner)
    except OSError as error:
        raise StorageError(str(error)) from error
    cgroups.create(order.cgroups, order.limits, order.owner)


def _claim(order: Order) -> None:
    """The directory is locked for as long as its keeper lives, which tells `hookcheck clean` to leave it."""
    nodes = os.open(order.directory.parent, os.O_RDONLY)
    try:
        fcntl.flock(nodes, fcntl.LOCK_SH)
        order.directory.mkdir()
        fcntl.flock(os.open(order.directory, os.O_RDONLY), fcntl.LOCK_EX)
        record = {"keeper": os.getpid(), "cgroups": [str(cgroup) for cgroup in order.cgroups]}
        (order.directory / RECORD).write_text(json.dumps(record))
    finally:
        os.close(nodes)


def _start(order: Order) -> tuple[int, int]:
    """Start the node's init. Returns its process id, and a descriptor of the directory that holds its changes."""
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    child = os.fork()
    if child == 0:
        ours.close()
        inside.become_node(order, theirs)
    theirs.close()
    with ours:
        _hear(ours)
        accounts.map_ids(child, order.uid_map, order.gid_map)
        ours.send(b"go")
        init, (disk, *listeners) = _hear(ours)
        cgroups.join(order.cgroups, int(init))
        ours.send(b"go")
        _hear(ours)  # Empty once init has been executed.
    for listener, path in zip(listeners, order.relays.values(), strict=True):
        relay.serve(socket.socket(fileno=listener), path)
    return int(init), disk


def _hear(channel: socket.socket) -> tuple[str, list[int]]:
    message, descriptors, _, _ = socket.recv_fds(channel, 4096, _MOST_DESCRIPTORS)
    kind, _, text = message.decode().partition(":")
    if kind == "storage":
        raise StorageError(text)
    if kind == "error":
        raise OSError(text)
    return text, descriptors


def _end(init: int) -> None:
    """The kernel ends the rest of the node with its init, while each nsenter is still there to reap its child."""
    with suppress(ProcessLookupError):
        signal.pidfd_send_signal(init, signal.SIGKILL)
    if select.select([init], [], [], 5)[0]:
        with suppress(ChildProcessError):
            os.wait()
