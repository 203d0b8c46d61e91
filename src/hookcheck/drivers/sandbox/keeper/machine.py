"""Starts and ends a node's init, from outside its namespaces."""

import os
import select
import signal
import socket
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from . import accounts, cgroups, inside, linux, relay
from .order import Order, StorageError
from .remove import remove_cgroups

_MOST_DESCRIPTORS = 64


class Machine:
    def __init__(self, order: Order) -> None:
        self._order = order
        self._init: int | None = None
        self._listeners: list[socket.socket] = []
        child, channel = _fork(partial(inside.found_node, order))
        with channel:
            _hear(channel)
            accounts.map_ids(child, order.uid_map, order.gid_map)
            channel.send(b"go")
            self.lasting = inside.Lasting(*_hear(channel)[1])
        os.waitpid(child, 0)

    def start(self) -> int:
        """In place of any earlier init. Returns the process id."""
        order, lasting = self._order, self.lasting
        self.end()
        if remove_cgroups([order.cgroups[0] / cgroups.INNER], order.as_owner):
            raise OSError("the cgroups of its last boot cannot be removed")
        cgroups.delegate(order.cgroups[0], order.owner)
        _, channel = _fork(partial(inside.become_init, order, lasting))
        lasting.boots += 1
        with channel:
            init, listeners = _hear(channel)
            self._init = linux.pidfd_open(int(init))
            cgroups.join(order.cgroups, int(init))
            channel.send(b"go")
            _, [decoy] = _hear(channel)
            if lasting.decoy is not None:
                os.close(lasting.decoy)
            lasting.decoy = decoy
            _hear(channel)  # Empty once init has been executed.
        self._listeners = [socket.socket(fileno=listener) for listener in listeners]
        for listener, path in zip(self._listeners, order.relays.values(), strict=True):
            relay.serve(listener, path)
        return int(init)

    def end(self) -> None:
        """The kernel ends the rest of the node with its init, while each nsenter is still there to reap its child."""
        while self._listeners:
            self._listeners.pop().shutdown(socket.SHUT_RDWR)
        init, self._init = self._init, None
        if init is None:
            return
        with suppress(ProcessLookupError):
            linux.pidfd_send_signal(init, signal.SIGKILL)
        if select.select([init], [], [], 5)[0]:
            with suppress(ChildProcessError):
                os.wait()
        os.close(init)


def _fork(work: Callable[[socket.socket], None]) -> tuple[int, socket.socket]:
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    child = os.fork()
    if child == 0:
        ours.close()
        inside.as_child(work, theirs)
    theirs.close()
    return child, ours


def _hear(channel: socket.socket) -> tuple[str, list[int]]:
    message, descriptors, _, _ = socket.recv_fds(channel, 4096, _MOST_DESCRIPTORS)
    for descriptor in descriptors:  # In a later init, they would lead out of the node.
        os.set_inheritable(descriptor, False)
    kind, _, text = message.decode().partition(":")
    if kind == "storage":
        raise StorageError(text)
    if kind == "error":
        raise OSError(text)
    return text, descriptors
