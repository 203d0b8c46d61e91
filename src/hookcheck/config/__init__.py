"""Finds and reads `hookcheck.toml`, or `[tool.hookcheck]` in `pyproject.toml`."""

import os
from pathlib import Path

from hookcheck.model.settings import Config

NAME = "hookcheck.toml"
SCHEMA_PATH = Path(__file__).with_name("schema.json")


def find_config(start: Path) -> Config:
    """The nearest configuration in `start` or above it, or an empty one."""
    for directory in (start, *start.parents):
        for name in (NAME, "pyproject.toml"):
            if (directory / name).is_file() or (name == NAME and os.path.lexists(directory / name)):
                from hookcheck.config.reader import read_config

                if config := read_config(directory / name):
                    return config
    return Config(start)
