"""The keeper's life, outside the node's namespaces."""

import fcntl
import json
import os
import select
import signal
import sys
from contextlib import suppress

from . import cgroups, inside
from .machine import Machine
from .order import KEEP, REBOOT, RECORD, Order, StorageError
from .remove import remove


def main(argument: str) -> int:
    order = Order(json.loads(argument))
    os.umask(0o022)
    # A signal to the keeper ends its wait, and never interrupts the clean-up.
    signalled, wake = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
    signal.set_wakeup_fd(wake)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: None)
    try:
        with suppress(BrokenPipeError):
            _serve(order, signalled)
    finally:
        code = remove(order.directory, order.cgroups, order.as_owner)
    return code


def _serve(order: Order, signalled: int) -> None:
    try:
        _prepare(order)
        machine = Machine(order)
    except OSError as error:
        _report_error(error)
        return
    try:
        request = REBOOT
        while request == REBOOT:
            try:
                _report(pid=machine.start(), disk=f"/proc/{os.getpid()}/fd/{machine.lasting.disk}")
            except OSError as error:
                _report_error(error)
            request = os.read(0, 1) if 0 in select.select([0, signalled], [], [])[0] else b""
        if request == KEEP:
            select.select([signalled], [], [])
    finally:
        machine.end()


def _report(**fields: object) -> None:
    os.write(sys.stdout.fileno(), json.dumps(fields).encode() + b"\n")


def _report_error(error: OSError) -> None:
    _report(error=str(error), storage=isinstance(error, StorageError))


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
    cgroups.create(order.cgroups, order.limits)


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
