"""Tells which files of a real machine have changed, from a listing that is taken when it is reached."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

# Always reported as touched, so that the first reading of the state holds their content.
_RECORDED = ("/etc/", "/usr/local/bin/", "/usr/local/sbin/", "/var/spool/cron/")
_NOT_SEARCHED = (
    "/var/log",
    "/var/cache",
    *(f"/var/lib/{name}" for name in ("containerd", "docker", "etcd", "kubelet")),
)
_DISKS = frozenset({"btrfs", "ext2", "ext3", "ext4", "f2fs", "vfat", "xfs", "zfs"})
_FIELDS = r"%p\0%y\0%m\0%U:%G\0%l\0%C@\0"
_UNKNOWN_CONTENT = "(the content before the run was not recorded)\n"

Read = Callable[[Sequence[str]], bytes]  # Runs a command on the machine, and returns its output.


@dataclass(frozen=True, slots=True)
class _Status:
    type: str
    mode: int
    owner: str
    target: str
    ctime: str


class ChangedFiles:
    def __init__(self, read: Read, scratch: Path) -> None:
        self._read = read
        self._scratch = scratch
        self._roots = _roots(read(["cat", "/proc/mounts"]).decode(errors="replace"))
        self._first = self._list()

    def touched_paths(self) -> list[str]:
        now = self._list()
        paths = self._first.keys() | now.keys()
        return sorted(path for path in paths if path.startswith(_RECORDED) or self._first.get(path) != now.get(path))

    def original(self, path: str) -> Path:
        """A placeholder of the type and the mode that `path` had, or a path that does not exist."""
        placeholder = self._scratch / hashlib.sha256(path.encode(errors="surrogateescape")).hexdigest()
        status = self._first.get(path)
        if status is None or placeholder.is_symlink() or placeholder.exists():
            return placeholder
        if status.type == "l":
            placeholder.symlink_to(status.target)
            return placeholder
        if status.type == "d":
            placeholder.mkdir()
        else:
            placeholder.write_text(_UNKNOWN_CONTENT)
        placeholder.chmod(status.mode)
        return placeholder

    def _list(self) -> Mapping[str, _Status]:
        pruned = [word for tree in _NOT_SEARCHED for word in ("-path", tree, "-prune", "-o")]
        output = self._read(["find", *self._roots, "-xdev", "-ignore_readdir_race", *pruned, "-printf", _FIELDS])
        fields = iter(output.decode(errors="surrogateescape").split("\0")[:-1])
        # A directory's ctime only says that its entries changed, and they speak for themselves.
        return {
            path: _Status(kind, int(mode, 8), owner, target, "" if kind == "d" else ctime)
            for path, kind, mode, owner, target, ctime in zip(*[fields] * 6, strict=True)
        }


def _roots(mounts: str) -> list[str]:
    """Where the machine's own disks are mounted."""
    skipped = tuple(f"{tree}/" for tree in (*_NOT_SEARCHED, "/dev", "/proc", "/run", "/sys"))
    rows = (line.split() for line in mounts.splitlines())
    points = {point.replace(r"\040", " ") for _, point, kind, *_ in rows if kind in _DISKS or point == "/tmp"}
    return sorted({"/", *(point for point in points if not f"{point}/".startswith(skipped))})
