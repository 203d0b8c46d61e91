"""Runs command lines on a host, over one shared connection."""

import os
import shlex
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from tempfile import TemporaryDirectory

from hookcheck.drivers.host_packages import install_advice
from hookcheck.drivers.process import execute
from hookcheck.model.errors import RuntimeUnavailableError
from hookcheck.model.node import Completed

# These override the user's configuration, which otherwise applies.
_SETTINGS = (
    "BatchMode=yes",
    "ConnectTimeout=20",
    "ServerAliveInterval=5",
    "RequestTTY=no",
    "RemoteCommand=none",
    "ControlMaster=auto",
    "ControlPersist=60",
    # The code under test is root over there, and must find no way back.
    "ForwardAgent=no",
    "ForwardX11=no",
    "GSSAPIDelegateCredentials=no",
    "ClearAllForwardings=yes",
    "Tunnel=no",
)


@dataclass(frozen=True, slots=True)
class Connection:
    host: str
    client: tuple[str, ...]

    def run(self, argv: Sequence[str], *, timeout: float, stdin: bytes = b"") -> Completed:
        """As the user who logs in. The exit status 255 may be the client's own."""
        command = [*self.client, "--", self.host, shlex.join(argv)]
        return execute(command, timeout=timeout, stdin=stdin, env=os.environ)


@contextmanager
def connect(host: str) -> Iterator[Connection]:
    program = shutil.which("ssh")
    if not program:
        raise RuntimeUnavailableError("There is no ssh on the PATH.", install_advice(["ssh"]))
    # Not under TMPDIR, which may be longer than a socket's path can be.
    with TemporaryDirectory(prefix="hookcheck-ssh-", dir="/tmp") as directory:
        client = (program, *(f"-o{setting}" for setting in (*_SETTINGS, f"ControlPath={directory}/control")))
        try:
            yield Connection(host, client)
        finally:
            execute([*client, "-O", "exit", "--", host], timeout=10, env=os.environ)
