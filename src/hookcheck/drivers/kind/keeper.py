"""The process that outlives a cluster's users, however they end, and then removes the cluster."""

import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from hookcheck.drivers.kind import docker, namespace_init, podman
from hookcheck.drivers.kind.engine import Engine
from hookcheck.drivers.kind.home import Home
from hookcheck.drivers.locks import locked
from hookcheck.drivers.process import last_lines
from hookcheck.drivers.sandbox.keeper import relay
from hookcheck.model.errors import RuntimeUnavailableError

_PYTHON = (sys.executable, "-P", "-m")
_UNSHARE = ("unshare", "--net", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc")
_GLANCE = 0.2


def start(home: Home, program: str) -> tuple[Engine, int]:
    """Starts a keeper, and returns its engine and the port that the API server is to have."""
    log = home.path / "keeper.log"
    with locked(home.path) as lock, log.open("wb") as errors:
        started = subprocess.run(
            [*_PYTHON, "hookcheck.drivers.kind.keeper", home.path, program],
            cwd="/",
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=errors,
            pass_fds=[lock],
            start_new_session=True,
            check=False,
        )
        if not started.stdout:
            raise RuntimeUnavailableError(
                f"Cannot prepare {program} for a cluster.\n{last_lines(log.read_bytes())}",
                "To see what this machine lacks, run: hookcheck doctor --driver kind",
            )
    return Engine.load(home.path), int(started.stdout)


def keep(home: Home, program: str) -> None:
    signal.signal(signal.SIGTERM, lambda *_: home.dismissed.touch())
    with ExitStack() as gate:
        try:
            with (_podman if program == "podman" else _docker)(home) as (port, alive):
                print(port, flush=True)
                os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # Lets `start` return.
                while alive() and home.path.exists() and not home.dismissed.exists() and not _deserted(home, gate):
                    time.sleep(_GLANCE)
        except (OSError, RuntimeUnavailableError) as error:
            sys.exit(str(error))  # The directory stays, with this message in it, for whoever comes next.
        home.remove()


def _deserted(home: Home, gate: ExitStack) -> bool:
    """If so, the gate stays shut, so that nobody joins a cluster that is going."""
    with suppress(BlockingIOError), ExitStack() as attempt:
        attempt.enter_context(locked(home.path.parent, wait=False))
        if not home.wanted:
            gate.push(attempt.pop_all())
            return True
    return False


@contextmanager
def _podman(home: Home) -> Iterator[tuple[int, Callable[[], bool]]]:
    listener = socket.create_server(("127.0.0.1", 0))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    port = listener.getsockname()[1]
    argv = [*_UNSHARE, *_PYTHON, "hookcheck.drivers.kind.namespace_init", str(home.socket), str(port)]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as unshare:
        if not (unshare.stdout and unshare.stdout.readline()):
            raise OSError("Its namespaces could not be made.")
        podman.engine(home.path, unshare.pid).save(home.path)
        relay.serve(listener, str(home.socket), relay.MOST_TO_A_CLUSTER)
        yield port, lambda: unshare.poll() is None


@contextmanager
def _docker(home: Home) -> Iterator[tuple[int, Callable[[], bool]]]:
    with socket.create_server(("127.0.0.1", 0)) as free:  # Docker itself will listen there.
        port = free.getsockname()[1]
    engine = docker.engine(home.path, os.environ)
    engine.save(home.path)
    namespace_init.serve(home.socket, port)
    try:
        yield port, lambda: True
    finally:
        # With nothing from the cluster's directory: the cache may have been deleted.
        docker.remove(replace(engine, env={**engine.env, "PATH": os.environ["PATH"]}))


if __name__ == "__main__" and not os.fork():  # As an orphan, it is no run's to wait for.
    keep(Home(Path(sys.argv[1])), sys.argv[2])
