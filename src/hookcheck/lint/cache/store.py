"""Entries on disk, of a bounded number and size. Whatever goes wrong with one, it is simply not there."""

import os
import tempfile
import zlib
from contextlib import suppress
from pathlib import Path

# For each of the 256 directories. To bound each by itself spares a write the look at all the others.
SHARD_ENTRIES = 32
SHARD_BYTES = 2**20


class Store:
    def __init__(self, directory: Path) -> None:
        self._directory = directory

    def get(self, key: str) -> bytes | None:
        path = self._path(key)
        try:
            stored = zlib.decompress(path.read_bytes()) if path.is_file() else b""  # zlib checks a sum.
        except (OSError, zlib.error):
            return None
        if not stored.startswith(key.encode()):
            return None
        with suppress(OSError):
            os.utime(path)
        return stored[len(key) :]

    def put(self, key: str, content: bytes) -> None:
        path, packed = self._path(key), zlib.compress(key.encode() + content, 1)
        if len(packed) > SHARD_BYTES:
            return
        with suppress(OSError):
            self._directory.mkdir(mode=0o700, parents=True, exist_ok=True)
            path.parent.mkdir(exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as draft:
                draft.write(packed)
            Path(draft.name).replace(path)
        with suppress(OSError):
            _evict(path.parent)

    def _path(self, key: str) -> Path:
        return self._directory / key[:2] / key[2:]


def _evict(shard: Path) -> None:
    """The least recently used go first. So do, in time, the drafts of a lint that was killed."""
    entries = [(path.lstat(), path) for path in shard.iterdir()]
    size = 0
    for count, (status, path) in enumerate(sorted(entries, key=lambda each: -each[0].st_mtime_ns), 1):
        size += status.st_size
        if count > SHARD_ENTRIES or size > SHARD_BYTES:
            path.unlink()
