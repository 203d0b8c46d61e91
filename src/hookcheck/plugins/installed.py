"""Finds the plugins that other distributions declare."""

import os
import sys
from collections.abc import Iterator
from importlib.machinery import PathFinder
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

_GROUP = "hookcheck"


def installed() -> "list[EntryPoint]":
    """`importlib.metadata` takes a tenth of a small lint, so it is asked only if it may find something."""
    if not _may_be_declared():
        return []
    from importlib.metadata import entry_points

    return sorted(entry_points(group=_GROUP), key=lambda entry: entry.name)


def _may_be_declared() -> bool:
    if any(finder is not PathFinder and hasattr(finder, "find_distributions") for finder in sys.meta_path):
        return True
    try:
        return any(_GROUP in _groups(file) for place in sys.path for file in _declarations(place or "."))
    except (OSError, ValueError):  # Such as a zip file on the path.
        return True


def _declarations(place: str) -> Iterator[Path]:
    for name in os.listdir(place) if Path(place).exists() else ():  # noqa: PTH208 (a `Path` for each is slow)
        if name.lower().endswith(("dist-info", "egg-info")):
            yield Path(place, name, "entry_points.txt")


def _groups(file: Path) -> list[str]:
    try:
        return [line.strip().strip("[]") for line in file.read_text(encoding="utf-8").splitlines()]
    except (FileNotFoundError, NotADirectoryError):
        return []
