"""Locks between processes, on files and directories. The kernel drops a lock when its process dies."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def locked(
    path: Path, *, shared: bool = False, create: bool = False, wait: bool | Callable[[], object] = True
) -> Iterator[int]:
    """Holds the lock and gives its descriptor.

    If another holds it, a callable `wait` is called before the waiting begins, and `False` raises `BlockingIOError`.
    """
    import fcntl  # Windows has none, and must get as far as being told that it has no sandbox.

    mode = fcntl.LOCK_SH if shared else fcntl.LOCK_EX
    fd = os.open(path, os.O_WRONLY | os.O_CREAT if create else os.O_RDONLY, 0o666)
    try:
        try:
            fcntl.flock(fd, mode | fcntl.LOCK_NB)
        except BlockingIOError:
            if not wait:
                raise
            if callable(wait):
                wait()
            fcntl.flock(fd, mode)
        yield fd
    finally:
        os.close(fd)


def is_locked(path: Path) -> bool:
    try:
        with locked(path, wait=False):
            return False
    except FileNotFoundError:
        return False
    except BlockingIOError:
        return True
