"""Carries connections from ports on a node's loopback to Unix sockets on this machine.

The listening sockets are made in the node and served from outside, so the node has no process or file for them.
"""

import errno
import fcntl
import socket
import struct
import threading
import time
from contextlib import suppress

_SET_FLAGS, _UP = 0x8914, 1
_MOST_CONNECTIONS = 128
MOST_TO_A_CLUSTER = 1024  # Its users share these, and each watches every kind of object.


def listen(ports: list[int]) -> list[socket.socket]:
    """To be called in the node's network namespace."""
    if ports:
        with socket.socket() as control:
            fcntl.ioctl(control, _SET_FLAGS, struct.pack("16sH22x", b"lo", _UP))
    return [socket.create_server(("127.0.0.1", port)) for port in ports]


def serve(listener: socket.socket, path: str, most: int = _MOST_CONNECTIONS) -> None:
    """Returns at once. The relay lasts until `listener` is shut down."""
    room = threading.Semaphore(most)

    def carry(client: socket.socket) -> None:
        with suppress(OSError), client, socket.socket(socket.AF_UNIX) as server:
            server.connect(path)
            splice(client, server)
        room.release()

    def accept() -> None:
        while room.acquire():
            try:
                threading.Thread(target=carry, args=(listener.accept()[0],), daemon=True).start()
            except OSError as error:
                if error.errno == errno.EINVAL:
                    listener.close()
                    return
                room.release()
                time.sleep(0.1)

    threading.Thread(target=accept, daemon=True).start()


def splice(one: socket.socket, other: socket.socket) -> None:
    """Copy both ways until both have ended."""
    back = threading.Thread(target=_copy, args=(other, one), daemon=True)
    back.start()
    _copy(one, other)
    back.join()


def _copy(source: socket.socket, sink: socket.socket) -> None:
    how = socket.SHUT_WR
    try:
        while chunk := source.recv(65536):
            sink.sendall(chunk)
    except OSError:
        how = socket.SHUT_RDWR
    with suppress(OSError):
        sink.shutdown(how)
