"""Admits a machine that is marked for tests and has what a run needs."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from hookcheck.drivers.process import last_lines
from hookcheck.drivers.ssh.connection import Connection, connect
from hookcheck.drivers.ssh.node import SshNode
from hookcheck.model.errors import RuntimeUnavailableError, UsageError
from hookcheck.model.node import Capability, NodeSpec, Progress

_MARKER = "/etc/hookcheck-node"
_CLEAR_WORKSPACE = ("rm", "-rf", "--one-file-system", "/var/lib/hookcheck")  # It holds a run's bundle and values.
_SECONDS = 60


class SshDriver:
    name = "ssh"
    throwaway = False
    hookcheck_capabilities = frozenset({Capability.REBOOT})

    @contextmanager
    def node(self, spec: NodeSpec, progress: Progress) -> Iterator[SshNode]:
        host = spec.address
        if not host:
            raise UsageError("The ssh driver has no default host.", "Name a test machine with --hookcheck-ssh HOST.")
        with connect(host) as connection, TemporaryDirectory(prefix="hookcheck-") as scratch:
            _require_marker(connection)
            progress(f"listing the files of {host}")
            node = SshNode(connection, _way_to_root(connection), Path(scratch))
            _require_python(node, host)
            node.stand_ins = _ansible_stand_ins(node, host, spec.ansible) if spec.ansible else ()
            node.run(_CLEAR_WORKSPACE, timeout=_SECONDS)
            try:
                yield node
            finally:
                if not node.kept:
                    node.run(_CLEAR_WORKSPACE, timeout=_SECONDS)


def _require_marker(connection: Connection) -> None:
    host = connection.host
    done = connection.run(["test", "-f", _MARKER], timeout=_SECONDS)
    if done.code == 1:
        raise RuntimeUnavailableError(
            f"{host} has no {_MARKER}, so nothing was run on it.",
            f"Hooks change a machine for good. If this one is only for tests, run `sudo touch {_MARKER}` there.",
        )
    if done.code:
        raise RuntimeUnavailableError(
            f"Cannot log in to {host}: {last_lines(done.stderr) or 'it did not answer'}",
            f"Make `ssh {host} true` work without a prompt.",
        )


def _way_to_root(connection: Connection) -> tuple[str, ...]:
    for prefix in ((), ("sudo", "-n")):
        if connection.run([*prefix, "id", "-u"], timeout=_SECONDS).stdout == b"0\n":
            return prefix
    raise RuntimeUnavailableError(
        f"Cannot become root on {connection.host}.",
        "Log in as root, or as a user with sudo and no password. The login must print nothing.",
    )


def _require_python(node: SshNode, host: str) -> None:
    if node.run(["python3", "-c", ""], timeout=_SECONDS).code:
        raise RuntimeUnavailableError(f"{host} has no python3, which reads its state.", "Install python3 there.")


def _ansible_stand_ins(node: SshNode, host: str, series: str) -> tuple[str, ...]:
    done = node.run(["ansible-playbook", "--version"], timeout=_SECONDS)
    version = re.search(rb"\d+\.\d+\.\d+", done.stdout)
    if done.code or not version:
        raise RuntimeUnavailableError(
            f"{host} has no working ansible-playbook: {last_lines(done.stderr, 1)}",
            f"The controller runs on the machine itself. Install ansible-core {series} there, for all users, "
            "with the collections that the bundle uses.",
        )
    found = version[0].decode()
    return () if found.startswith(f"{series}.") else (f"Ansible {found}, which {host} has, in place of {series}",)
