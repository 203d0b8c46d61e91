"""What systemd is asked to do, whether or not it agrees, and which units end, whatever ends them."""

from __future__ import annotations

import os
import re
import signal
import socket
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from . import dbus, inotify
from .log import Log

_PRIVATE_SOCKET = Path("/run/systemd/private")
_HIDDEN_SOCKET = Path("/run/hookcheck/systemd-private")
_RECORDS = "/run/systemd/units"
_INVOCATION = "invocation:"
_UNIT_OBJECT = "/org/freedesktop/systemd1/unit/"
_VERBS = {
    "Stop": "stop",
    "Restart": "restart",
    "TryRestart": "restart",
    "ReloadOrRestart": "restart",
    "ReloadOrTryRestart": "restart",
    "Reload": "reload",
    "Kill": "kill",
    "QueueSignal": "kill",
    "Freeze": "stop",
    "Disable": "disable",
    "Mask": "mask",
    "Reenable": "enable",
    "Start": "start",
}
_GENTLE_SIGNALS = (0, signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2, signal.SIGCONT)
_POWER_CALL = re.compile(r"(Reboot|SoftReboot|PowerOff|Halt|KExec|Exit)(WithFlags)?")
_POWER_UNIT = re.compile(
    r"(systemd-)?(reboot|soft-reboot|poweroff|halt|kexec|exit|ctrl-alt-del|runlevel[06])\.(target|service)"
)
_COMES_BACK = re.compile(r"reboot|kexec|ctrl-alt-del|runlevel6", re.IGNORECASE)
_POWER_COMMAND = re.compile(
    r"(^|[;&|] *|-c )(\S*/)?((systemctl( -\S+)* )?(reboot|poweroff|halt|kexec)|shutdown(?! -[ck]))($|[ ;&|])"
)


class Requests:
    """Root's systemctl talks to systemd on a private socket, and uses the bus only if that is missing."""

    def __init__(self, log: Log, may_hide_socket: bool) -> None:
        self._log = log
        self._may_hide_socket = may_hide_socket
        self._monitor: dbus.Monitor | None = None
        self._connect()
        if not self._monitor:
            raise SystemExit("the node has no system bus to listen to: install dbus in its image")

    def fileno(self) -> int:
        return self._monitor.socket.fileno() if self._monitor else -1

    def renew(self) -> None:
        """Hears the step out, and listens for the next."""
        if self._monitor:
            self._follow(self._monitor.calls_until_now())
        self._connect()
        if not self._monitor and _is_up():
            raise SystemExit("the system bus is gone")

    def _connect(self) -> None:
        """A restart of the bus drops its monitors, and `daemon-reexec` makes the private socket again."""
        with suppress(OSError):
            self._monitor = self._monitor or dbus.Monitor(("org.freedesktop.systemd1", "org.freedesktop.login1"))
            if self._may_hide_socket:
                _HIDDEN_SOCKET.parent.mkdir(exist_ok=True)
                _PRIVATE_SOCKET.rename(_HIDDEN_SOCKET)

    def close(self) -> None:
        self._monitor = None
        if self._may_hide_socket:
            with suppress(OSError):
                os.link(_HIDDEN_SOCKET, _PRIVATE_SOCKET)
                _HIDDEN_SOCKET.unlink()

    def read(self) -> None:
        if self._monitor:
            self._follow(self._monitor.calls())

    def _follow(self, calls: Iterator[dbus.Call]) -> None:
        try:
            for call in calls:
                with suppress(LookupError, TypeError, ValueError):  # systemd refuses a malformed call, too.
                    self._hear(call)
        except socket.timeout:  # noqa: UP041 (not yet a TimeoutError in Python 3.8)
            raise SystemExit("the system bus does not answer") from None
        except OSError:
            self.close()

    def _hear(self, call: dbus.Call) -> None:
        if _POWER_CALL.fullmatch(call.member):
            self._log.add("reboot", "machine", final=not _COMES_BACK.search(call.member))
        elif call.member == "ScheduleShutdown" and not call.arguments[0].startswith("dry-"):
            self._log.add("reboot", "machine", deferred=True)
        elif call.member == "StartTransientUnit":
            if any(_POWER_COMMAND.search(command) for command in _commands(call.arguments)):
                self._log.add("reboot", "machine", deferred=True)
        else:
            for verb, unit in _requests(call):
                if verb in ("start", "restart") and _POWER_UNIT.fullmatch(unit):
                    self._log.add("reboot", "machine", final=not _COMES_BACK.search(unit))
                else:
                    self._log.add(verb, "unit", unit)


def _is_up() -> bool:
    """As opposed to shutting down, which ends the bus."""
    state = subprocess.run(["systemctl", "is-system-running"], capture_output=True, check=False).stdout
    return state.strip() in (b"running", b"degraded")


def _requests(call: dbus.Call) -> Iterator[tuple[str, str]]:
    action, arguments = call.member.partition("Unit")[0], call.arguments
    if call.path.startswith(_UNIT_OBJECT):
        unit = re.sub("_([0-9a-f]{2})", lambda code: chr(int(code[1], 16)), call.path[len(_UNIT_OBJECT) :])
        arguments = [unit, *arguments]
    if action in ("Enqueue", "EnqueueJob"):
        action = arguments[1].title().replace("-", "")
    if verb := _VERBS.get(action):
        if verb == "kill" and arguments[2] in _GENTLE_SIGNALS:
            verb = "reload"
        for unit in arguments[0] if isinstance(arguments[0], list) else arguments[:1]:
            yield verb, str(unit)


def _commands(arguments: list[Any]) -> Iterator[str]:
    _, _, own, auxiliary = arguments
    for properties in (own, *(properties for _, properties in auxiliary)):
        for name, value in properties:
            if name.startswith("ExecStart"):
                yield from (" ".join(command[1]) for command in value)


class Endings:
    """systemd keeps a link for each unit that runs. Unlike the journal, no setting turns that off."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._inotify = inotify.Inotify()
        self._inotify.watch(_RECORDS, inotify.DELETE)
        self._running: set[str] = set()
        self.renew()

    def fileno(self) -> int:
        return self._inotify.fd

    def renew(self) -> None:
        """Only what runs between steps counts: a unit that a step starts may well end by itself."""
        running = {link.name for link in Path(_RECORDS).iterdir() if link.name.startswith(_INVOCATION)}
        self.read()  # After the listing, or a unit that ends in between would be in neither.
        self._running = running

    def read(self) -> None:
        for _, path in self._inotify.events():
            name = path.rpartition("/")[2]
            if name in self._running:
                self._running.remove(name)
                self._log.add("stop", "unit", name[len(_INVOCATION) :], consequence=True)
