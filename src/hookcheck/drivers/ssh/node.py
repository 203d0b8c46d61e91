"""Runs commands as root on a real machine."""

import shlex
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from hookcheck.drivers.process import ROOT_ENVIRONMENT, last_lines
from hookcheck.drivers.ssh.changed_files import ChangedFiles
from hookcheck.drivers.ssh.connection import Connection
from hookcheck.drivers.transfer import put
from hookcheck.model.errors import HookcheckError
from hookcheck.model.node import Completed, Rebooted

_GRACE_SECONDS = 5
_READ_SECONDS = 300
_ENDED_BY_TIMEOUT = (124, 137, 255)  # Killed with its group, `timeout` leaves the client no status but its own.
_BOOT_ID = ("cat", "/proc/sys/kernel/random/boot_id")
_RETRY_SECONDS = 1
_UP = (b"running", b"degraded")


class SshNode:
    def __init__(self, connection: Connection, become_root: Sequence[str], scratch: Path) -> None:
        self.stand_ins: Sequence[str] = ()
        self.kept = False
        self._connection = connection
        self._become_root = become_root
        self._boot = self._read(_BOOT_ID)
        self._files = ChangedFiles(self._read, scratch)

    @property
    def running(self) -> bool:
        return self._connection.run(_BOOT_ID, timeout=30).stdout == self._boot

    def run(
        self,
        argv: Sequence[str],
        *,
        timeout: float,
        stdin: bytes = b"",
        env: Mapping[str, str] | None = None,
        cwd: str = "/",
    ) -> Completed:
        variables = [f"{name}={value}" for name, value in {**ROOT_ENVIRONMENT, **(env or {})}.items()]
        # The deadline is kept over there: ending the client would leave the command running.
        deadline = ["timeout", f"--kill-after={_GRACE_SECONDS}", f"{timeout:f}"]
        command = [*self._become_root, *deadline, "env", "-i", f"--chdir={cwd}", "--", *variables, *argv]
        started = time.monotonic()
        done = self._connection.run(command, timeout=timeout + 3 * _GRACE_SECONDS, stdin=stdin)
        overdue = done.code in _ENDED_BY_TIMEOUT and time.monotonic() - started >= timeout
        return replace(done, timed_out=done.timed_out or overdue)

    def reboot(self, *, timeout: float, restore: Callable[[], None]) -> Rebooted:
        host, deadline = self._connection.host, time.monotonic() + timeout
        if self.running:
            asked = self.run(["systemctl", "reboot"], timeout=timeout)
            if asked.code == 1 and self.running and self._state(_GRACE_SECONDS) in _UP:
                return Rebooted(f"{host} refused to reboot: {last_lines(asked.stderr, 1)}")
        while (boot := self._connection.run(_BOOT_ID, timeout=30)).code or boot.stdout == self._boot:
            if time.monotonic() > deadline:
                what = "did not come back" if boot.code else "did not go down"
                return Rebooted(f"{host} {what} in {timeout:g} s")
            time.sleep(_RETRY_SECONDS)
        self._boot = boot.stdout
        restore()
        if self._state(max(deadline - time.monotonic(), _GRACE_SECONDS)) in _UP:
            return Rebooted()
        jobs = self.run(["systemctl", "list-jobs", "--no-legend"], timeout=30).stdout
        return Rebooted(f"{host} did not finish its boot in {timeout:g} s:\n{last_lines(jobs)}".rstrip(":\n"))

    def _state(self, seconds: float) -> bytes:
        return self.run(["systemctl", "is-system-running", "--wait"], timeout=seconds).stdout.strip()

    def put(self, source: Path, destination: str) -> None:
        put(self, source, destination)

    def touched_paths(self) -> Sequence[str]:
        return self._files.touched_paths()

    def original(self, path: str) -> Path:
        return self._files.original(path)

    def keep(self) -> str:
        self.kept = True
        return shlex.join(["ssh", self._connection.host])

    def _read(self, argv: Sequence[str]) -> bytes:
        done = self.run(argv, timeout=_READ_SECONDS)
        if done.code or done.truncated:
            reason = "it printed too much" if done.truncated else last_lines(done.stderr) or f"exit status {done.code}"
            raise HookcheckError(f"the state of {self._connection.host} could not be read with {argv[0]}: {reason}")
        return done.stdout
