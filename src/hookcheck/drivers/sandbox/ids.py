"""The user and group ids that a node's accounts have on this machine."""

import os
import stat
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from hookcheck.drivers.sandbox.program import keeper_command
from hookcheck.model.errors import RuntimeUnavailableError

# In the range that systemd sets aside for containers, and above what useradd gives out as subordinate ids.
_FIRST = 0x686B0000
_COUNT = 65536
_NOBODY = 65534


@dataclass(frozen=True, slots=True)
class IdRange:
    uid_map: str
    gid_map: str
    rootless: bool = False

    @property
    def owner(self) -> tuple[int, int]:
        """The user and group that the node's root is on this machine."""
        return int(self.uid_map.split()[1]), int(self.gid_map.split()[1])

    @property
    def as_owner(self) -> tuple[str, ...]:
        """Goes before a command that needs rights over the files of all of a node's accounts."""
        return tuple(keeper_command("accounts", self.uid_map, self.gid_map)) if self.rootless else ()

    @property
    def recipe(self) -> object:
        return [self.uid_map, self.gid_map] if self.rootless else _FIRST

    @classmethod
    def subordinate(cls, etc: Path) -> "IdRange":
        """The node's root is the user, who can then read its files. Its other accounts are the user's subordinates."""
        import pwd  # Windows has none.

        user = str(os.geteuid())
        with suppress(KeyError):
            user = pwd.getpwuid(os.geteuid()).pw_name
        uid, gid = (_first_subordinate(etc / name, user) for name in ("subuid", "subgid"))
        return cls(f"0 {os.geteuid()} 1\n1 {uid} {_COUNT - 1}", f"0 {os.getegid()} 1\n1 {gid} {_COUNT - 1}", True)

    @classmethod
    def choose(cls, own_uid_map: str) -> "IdRange":
        for line in own_uid_map.splitlines():
            start, _, length = map(int, line.split())
            if start <= _FIRST and start + length >= _FIRST + _COUNT:
                return cls(f"0 {_FIRST} {_COUNT}", f"0 {_FIRST} {_COUNT}")
        raise RuntimeUnavailableError(
            "hookcheck is itself in a user namespace, which has no ids to spare for a node.",
            "Run it outside this rootless container, or in one started by root with --privileged.",
        )

    def adopt(self, tree: Path) -> None:
        """Give a trusted tree that has ordinary ids to the node's accounts of the same numbers."""
        if self.rootless:  # It was unpacked `as_owner`.
            return
        below = (Path(parent, name) for parent, directories, files in os.walk(tree) for name in directories + files)
        for path in (tree, *below):
            status = path.lstat()
            if _FIRST <= status.st_uid < _FIRST + _COUNT:  # Another link to a file that is done.
                continue
            os.lchown(path, _FIRST + min(status.st_uid, _NOBODY), _FIRST + min(status.st_gid, _NOBODY))
            if status.st_mode & (stat.S_ISUID | stat.S_ISGID):  # chown clears them.
                path.chmod(stat.S_IMODE(status.st_mode))


def _first_subordinate(table: Path, user: str) -> int:
    lines = table.read_text().splitlines() if table.exists() else []
    rows = [row for line in lines if len(row := line.strip().split(":")) == 3 and row[1].isdigit() and row[2].isdigit()]
    for name, first, count in rows:
        if name in (user, str(os.geteuid())) and int(count) >= _COUNT - 1:
            return int(first)
    free = max([100000, *(int(first) + int(count) for _, first, count in rows)])
    raise RuntimeUnavailableError(
        f"Without root, a sandbox node needs {_COUNT} subordinate ids, and {table} gives {user} no such range.",
        f"Run: sudo usermod --add-{table.name}s {free}-{free + _COUNT - 1} {user}",
    )
