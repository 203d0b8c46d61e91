"""Private, writable copies of the sysctls that the kernel keeps for the whole machine.

The kernel refuses a node's writes to them, mounts or no mounts. The copies are there so that correct hooks succeed.
"""

import os
from pathlib import Path

from . import linux
from .order import Order

_COPIES = "sysctls"
_NAMESPACED = ("net", "user")
# In a new network namespace most of this directory is missing or read-only.
_MIXED = "net/core"
# Their value is computed when read.
_LIVE = ("kernel/hostname", "kernel/random/uuid", "fs/mqueue")
_NOT_COPIED = ("fs/binfmt_misc", "vm/stat_refresh")


def copy_host_values(order: Order) -> None:
    """The directories stay with this machine's root, so that a hook cannot invent a key, as on a real node."""
    copies = order.directory / _COPIES
    groups = [group.name for group in Path("/proc/sys").iterdir() if group.name not in _NAMESPACED]
    for group in (*groups, _MIXED):
        _copy(group, copies, order.first_id)
    (copies / "kernel/random/boot_id").write_text(Path("/proc/sys/kernel/random/uuid").read_text())


def _copy(name: str, copies: Path, owner: int) -> None:
    (copies / name).mkdir(parents=True)
    for entry in os.scandir(f"/proc/sys/{name}"):
        key = f"{name}/{entry.name}"
        if key in _NOT_COPIED:
            continue
        if entry.is_dir():
            _copy(key, copies, owner)
            continue
        mode = entry.stat().st_mode & 0o777
        # What only root may read is none of the node's business.
        copy = os.open(copies / key, os.O_WRONLY | os.O_CREAT, mode)
        os.write(copy, _value(entry.path) if mode & 0o004 else b"0\n")
        if mode & 0o200:
            os.fchown(copy, owner, owner)
        os.close(copy)


def _value(path: str) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError:
        return b"\n"


def make_private(proc: str) -> None:
    """Mount the copies, which are in the working directory, over a fresh `proc`."""
    real = Path(proc, "sys")
    namespaced = [f"{_MIXED}/{key.name}" for key in (real / _MIXED).iterdir() if os.access(key, os.W_OK)]
    for key in (*_LIVE, *namespaced):
        if Path(_COPIES, key).exists():
            linux.bind(str(real / key), f"{_COPIES}/{key}")
    groups = [group.name for group in Path(_COPIES).iterdir() if group.name not in _NAMESPACED]
    for group in (*groups, _MIXED):
        linux.bind(f"{_COPIES}/{group}", str(real / group), linux.RECURSIVE)
    for key in (*real.glob("net/netfilter/*"), Path(proc, "sysrq-trigger")):
        if key.is_file() and not os.access(key, os.W_OK):
            Path(key.name).write_bytes(_value(str(key)))
            linux.bind(key.name, str(key))
