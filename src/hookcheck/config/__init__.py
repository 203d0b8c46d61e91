"""Finds and reads `hookcheck.toml`, or `[tool.hookcheck]` in `pyproject.toml`."""

import os
from collections.abc import Mapping
from pathlib import Path

from hookcheck.config.settings import Settings
from hookcheck.model.settings import Config

NAME = "hookcheck.toml"
SHARED_NAME = "pyproject.toml"


def find_config(start: Path, formats: Mapping[str, Settings] | None = None) -> Config:
    """The nearest configuration in `start` or above it, or an empty one.

    `formats` has the settings of each format, by its id. Without it, the keys that may be a format's go unchecked.
    """
    for directory in (start, *start.parents):
        for name in (NAME, SHARED_NAME):
            # Ours counts even if it is broken, so that it is refused. `Path.is_file` can raise.
            if (os.path.lexists if name == NAME else os.path.isfile)(directory / name):
                from hookcheck.config.reader import read_config

                if config := read_config(directory / name, formats):
                    return config
    return Config(start)
