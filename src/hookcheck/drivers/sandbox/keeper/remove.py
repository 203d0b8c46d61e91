"""Removes a node: its processes, its cgroups and its directory."""

import os
from pathlib import Path

from . import cgroups


def remove(directory: Path, groups: list[Path], as_owner: list[str]) -> int:
    """Returns an exit code. `as_owner` goes before a command that needs rights over all of the node's files."""
    code = 0
    try:
        code = remove_cgroups(groups, as_owner)
    finally:
        # rm copes with any depth and follows no link.
        code = _run(*as_owner, "rm", "-rf", "--one-file-system", "--", directory) or code
    return code


def remove_cgroups(groups: list[Path], as_owner: list[str]) -> int:
    """With their processes. Returns an exit code."""
    if not (present := [group for group in groups if group.exists()]):
        return 0
    cgroups.empty(present[0])
    return _run(*as_owner, "find", *present, "-depth", "-type", "d", "-delete")


def _run(*command: str | Path) -> int:
    argv = [str(word) for word in command]
    return os.spawnvp(os.P_WAIT, argv[0], argv)
