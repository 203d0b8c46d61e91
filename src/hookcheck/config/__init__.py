"""Finds and reads `hookcheck.toml`, or `[tool.hookcheck]` in `pyproject.toml`."""

from pathlib import Path

from hookcheck.model.settings import Config


def find_config(start: Path) -> Config:
    """The nearest configuration in `start` or above it, or an empty one."""
    for directory in (start, *start.parents):
        for name in ("hookcheck.toml", "pyproject.toml"):
            if (directory / name).is_file():
                from hookcheck.config.reader import read_config

                if config := read_config(directory / name):
                    return config
    return Config(start)
