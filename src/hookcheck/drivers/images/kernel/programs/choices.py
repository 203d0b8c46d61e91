"""Keeps settings such as transparent_hugepage/enabled, which are written as `never` and read as `always [never]`.

A lease on the file makes whoever opens it wait. Meanwhile the last write is taken in, and a newly leased file is put
in place for the next to come. So a read never sees a bare word, however soon it follows the write.
"""

from __future__ import annotations

import fcntl
import os
import signal
from pathlib import Path

from . import rules, settings


class Choice:
    def __init__(self, path: str, value: str) -> None:
        self._path, self._file = path, Path(path).resolve()
        shown = self._file.read_text(errors="replace").strip()
        self._value = shown if rules.selected(shown) else value
        self._handed_out: dict[int, bytes] = {}  # Each file's content when it was last looked at.
        self._leased = self._put_in_place()

    def serve(self) -> None:
        if fcntl.fcntl(self._leased, fcntl.F_GETLEASE) == fcntl.F_WRLCK:
            return
        self._take_in_writes()
        opened, self._leased = self._leased, self._put_in_place()
        is_for_writing = fcntl.fcntl(opened, fcntl.F_GETLEASE) == fcntl.F_UNLCK
        self._handed_out[opened] = content = b"" if is_for_writing else f"{self._value}\n".encode()
        os.ftruncate(opened, 0)
        os.pwrite(opened, content, 0)
        _lease(opened, fcntl.F_UNLCK)

    def _put_in_place(self) -> int:
        draft = self._file.with_suffix(".new")
        file = os.open(draft, os.O_RDWR | os.O_CREAT | os.O_TRUNC, 0o644)
        os.write(file, f"{self._value}\n".encode())
        fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_WRLCK)
        draft.replace(self._file)
        return file

    def _take_in_writes(self) -> None:
        for file, seen in list(self._handed_out.items()):
            is_closed = _lease(file, fcntl.F_WRLCK)
            self._handed_out[file] = content = os.pread(file, 4096, 0)
            if content and content != seen:
                written = content.decode(errors="replace")
                try:
                    self._value = rules.accepted("choice", written, self._value, is_sysctl=False)
                except OSError as error:
                    settings.note_refusal(self._path, written, error, os.fstat(file).st_mtime)
            if is_closed:
                del self._handed_out[file]
                os.close(file)


def _lease(file: int, kind: int) -> bool:
    try:
        fcntl.fcntl(file, fcntl.F_SETLEASE, kind)
    except BlockingIOError:
        return False
    return True


def serve_in_background(values: dict[str, str]) -> None:
    """Returns once the files are leased."""
    waiting, ready = os.pipe()
    if os.fork():
        os.close(ready)
        if not os.read(waiting, 1):
            raise OSError("The settings with a choice cannot be kept. Is fs.leases-enable 0?")
        return
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGIO])
    choices = [Choice(path, value) for path, value in values.items()]
    os.write(ready, b"!")
    while signal.sigwait([signal.SIGIO]):
        for choice in choices:
            choice.serve()
