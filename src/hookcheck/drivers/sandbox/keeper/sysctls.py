"""Private, writable copies of the sysctls that the kernel keeps for the whole machine.

The kernel refuses a node's writes to them, mounts or no mounts. The copies are there so that correct hooks succeed.
"""

import os
from contextlib import suppress
from pathlib import Path

from . import linux

_COPIES = "sysctls"
_UNLIMITED = str(2**31 - 1)  # What each key under `user` starts as.
_NAMESPACED = ("net", "user")
# A network namespace lacks some keys of these directories, or cannot write them. Its own keys are mounted back.
_MIXED = ("net/core", "net/ipv4", "net/ipv4/neigh", "net/ipv4/neigh/default", "net/netfilter")
# These follow the node's own namespaces, or are computed when read.
_LIVE = ("kernel/hostname", "kernel/random/uuid", "fs/mqueue")
_NOT_COPIED = ("fs/binfmt_misc", "vm/stat_refresh")


def host_values() -> dict[str, bytes]:
    """By path below /proc/sys. To be read before entering the node's namespaces."""
    values = {}
    pending = [*(group.name for group in Path("/proc/sys").iterdir() if group.name not in _NAMESPACED), *_MIXED]
    while pending:
        directory = pending.pop()
        for entry in os.scandir(f"/proc/sys/{directory}") if Path("/proc/sys", directory).is_dir() else ():
            key = f"{directory}/{entry.name}"
            if key in _NOT_COPIED:
                continue
            if not entry.is_dir():
                values[key] = _public_value(entry)
            elif directory not in _MIXED:
                pending.append(key)
    return values


def reset_user_limits() -> None:
    """To be called in the node's user namespace. That outlives a boot, and so would its keys."""
    for key in Path("/proc/sys/user").glob("*"):
        with suppress(OSError):
            key.write_text(_UNLIMITED)


def _public_value(entry: os.DirEntry[str]) -> bytes:
    """What only this machine's root may read is none of the node's business."""
    try:
        return Path(entry.path).read_bytes() if entry.stat().st_mode & 0o004 else b"0\n"
    except OSError:
        return b"\n"


def make_private(proc: str, values: dict[str, bytes]) -> None:
    """Mount copies of `values` over a fresh `proc`. They are put together in the working directory."""
    real, copies = Path(proc, "sys"), Path(_COPIES)
    values = {**values, "kernel/random/boot_id": (real / "kernel/random/uuid").read_bytes()}
    copies.mkdir(exist_ok=True)
    linux.mount("tmpfs", _COPIES, options="mode=755,size=16m,nr_inodes=65536")
    for directory in {key.rpartition("/")[0] for key in values}:
        (copies / directory).mkdir(parents=True, exist_ok=True)
    for key, value in {**values, "sysrq-trigger": b""}.items():
        (copies / key).write_bytes(value)

    for key in (*_LIVE, *_namespaced_keys(real)):
        if (real / key).is_dir():
            (copies / key).mkdir(parents=True, exist_ok=True)
        elif (real / key).exists():
            (copies / key).touch()
        else:
            continue
        linux.bind(str(real / key), str(copies / key))
    # With no inode to spare, a misspelt key fails as it does on a real node.
    usage = os.statvfs(copies)
    linux.mount("tmpfs", _COPIES, linux.REMOUNT, f"nr_inodes={usage.f_files - usage.f_ffree}")

    for top in {"/".join(key.split("/")[: 2 if key.startswith("net/") else 1]) for key in values}:
        if (real / top).exists():
            linux.bind(str(copies / top), str(real / top), linux.RECURSIVE)
    if Path(proc, "sysrq-trigger").exists():
        linux.bind(str(copies / "sysrq-trigger"), f"{proc}/sysrq-trigger")


def _namespaced_keys(real: Path) -> list[str]:
    keys = (f"{directory}/{path.name}" for directory in _MIXED for path in (real / directory).glob("*"))
    return [key for key in keys if key not in _MIXED and ((real / key).is_dir() or os.access(real / key, os.W_OK))]
