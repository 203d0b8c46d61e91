"""Runs commands in a sandbox node."""

import itertools
import os
import select
import signal
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from hookcheck.drivers.process import ROOT_ENVIRONMENT, execute, system_env
from hookcheck.drivers.sandbox import booting
from hookcheck.drivers.sandbox.gauge import Gauge
from hookcheck.drivers.sandbox.host import NAMESPACES
from hookcheck.drivers.sandbox.keeper import linux
from hookcheck.drivers.sandbox.keeper.cgroups import INNER
from hookcheck.drivers.sandbox.node_config import NodeConfig
from hookcheck.drivers.sandbox.overlay import Overlay
from hookcheck.drivers.transfer import put
from hookcheck.model.errors import RuntimeUnavailableError
from hookcheck.model.node import Completed, Node, Rebooted

_JOIN_CGROUPS = 'until [ "$1" = -- ]; do echo $$ > "$1/cgroup.procs" || exit; shift; done; shift; umask 022; exec "$@"'
_BOOT_SECONDS = 100  # systemd gives up on most units after 90.
_NOT_RUNNING = Completed(255, b"", b"The node is no longer running.\n")


@dataclass(frozen=True, slots=True)
class NamespaceHandles:
    """Open descriptors of a node. A process id would not do: after a reboot, a host process can be given it."""

    pid: int
    init: int
    by_kind: Mapping[str, int]

    def has_ended(self, *, within: float = 0) -> bool:
        ended = select.poll()
        ended.register(self.init, select.POLLIN)
        return bool(ended.poll(within * 1000))

    def nsenter_options(self) -> list[str]:
        held = f"/proc/{os.getpid()}/fd"
        return [f"--{'mount' if kind == 'mnt' else kind}={held}/{fd}" for kind, fd in self.by_kind.items()]


@contextmanager
def hold_namespaces(pid: int) -> Iterator[NamespaceHandles]:
    with ExitStack() as stack:

        def held(fd: int) -> int:
            stack.callback(os.close, fd)
            return fd

        init = held(linux.pidfd_open(pid))
        yield NamespaceHandles(
            pid, init, {kind: held(os.open(f"/proc/{pid}/ns/{kind}", os.O_RDONLY)) for kind in NAMESPACES}
        )


@dataclass(frozen=True, slots=True)
class Keeper:
    """What a node asks of those who made it."""

    keep: Callable[[int, Mapping[str, str]], str]  # Given the id of its init, and the environment of its commands.
    restart: Callable[[], int]  # Returns the id of a new init, which waits to be booted.
    prove: Callable[[Node], None]  # Raises `RuntimeUnavailableError` unless it is isolated.


class SandboxNode:
    def __init__(
        self,
        cgroups: Sequence[Path],
        overlay: Overlay,
        config: NodeConfig,
        keeper: Keeper,
    ) -> None:
        self.stand_ins: Sequence[str] = config.stand_ins
        self._namespaces: NamespaceHandles | None = None
        self._held = ExitStack()
        self._init = 0
        self._cgroup, *self._legacy_cgroups = (cgroup / INNER for cgroup in cgroups)
        self._environment = {**ROOT_ENVIRONMENT, **config.environment}
        self._keeper = keeper
        self._overlay = overlay
        self._serial = itertools.count(1)
        self._gauge = Gauge(config.bounds, cgroups, overlay.upper)

    def attach(self, init: int) -> None:
        """Commands go to the namespaces of this process from now on, if they prove to be isolated."""
        self._init, self._namespaces = init, self._held.enter_context(hold_namespaces(init))
        try:
            self._keeper.prove(self)
        except RuntimeUnavailableError:
            self.close()
            raise

    def close(self) -> None:
        """Forget the descriptors before they are closed, as their numbers will be used again."""
        self._namespaces = None
        self._held.close()

    @property
    def running(self) -> bool:
        return self._namespaces is not None and not self._namespaces.has_ended()

    def reboot(self, *, timeout: float, restore: Callable[[], None]) -> Rebooted:
        warnings = booting.shut_down(self, self._namespaces, timeout) if self._namespaces else ()
        self.close()  # The old overlay must be gone before its files are mounted again.
        try:
            self.attach(self._keeper.restart())
        except RuntimeUnavailableError as error:
            return Rebooted(f"the node could not be started again. {error.cause}", warnings)
        restore()
        return Rebooted(booting.start_again(self, min(timeout, _BOOT_SECONDS)), warnings)

    def run(
        self,
        argv: Sequence[str],
        *,
        timeout: float,
        stdin: bytes = b"",
        env: Mapping[str, str] | None = None,
        cwd: str = "/",
    ) -> Completed:
        if self._namespaces is None or not self.running:
            return _NOT_RUNNING
        # `env` is applied inside: given to nsenter, a variable such as LD_PRELOAD would act on this machine.
        variables = [f"{name}={value}" for name, value in {**self._environment, **(env or {})}.items()]
        inside = ["/usr/bin/env", "-i", f"--chdir={cwd}", "--", *variables, *argv]
        # A cgroup for each command lets its deadline end what it detached, too.
        cgroup = self._cgroup / f"command-{next(self._serial)}"
        cgroup.mkdir()
        join = ["sh", "-c", _JOIN_CGROUPS, "join", str(cgroup), *map(str, self._legacy_cgroups), "--"]
        enter = [*join, "nsenter", *self._namespaces.nsenter_options(), "--"]
        try:
            stop = partial(self._kill_command, cgroup)
            return execute([*enter, *inside], timeout=timeout, stdin=stdin, env=system_env(), stop=stop)
        finally:
            with suppress(OSError):  # A cgroup that still holds a daemon goes with the node.
                cgroup.rmdir()

    def _kill_command(self, cgroup: Path, nsenter: int) -> None:
        # nsenter is spared to reap its child. The node cannot end while that waits for this machine's init.
        with suppress(OSError):
            (self._cgroup.parent / "cgroup.procs").write_text(str(nsenter))
        (cgroup / "cgroup.kill").write_text("1")
        os.kill(nsenter, signal.SIGCONT)

    def bounds_reached(self) -> Mapping[str, int]:
        return self._gauge.reached()

    def put(self, source: Path, destination: str) -> None:
        put(self, source, destination)

    def keep(self) -> str:
        return self._keeper.keep(self._init, ROOT_ENVIRONMENT)

    def touched_paths(self) -> Sequence[str]:
        return self._overlay.touched_paths()

    def original(self, path: str) -> Path:
        return self._overlay.original(path)
