"""A gzipped tar, read in memory and within bounds. Nothing is ever written to disk."""

import io
import posixpath
from dataclasses import dataclass, field

from hookcheck.model import limits


@dataclass(slots=True)
class Archive:
    files: dict[str, bytes] = field(default_factory=dict)  # By normal name. A link has the content of its target.
    refused: dict[str, str] = field(default_factory=dict)  # Members that are unsafe to unpack, each with the reason.
    fault: str = ""  # Why it was not read to its end.
    too_large: bool = False


def read_archive(compressed: bytes) -> Archive:
    import gzip  # Few trees hold an archive.
    import tarfile
    import zlib

    archive = Archive()
    links: dict[str, str] = {}
    try:
        expanded = gzip.GzipFile(fileobj=io.BytesIO(compressed)).read(limits.ARCHIVE_BYTES + 1)
        archive.too_large = len(expanded) > limits.ARCHIVE_BYTES
        total = 0
        with tarfile.open(fileobj=io.BytesIO(expanded), mode="r:") as tar:
            for count, member in enumerate(tar):
                total += max(member.size, 0)  # A sparse member is larger than the space that it takes.
                if total > limits.ARCHIVE_BYTES or count >= limits.ARCHIVE_MEMBERS:
                    archive.too_large = True
                    break
                name = posixpath.normpath(member.name)
                if len(name) > limits.ARCHIVE_PATH:
                    reason = f"has a path longer than the limit of {limits.ARCHIVE_PATH:,} characters"
                    archive.refused[f"{name[:40]}..."] = reason
                elif _escapes(member.name):
                    archive.refused[member.name] = "would be unpacked outside the module's root"
                elif member.issym() or member.islnk():
                    target = posixpath.join(posixpath.dirname(name) if member.issym() else "", member.linkname)
                    links[name] = posixpath.normpath(target)
                    if _escapes(target):
                        archive.refused[member.name] = f"is a link to `{member.linkname}`, outside the module's root"
                elif member.isfile() and (stream := tar.extractfile(member)):
                    archive.files[name] = stream.read()
                elif not member.isdir():
                    archive.refused[member.name] = "is a device or a pipe"
    except (OSError, EOFError, ValueError, OverflowError, RecursionError, zlib.error, tarfile.TarError) as error:
        archive.fault = f"not a gzipped tar: {error}"
    if archive.too_large:
        archive.fault = (
            f"expands past the limit of {limits.ARCHIVE_BYTES // 2**20} MiB or {limits.ARCHIVE_MEMBERS:,} members"
        )
    archive.files |= {name: archive.files[target] for name, target in links.items() if target in archive.files}
    return archive


def _escapes(name: str) -> bool:
    path = posixpath.normpath(name.replace("\\", "/"))
    return path.startswith("/") or path.split("/")[0] == ".." or path[1:3] == ":/"
