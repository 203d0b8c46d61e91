"""What the command line chooses. A pull request can edit the configuration, so what reaches beyond a node is here."""

from dataclasses import dataclass
from pathlib import Path

from hookcheck.model.node import Progress


@dataclass(frozen=True, slots=True)
class Options:
    driver: str
    step_seconds: float
    progress: Progress
    allow_network: bool = False
    rootfs: Path | None = None
    address: str | None = None
    keep_failed: bool = False
