"""The first process of Podman's namespaces. It ends when its input does, and the kernel then ends all the others."""

import os
import signal
import socket
import sys
import threading
from contextlib import suppress
from pathlib import Path

from hookcheck.drivers.sandbox.keeper import linux, relay

_PODMAN_WRITES = ("/run", "/dev/shm", "/var/lib/containers", "/var/lib")


def main(entrance: Path, port: int) -> None:
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # Reaps the orphans.
    covered = [each for each in map(Path, _PODMAN_WRITES) if each.is_dir() and not entrance.is_relative_to(each)]
    for directory in covered:
        linux.mount("tmpfs", str(directory))
    _mend_resolver_link(covered)
    relay.listen([0])[0].close()  # Brings the loopback up.
    serve(entrance, port)
    print("ready", flush=True)
    sys.stdin.read()


def _mend_resolver_link(covered: list[Path]) -> None:
    """systemd-resolved and NetworkManager link /etc/resolv.conf into /run. aardvark-dns 1.12 cannot start without it.

    The file is empty, as no name server is in reach.
    """
    target = Path(os.path.realpath("/etc/resolv.conf"))
    if any(target.is_relative_to(directory) for directory in covered):
        target.parent.mkdir(parents=True, exist_ok=True)
        target.touch()


def serve(entrance: Path, port: int) -> None:
    """Carries connections from a Unix socket to the API server, as long as this process lasts."""
    listener = socket.create_server(str(entrance), family=socket.AF_UNIX)

    def carry(client: socket.socket) -> None:
        with suppress(OSError), client, socket.create_connection(("127.0.0.1", port)) as server:
            server.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            relay.splice(client, server)

    def accept() -> None:
        while True:
            with suppress(ConnectionError):
                threading.Thread(target=carry, args=(listener.accept()[0],), daemon=True).start()

    threading.Thread(target=accept, daemon=True).start()


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
