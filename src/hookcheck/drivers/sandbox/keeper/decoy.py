"""The node's stand-in for a disk. Its file system lasts for one boot, so each boot copies it from the one before."""

import errno
import os
from pathlib import Path

_BYTES = 2**30
_CHUNK = 2**20


def create(path: Path, earlier: int | None) -> int:
    """Returns a descriptor, which keeps the content when the node is gone."""
    decoy = os.open(path, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o644)
    os.ftruncate(decoy, _BYTES)
    position = 0
    while earlier is not None and (position := _next_data(earlier, position)) < _BYTES:
        size = min(os.lseek(earlier, position, os.SEEK_HOLE) - position, _CHUNK)
        position += os.pwrite(decoy, os.pread(earlier, size, position), position)
    return decoy


def _next_data(file: int, position: int) -> int:
    try:
        return os.lseek(file, position, os.SEEK_DATA)
    except OSError as error:
        if error.errno != errno.ENXIO:
            raise
        return _BYTES
