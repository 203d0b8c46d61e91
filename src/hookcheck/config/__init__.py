"""Finds and reads `hookcheck.toml`, or `[tool.hookcheck]` in `pyproject.toml`."""

import os
from pathlib import Path

from hookcheck.model.settings import Config

NAME = "hookcheck.toml"
SHARED_NAME = "pyproject.toml"
SCHEMA_PATH = Path(__file__).with_name("schema.json")


def find_config(start: Path) -> Config:
    """The nearest configuration in `start` or above it, or an empty one."""
    for directory in (start, *start.parents):
        for name in (NAME, SHARED_NAME):
            # Ours counts even if it is broken, so that it is refused. `Path.is_file` can raise.
            if (os.path.lexists if name == NAME else os.path.isfile)(directory / name):
                from hookcheck.config.reader import read_config

                if config := read_config(directory / name):
                    return config
    return Config(start)
