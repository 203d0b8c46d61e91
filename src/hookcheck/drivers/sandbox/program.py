"""Starts the programs in `keeper`."""

import sys
from pathlib import Path


def keeper_command(module: str, *arguments: str) -> list[str]:
    return [sys.executable, "-E", "-S", "-B", str(Path(__file__).with_name("keeper")), module, *arguments]
