"""A gzipped tar whose bytes depend on nothing but its members' names, order and content."""

import struct
import tarfile
import zlib
from collections.abc import Mapping

_GZIP_HEADER = b"\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\xff"  # With no name, time or system.
_STORED_BLOCK = 0xFFFF


def tarball(members: Mapping[str, bytes | None]) -> bytes:
    """None is a directory. Modes, owners and times are those that Mirantis' builder gives."""
    blocks = []
    for name, content in members.items():
        header = tarfile.TarInfo(name)
        header.uname = header.gname = "root"
        if content is None:
            header.type, header.mode = tarfile.DIRTYPE, 0o755
        else:
            header.size, header.mode = len(content), 0o600
        padding = bytes(-header.size % tarfile.BLOCKSIZE)
        blocks += [header.tobuf(tarfile.PAX_FORMAT, "utf-8"), content or b"", padding]
    return _gzipped(b"".join([*blocks, bytes(2 * tarfile.BLOCKSIZE)]))


def _gzipped(content: bytes) -> bytes:
    """Without compression: zlib and zlib-ng compress differently, and the checksum would differ between machines."""
    parts = [_GZIP_HEADER]
    for start in range(0, len(content), _STORED_BLOCK):
        block = content[start : start + _STORED_BLOCK]
        is_last = start + len(block) == len(content)
        parts += [struct.pack("<?HH", is_last, len(block), len(block) ^ 0xFFFF), block]
    return b"".join([*parts, struct.pack("<II", zlib.crc32(content), len(content))])
