"""What the keeper is told to make."""

from pathlib import Path
from typing import Any

KEEP = b"k"  # On the keeper's input: the node is to stay.
REBOOT = b"r"  # There too: end its init, and start another on the same files.
RECORD = "keeper.json"


class Order:
    def __init__(self, fields: dict[str, Any]) -> None:
        self.directory = Path(fields["directory"])
        self.cgroups = [Path(cgroup) for cgroup in fields["cgroups"]]
        self.limits: dict[str, int] = fields["limits"]
        self.disk_bytes: int | None = fields["disk_bytes"]
        self.upper = Path(fields["upper"]) if fields["upper"] else None  # For changes that outlast the node.
        self.lower = [Path(layer) for layer in fields["lower"]]  # The first is made from `files`.
        self.files: dict[str, str] = fields["files"]
        self.copies = {name: Path(source) for name, source in fields["copies"].items()}
        self.relays: dict[int, str] = dict(fields["relays"])
        self.uid_map: str = fields["uid_map"]
        self.gid_map: str = fields["gid_map"]
        self.owner: tuple[int, int] = tuple(fields["owner"])
        self.as_owner: list[str] = fields["as_owner"]
        self.hostname: str = fields["hostname"]
        self.gate: str = fields["gate"]
        self.init: list[str] = fields["init"]  # Without one, the node only waits to be removed.


class StorageError(OSError):
    """The cache's file system is at fault, rather than a lack of rights."""
