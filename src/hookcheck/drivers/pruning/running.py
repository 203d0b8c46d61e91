"""What builds, nodes and clusters are using now. It needs no record of use, so it serves every release."""

import json
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

from hookcheck.drivers.kind.home import Home, homes
from hookcheck.drivers.locks import is_locked, locked
from hookcheck.drivers.sandbox.keeper.order import RECORD
from hookcheck.model.errors import RuntimeUnavailableError


def is_building(images: Path, held: ExitStack) -> bool:
    """The lock of each build that is not under way goes to `held`."""
    is_busy = False
    for lock in sorted(set(images.glob(".*.lock")) - {images / ".unused.lock"}):
        try:
            held.enter_context(locked(lock, wait=False))
        except BlockingIOError:
            is_busy = True
    return is_busy


def is_starting_cluster(root: Path) -> bool:
    return any(not home.ready.exists() for home in _live_clusters(root))


def named_by_nodes_and_clusters(root: Path, names: set[str]) -> set[str]:
    settings = [*_keepers_orders(root / "nodes")]
    for home in _live_clusters(root):
        for file in (home.ready, home.path / "storage.conf"):  # They name the programs, and Podman's store.
            with suppress(FileNotFoundError):
                settings.append(file.read_bytes())
    return {name for name in names if any(name.encode() in text for text in settings)}


def _live_clusters(root: Path) -> list[Home]:
    gate = root / "clusters"
    return [home for home in homes(gate) if is_locked(home.path)] if gate.is_dir() else []


def _keepers_orders(nodes: Path) -> Iterator[bytes]:
    """A keeper's command line has the layers of its node."""
    if not nodes.is_dir():
        return
    with locked(nodes):  # No keeper is then between making its directory and writing its record.
        directories = sorted(nodes.glob("hookcheck-*"))
    for directory in filter(is_locked, directories):
        order = b""
        with suppress(FileNotFoundError, ProcessLookupError, ValueError):
            keeper = int(json.loads((directory / RECORD).read_text())["keeper"])
            order = Path(f"/proc/{keeper}/cmdline").read_bytes()
        if directory.name.encode() in order:
            yield order
        elif (directory / RECORD).exists() and is_locked(directory):  # Or else it has just ended.
            raise RuntimeUnavailableError(
                f"The keeper of {directory} is out of sight, so the images of its node are not known.",
                "Run this where the node started, or when it has ended.",
            )
