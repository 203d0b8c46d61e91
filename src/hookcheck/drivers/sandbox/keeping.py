"""Lets a node outlive its run."""

import os
import shlex
import subprocess
import threading
from collections.abc import Mapping
from pathlib import Path

from hookcheck.drivers.sandbox.keeper.order import KEEP

ENTRANCE = "enter"
# The test comes first, as a process of this machine can be given the id of an init that has ended.
_SCRIPT = """\
if ! grep -qs {name} /proc/{init}/cgroup; then
    echo 'This node has stopped. The files that it changed are in {upper}' >&2
    exit 1
fi
[ $# -gt 0 ] || set -- bash -l
exec nsenter --target {init} --user --mount --pid --net --uts --ipc --cgroup -- \\
    /usr/bin/env -i --chdir=/ TERM="$TERM" {variables} "$@"
"""


def keep(keeper: subprocess.Popen[bytes], directory: Path, init: int, upper: Path, env: Mapping[str, str]) -> str:
    """Tell the keeper to stay until it gets a signal. Returns the command that enters the node."""
    entrance = directory / ENTRANCE
    if not entrance.exists():
        variables = shlex.join(f"{name}={value}" for name, value in env.items())
        entrance.write_text(_SCRIPT.format(name=directory.name, init=init, upper=upper, variables=variables))
        assert keeper.stdin
        keeper.stdin.write(KEEP)
        for pipe in filter(None, (keeper.stdin, keeper.stdout, keeper.stderr)):
            pipe.close()
        threading.Thread(target=keeper.wait, daemon=True).start()
    return shlex.join([*(["sudo"] if "SUDO_USER" in os.environ and not os.geteuid() else []), "sh", str(entrance)])
