"""Finds the nodes that no run owns. A keeper locks its node's directory for as long as it lives."""

import json
import os
import re
import signal
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from hookcheck.drivers.locks import locked
from hookcheck.drivers.sandbox.keeper.order import RECORD
from hookcheck.drivers.sandbox.keeper.remove import remove
from hookcheck.drivers.sandbox.keeping import ENTRANCE
from hookcheck.model.errors import RuntimeUnavailableError


def sweep_nodes(nodes: Path, as_owner: tuple[str, ...], *, kept: bool) -> Iterator[str]:
    with locked(nodes):  # No keeper is then between making its directory and locking it.
        directories = sorted(path for path in nodes.iterdir() if re.fullmatch("hookcheck-[0-9a-f]{12}", path.name))
    for directory in directories:
        with suppress(FileNotFoundError):  # Its keeper has just removed it.
            if _abandoned(directory):
                _remove(directory, as_owner)
                yield f"Removed the abandoned node {directory.name}."
            elif (directory / ENTRANCE).exists() and kept:
                _dismiss(directory)
                yield f"Removed the kept node {directory.name}."
            elif (directory / ENTRANCE).exists():
                yield f"Left the kept node {directory.name}. To remove it: hookcheck clean --kept"


def _abandoned(directory: Path) -> bool:
    with suppress(BlockingIOError), locked(directory, wait=False):
        return directory.is_dir() and not directory.is_symlink()
    return False


def _remove(directory: Path, as_owner: tuple[str, ...]) -> None:
    cgroups = []
    with suppress(FileNotFoundError, ValueError):  # The record is written before any cgroup is made.
        cgroups = [Path(cgroup) for cgroup in json.loads((directory / RECORD).read_text())["cgroups"]]
    if remove(directory, [cgroup for cgroup in cgroups if cgroup.name == directory.name], list(as_owner)):
        raise RuntimeUnavailableError(f"Cannot remove all of {directory}.", "Run this as the user who started it.")


def _dismiss(directory: Path) -> None:
    keeper = int(json.loads((directory / RECORD).read_text())["keeper"])
    command = Path(f"/proc/{keeper}/cmdline")
    if not command.exists() or directory.name.encode() not in command.read_bytes():
        raise RuntimeUnavailableError(f"The keeper of {directory} is out of sight.", "Run this where the node started.")
    os.kill(keeper, signal.SIGTERM)
    with suppress(FileNotFoundError), locked(directory):
        pass
