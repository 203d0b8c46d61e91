"""Maps a node's accounts to this machine's ids. As a program, runs a command as root of those accounts."""

import os
import sys
from pathlib import Path
from typing import NoReturn

from . import linux


def map_ids(pid: int, uid_map: str, gid_map: str) -> None:
    for kind, lines in (("uid", uid_map), ("gid", gid_map)):
        if os.geteuid() == 0:
            Path(f"/proc/{pid}/{kind}_map").write_text(lines)
        elif os.spawnlp(os.P_WAIT, f"new{kind}map", f"new{kind}map", str(pid), *lines.split()):
            raise OSError(f"new{kind}map refused the ids in /etc/sub{kind}")


def main(uid_map: str, gid_map: str, *argv: str) -> NoReturn:
    waiting, unshared = os.pipe()
    if (mapper := os.fork()) == 0:
        os.close(unshared)
        try:
            if os.read(waiting, 1):
                map_ids(os.getppid(), uid_map, gid_map)
                os._exit(0)
        except OSError as error:
            print(error, file=sys.stderr, flush=True)
        os._exit(1)
    linux.unshare(linux.NEW_USER)
    os.write(unshared, b"!")
    if os.waitpid(mapper, 0)[1]:
        sys.exit(1)
    os.execvp(argv[0], argv)
