"""Removes a node: its processes, its cgroups and its directory."""

import os
from pathlib import Path

from . import cgroups


def remove(directory: Path, groups: list[Path], as_owner: list[str]) -> int:
    """Returns an exit code. `as_owner` goes before a command that needs rights over all of the node's files."""

    def run(*command: str | Path) -> int:
        argv = [*as_owner, *map(str, command)]
        return os.spawnvp(os.P_WAIT, argv[0], argv)

    code = 0
    try:
        if present := [group for group in groups if group.exists()]:
            cgroups.empty(present[0])
            code = run("find", *present, "-depth", "-type", "d", "-delete")
    finally:
        # rm copes with any depth and follows no link.
        code = run("rm", "-rf", "--one-file-system", "--", directory) or code
    return code
