"""The one place where drivers start programs: an argument list, an explicit environment, a deadline."""

import ctypes
import os
import platform
import select
import selectors
import shutil
import signal
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from hookcheck.model.node import Completed

SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
PACKAGED_PATH = "/usr/sbin:/usr/bin:/sbin:/bin"  # Without the commands that a case or a hook puts in front.
ROOT_ENVIRONMENT = {"PATH": SYSTEM_PATH, "HOME": "/root", "USER": "root", "LOGNAME": "root", "LANG": "C.UTF-8"}
OUTPUT_LIMIT = 64 * 2**20
_CHUNK = 2**20  # No pipe holds more, so one read empties it.
_GRACE = 5
_NUDGE = 0.5
_KEYCTL = {"x86_64": 250, "aarch64": 219, "riscv64": 219, "ppc64le": 271, "s390x": 280}
_JOIN_SESSION_KEYRING = 1
_PIDFD_OPEN = 434  # The same on each architecture.
# A session keyring belongs to a thread, and this one takes a new one for each program. Changing it in the child would
# take a real fork, at ten times the cost. The thread lasts as long as the process, which `--pdeathsig` relies on.
_SPAWNER = ThreadPoolExecutor(1, "spawner")


def system_env() -> dict[str, str]:
    return {"PATH": SYSTEM_PATH, "LC_ALL": "C"}


def find_program(name: str) -> str | None:
    return shutil.which(name, path=SYSTEM_PATH)


def last_lines(output: bytes, count: int = 8) -> str:
    return "\n".join(output.decode(errors="replace").strip().splitlines()[-count:])


def spawn(argv: Sequence[str | Path], env: Mapping[str, str]) -> subprocess.Popen[bytes]:
    """Start a program on pipes, with a session and a keyring of its own: no namespace hides the user's."""
    starting = _SPAWNER.submit(_start, argv, env)
    try:
        return starting.result()
    except KeyboardInterrupt:
        with suppress(OSError):
            os.killpg(starting.result().pid, signal.SIGKILL)
        raise


def _start(argv: Sequence[str | Path], env: Mapping[str, str]) -> subprocess.Popen[bytes]:
    if number := _KEYCTL.get(platform.machine()):
        ctypes.CDLL(None).syscall(number, _JOIN_SESSION_KEYRING, None)
    pipe = subprocess.PIPE
    return subprocess.Popen(
        argv, env=env, cwd="/", stdin=pipe, stdout=pipe, stderr=pipe, bufsize=0, start_new_session=True
    )


def execute(
    argv: Sequence[str | Path],
    *,
    timeout: float,
    env: Mapping[str, str],
    stdin: bytes = b"",
    limit: int = OUTPUT_LIMIT,
    on_stderr: Callable[[bytes], None] | None = None,
    stop: Callable[[int], None] | None = None,
) -> Completed:
    """Run a program to its end. At the deadline, or on an exception, its process group is killed.

    `stop` is first given the process id, and a moment to end the program in a tidier way.
    """
    stdout, stderr = _Capture(limit), _Capture(limit, on_stderr)
    with spawn(argv, env) as process:
        ended = False
        try:
            ended = _exchange(process, stdin, stdout, stderr, time.monotonic() + timeout)
        finally:
            if not ended and stop:
                with suppress(OSError, subprocess.TimeoutExpired):
                    stop(process.pid)
                    process.wait(_GRACE)
            if not ended and process.returncode is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
        code = process.wait()
    return Completed(code, stdout.kept(), stderr.kept(), not ended, stdout.truncated or stderr.truncated)


class _Capture:
    """Keeps the start and the end of a stream."""

    def __init__(self, limit: int, listener: Callable[[bytes], None] | None = None) -> None:
        self._half = limit // 2
        self._listener = listener
        self._head = bytearray()
        self._tail = bytearray()
        self.truncated = False

    def add(self, chunk: bytes) -> None:
        if self._listener:
            self._listener(chunk)
        room = self._half - len(self._head)
        self._head += chunk[:room]
        self._tail += chunk[room:]
        if len(self._tail) > self._half:
            del self._tail[: -self._half]
            self.truncated = True

    def kept(self) -> bytes:
        return bytes(self._head + self._tail)


def _pidfd_open(pid: int) -> int:
    """A Python that is built for old systems, as conda's is, has no `os.pidfd_open`.

    The sandbox's keeper has its own, as it can import nothing from here.
    """
    descriptor: int = ctypes.CDLL(None, use_errno=True).syscall(_PIDFD_OPEN, pid, 0)
    if descriptor < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return descriptor


def _exchange(
    process: subprocess.Popen[bytes], stdin: bytes, stdout: _Capture, stderr: _Capture, deadline: float
) -> bool:
    """Feed and read the process until it exits, not until its pipes close: a daemon may have inherited them."""
    feed = process.stdin
    assert feed and process.stdout and process.stderr  # noqa: PT018
    unsent = memoryview(stdin)
    os.set_blocking(feed.fileno(), False)
    with os.fdopen(_pidfd_open(process.pid), "rb") as exited, selectors.DefaultSelector() as selector:
        selector.register(exited, selectors.EVENT_READ)
        selector.register(feed, selectors.EVENT_WRITE)
        selector.register(process.stdout, selectors.EVENT_READ, stdout)
        selector.register(process.stderr, selectors.EVENT_READ, stderr)
        while (remaining := deadline - time.monotonic()) > 0:
            last_round = bool(select.select([exited], [], [], 0)[0])
            ready = selector.select(min(remaining, _NUDGE))
            if not ready:
                # nsenter stops itself when its child is stopped, as in a node's shutdown, and nothing else resumes it.
                os.kill(process.pid, signal.SIGCONT)
            for key, _ in ready:
                if key.fileobj is feed:
                    try:
                        unsent = unsent[os.write(key.fd, unsent[:_CHUNK]) :]
                    except BrokenPipeError:
                        unsent = unsent[:0]
                    if not unsent:
                        selector.unregister(feed)
                        feed.close()
                elif key.data:
                    if chunk := os.read(key.fd, _CHUNK):
                        key.data.add(chunk)
                    else:
                        selector.unregister(key.fileobj)
            if last_round:
                return True
    return False
