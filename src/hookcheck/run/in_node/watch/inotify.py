"""The kernel's notifications about files."""

from __future__ import annotations

import ctypes
import errno
import fcntl
import os
import struct
import termios
from collections.abc import Iterator

MODIFY, ATTRIB, CLOSE_WRITE, CLOSE_NOWRITE, OPEN = 0x2, 0x4, 0x8, 0x10, 0x20
MOVED_FROM, MOVED_TO, CREATE, DELETE = 0x40, 0x80, 0x100, 0x200
OVERFLOW, IS_DIRECTORY = 0x4000, 0x40000000
_HEADER = struct.Struct("iIII")


class Inotify:
    def __init__(self) -> None:
        self._libc = ctypes.CDLL(None, use_errno=True)
        self._paths: dict[int, str] = {}
        self.fd: int = self._libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
        if self.fd < 0:
            raise SystemExit("no inotify instance is left: raise fs.inotify.max_user_instances")

    def watch(self, path: str, mask: int) -> None:
        number = self._libc.inotify_add_watch(self.fd, os.fsencode(path), mask)
        if number >= 0:
            self._paths[number] = path
        elif ctypes.get_errno() == errno.ENOSPC:
            raise SystemExit("no inotify watch is left: raise fs.inotify.max_user_watches")
        elif ctypes.get_errno() == errno.ENOMEM:
            raise SystemExit(f"no memory is left to watch {path}")

    def events(self) -> Iterator[tuple[int, str]]:
        """The mask and the path of each event that waits."""
        (waiting,) = struct.unpack("i", fcntl.ioctl(self.fd, termios.FIONREAD, bytes(4)))
        data = os.read(self.fd, waiting) if waiting else b""
        offset = 0
        while offset < len(data):
            number, mask, _, length = _HEADER.unpack_from(data, offset)
            offset += _HEADER.size + length
            name = os.fsdecode(data[offset - length : offset].rstrip(b"\0"))
            if mask & OVERFLOW:
                raise SystemExit("files changed faster than they could be followed")
            if number in self._paths:
                yield mask, f"{self._paths[number].rstrip('/')}/{name}" if name else self._paths[number]
