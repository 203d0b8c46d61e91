"""What the keeper is told to make."""

from pathlib import Path
from typing import Any


class Order:
    def __init__(self, fields: dict[str, Any]) -> None:
        self.directory = Path(fields["directory"])
        self.cgroup = Path(fields["cgroup"])
        self.upper = Path(fields["upper"])
        self.lower = [Path(layer) for layer in fields["lower"]]  # The first is made from `files`.
        self.files: dict[str, str] = fields["files"]
        self.first_id: int = fields["first_id"]
        self.id_count: int = fields["id_count"]
        self.hostname: str = fields["hostname"]
        self.gate: str = fields["gate"]
        self.init: list[str] = fields["init"]


class StorageError(OSError):
    """The cache's file system is at fault, rather than a lack of rights."""
