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
from hookcheck.drivers.sandbox.host import NAMESPACES
from hookcheck.drivers.sandbox.keeper.cgroups import INNER
from hookcheck.drivers.sandbox.node_config import NodeConfig
from hookcheck.drivers.sandbox.overlay import Overlay
from hookcheck.drivers.transfer import put
from hookcheck.model.node import Completed

_JOIN_CGROUPS = 'until [ "$1" = -- ]; do echo $$ > "$1/cgroup.procs" || exit; shift; done; shift; umask 022; exec "$@"'
_NOT_RUNNING = Completed(255, b"", b"The node is no longer running.\n")


@dataclass(frozen=True, slots=True)
class NamespaceHandles:
    """Open descriptors of a node. A process id would not do: after a reboot, a host process can be given it."""

    init: int
    by_kind: Mapping[str, int]

    def nsenter_options(self) -> list[str]:
        held = f"/proc/{os.getpid()}/fd"
        return [f"--{'mount' if kind == 'mnt' else kind}={held}/{fd}" for kind, fd in self.by_kind.items()]


@contextmanager
def hold_namespaces(pid: int) -> Iterator[NamespaceHandles]:
    with ExitStack() as stack:

        def held(fd: int) -> int:
            stack.callback(os.close, fd)
            return fd

        init = held(os.pidfd_open(pid))
        yield NamespaceHandles(
            init, {kind: held(os.open(f"/proc/{pid}/ns/{kind}", os.O_RDONLY)) for kind in NAMESPACES}
        )


class SandboxNode:
    def __init__(
        self,
        namespaces: NamespaceHandles,
        cgroups: Sequence[Path],
        overlay: Overlay,
        config: NodeConfig,
        keep: Callable[[Mapping[str, str]], str],
    ) -> None:
        self.stand_ins: Sequence[str] = config.stand_ins
        self._namespaces: NamespaceHandles | None = namespaces
        self._cgroup, *self._legacy_cgroups = (cgroup / INNER for cgroup in cgroups)
        self._environment = {**ROOT_ENVIRONMENT, **config.environment}
        self._keep = keep
        self._overlay = overlay
        self._serial = itertools.count(1)

    def close(self) -> None:
        """Forget the descriptors before they are closed, as their numbers will be used again."""
        self._namespaces = None

    @property
    def running(self) -> bool:
        if self._namespaces is None:
            return False
        ended = select.poll()
        ended.register(self._namespaces.init, select.POLLIN)
        return not ended.poll(0)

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

    def put(self, source: Path, destination: str) -> None:
        put(self, source, destination)

    def keep(self) -> str:
        return self._keep(ROOT_ENVIRONMENT)

    def touched_paths(self) -> Sequence[str]:
        return self._overlay.touched_paths()

    def original(self, path: str) -> Path:
        return self._overlay.original(path)
