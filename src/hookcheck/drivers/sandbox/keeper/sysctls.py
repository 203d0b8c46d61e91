"""Private, writable copies of the sysctls that the kernel keeps for the whole machine, or that it lacks.

The kernel refuses a node's writes to them, mounts or no mounts. The copies are there so that correct hooks succeed.
"""

import os
import re
from contextlib import suppress
from pathlib import Path

from . import linux, settings
from .settings import Setting

_ROOT = "/proc/sys/"
_COPIES = "sysctls"
_UNLIMITED = str(2**31 - 1)  # What each key under `user` starts as.
_NAMESPACED = ("net", "user")
# A network namespace lacks some keys of these directories, or cannot write them. Its own keys are mounted back.
_MIXED = (
    *("net", "net/core", "net/netfilter", "net/ipv4", "net/ipv4/route", "net/ipv6/route"),
    *("net/ipv4/neigh", "net/ipv4/neigh/default", "net/ipv6/neigh", "net/ipv6/neigh/default"),
)
# These depend on the modules that the kernel has loaded, so they are copies on every machine.
_OF_MODULES = ("net/bridge", "net/ipv4/vs", "net/sctp", "net/mpls", "net/ipv4/tcp_congestion_control")
# These follow the node's own namespaces, or are computed when read.
_LIVE = ("kernel/hostname", "kernel/random/uuid", "fs/mqueue")
_NOT_COPIED = ("fs/binfmt_misc", "vm/stat_refresh")
_NUMBERS = re.compile(r"-?\d+(?:\t-?\d+)*")


def host_values() -> dict[str, Setting]:
    """By path. To be read before entering the node's namespaces."""
    values = {}
    pending = [*(group.name for group in Path(_ROOT).iterdir() if group.name not in _NAMESPACED), *_MIXED]
    while pending:
        directory = pending.pop()
        for entry in os.scandir(_ROOT + directory) if Path(_ROOT, directory).is_dir() else ():
            key = f"{directory}/{entry.name}"
            if key in _NOT_COPIED:
                continue
            if not entry.is_dir():
                values[entry.path] = _public_setting(entry)
            elif directory not in _MIXED:
                pending.append(key)
    return values


def reset_user_limits() -> None:
    """To be called in the node's user namespace. That outlives a boot, and so would its keys."""
    for key in Path("/proc/sys/user").glob("*"):
        with suppress(OSError):
            key.write_text(_UNLIMITED)


def _public_setting(entry: os.DirEntry[str]) -> Setting:
    """What only this machine's root may read is none of the node's business."""
    try:
        mode = entry.stat().st_mode
        value = Path(entry.path).read_bytes().decode(errors="replace").removesuffix("\n") if mode & 0o004 else "0"
    except OSError:
        return Setting("text", "")
    if not mode & 0o200:
        return Setting("fixed", value)
    is_numeric = mode & 0o004 and _NUMBERS.fullmatch(value) and not entry.name.endswith(("mask", "bitmap", "cpus"))
    return Setting("any" if is_numeric else "text", value)


def make_private(proc: str, wanted: dict[str, Setting]) -> dict[str, Setting]:
    """Mounts copies over a fresh `proc`, and returns their settings. They are put together in the working directory."""
    real, copies = Path(proc, "sys"), Path(_COPIES)
    values = {path.removeprefix(_ROOT): each for path, each in wanted.items() if path.startswith(_ROOT)}
    values["kernel/random/boot_id"] = Setting("fixed", (real / "kernel/random/uuid").read_text().strip())
    own = [key for key in (*_LIVE, *_namespaced_keys(real)) if (real / key).exists()]
    copies.mkdir(exist_ok=True)
    linux.mount("tmpfs", _COPIES, options="mode=755,size=16m,nr_inodes=65536")
    for directory in {key.rpartition("/")[0] for key in values}:
        (copies / directory).mkdir(parents=True, exist_ok=True)
    for key, setting in values.items():
        settings.write(copies / key, setting)
    (copies / "sysrq-trigger").touch()

    for key in sorted(own, key=lambda key: key == "net/ipv6"):
        if (real / key).is_dir():
            (copies / key).mkdir(parents=True, exist_ok=True)
        else:
            (copies / key).touch()
        if key == "net/ipv6":  # It comes last, as it covers the copies below it.
            for below in (f"{key}/neigh", f"{key}/route"):
                linux.bind(str(copies / below), str(real / below), linux.RECURSIVE)
        linux.bind(str(real / key), str(copies / key), linux.RECURSIVE)
    settings.seal(_COPIES)

    for top in {key.partition("/")[0] for key in values}:
        if (real / top).exists():
            linux.bind(str(copies / top), str(real / top), linux.RECURSIVE)
    if Path(proc, "sysrq-trigger").exists():
        linux.bind(str(copies / "sysrq-trigger"), f"{proc}/sysrq-trigger")
    return {_ROOT + key: values[key] for key in values.keys() - own}


def _namespaced_keys(real: Path) -> list[str]:
    keys = (f"{directory}/{path.name}" for directory in _MIXED for path in (real / directory).glob("*"))
    candidates = (key for key in keys if key not in (*_MIXED, *_OF_MODULES))
    return [key for key in candidates if (real / key).is_dir() or os.access(real / key, os.W_OK)]
