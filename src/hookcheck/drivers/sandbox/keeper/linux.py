"""System calls that Python 3.11 does not wrap, or that a build for old systems leaves out, as conda's does."""

import ctypes
import os
import signal

NEW_MOUNT, NEW_CGROUP, NEW_UTS, NEW_IPC = 0x20000, 0x2000000, 0x4000000, 0x8000000
NEW_USER, NEW_PID, NEW_NET = 0x10000000, 0x20000000, 0x40000000
READ_ONLY, NO_SUID, NO_DEV, NO_EXEC = 1, 2, 4, 8
REMOUNT, BIND, RECURSIVE, PRIVATE = 0x20, 0x1000, 0x4000, 0x40000
_DETACH = 2
_SET_PARENT_DEATH_SIGNAL = 1
_PIDFD_SEND_SIGNAL, _PIDFD_OPEN = 424, 434  # The same on each architecture.


def _call(purpose: str, function: str, *arguments: object) -> None:
    if getattr(ctypes.CDLL(None, use_errno=True), function)(*arguments) < 0:
        raise OSError(f"cannot {purpose}: {os.strerror(ctypes.get_errno())}")


def _numbered_call(number: int, *arguments: int) -> int:
    result: int = ctypes.CDLL(None, use_errno=True).syscall(*map(ctypes.c_long, (number, *arguments)))
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def pidfd_open(pid: int) -> int:
    return _numbered_call(_PIDFD_OPEN, pid, 0)


def pidfd_send_signal(pidfd: int, number: int) -> None:
    _numbered_call(_PIDFD_SEND_SIGNAL, pidfd, number, 0, 0)


def unshare(flags: int) -> None:
    _call("create namespaces", "unshare", flags)


def join(namespace: int) -> None:
    _call("join a namespace", "setns", namespace, 0)


def mount(kind: str, target: str, flags: int = 0, options: str = "") -> None:
    name = kind.encode()
    _call(f"mount {kind} on {target}", "mount", name, target.encode(), name, ctypes.c_ulong(flags), options.encode())


def bind(source: str, target: str, flags: int = 0) -> None:
    _call(f"bind {target}", "mount", source.encode(), target.encode(), None, ctypes.c_ulong(BIND | flags), None)


def make_cwd_the_root() -> None:
    _call("change the root", "pivot_root", b".", b".")
    _call("detach the old root", "umount2", b".", _DETACH)
    os.chdir("/")


def die_with_parent() -> None:
    _call("follow the parent process", "prctl", _SET_PARENT_DEATH_SIGNAL, ctypes.c_ulong(signal.SIGKILL))
