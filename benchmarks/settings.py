"""What every benchmark is given. A benchmark is a function from Settings to an iterator of Result."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, slots=True)
class Settings:
    scratch: Path
    """An empty directory, removed afterwards."""
    checkouts: Path | None
    """Holds the third-party repositories, each as OWNER+NAME."""
    repetitions: int
    """For commands that take a few seconds at most."""
    slow_repetitions: int
    """For runs on nodes and clusters."""
    slowest_repetitions: int
    """For ansible-lint on kubespray."""
