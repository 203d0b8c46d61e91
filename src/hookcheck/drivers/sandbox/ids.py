"""The user and group ids that a node's accounts have on this machine."""

import os
import stat
from dataclasses import dataclass
from pathlib import Path

from hookcheck.model.errors import RuntimeUnavailableError

# In the range that systemd sets aside for containers, and above what useradd gives out as subordinate ids.
_FIRST = 0x686B0000
_COUNT = 65536


@dataclass(frozen=True, slots=True)
class IdRange:
    first: int
    count: int = _COUNT

    @classmethod
    def choose(cls, own_uid_map: str) -> "IdRange":
        for line in own_uid_map.splitlines():
            start, _, length = map(int, line.split())
            if start <= _FIRST and start + length >= _FIRST + _COUNT:
                return cls(_FIRST)
        raise RuntimeUnavailableError(
            "hookcheck is itself in a user namespace, which has no ids to spare for a node.",
            "Run it outside this rootless container, or in one started by root with --privileged.",
        )

    def adopt(self, tree: Path) -> None:
        """Give a trusted tree that has ordinary ids to the node's accounts of the same numbers."""
        below = (Path(parent, name) for parent, directories, files in os.walk(tree) for name in directories + files)
        for path in (tree, *below):
            status = path.lstat()
            if status.st_uid >= self.first:  # Another link to a file that is done.
                continue
            os.lchown(path, self.first + status.st_uid, self.first + status.st_gid % self.count)
            if status.st_mode & (stat.S_ISUID | stat.S_ISGID):  # chown clears them.
                path.chmod(stat.S_IMODE(status.st_mode))
