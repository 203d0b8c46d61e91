"""Runs the modules of `in_node` without putting a file on the node."""

from pathlib import Path
from types import ModuleType


def command_for(program: ModuleType) -> list[str]:
    return ["python3", "-ISB", "-c", Path(str(program.__file__)).read_text(encoding="utf-8")]
