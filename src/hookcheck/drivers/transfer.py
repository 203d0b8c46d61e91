"""Copies files to a node as a tar stream."""

import io
import tarfile
from pathlib import Path, PurePosixPath

from hookcheck.drivers.process import last_lines
from hookcheck.model.errors import HookcheckError, UsageError
from hookcheck.model.node import Node


def put(node: Node, source: Path, destination: str) -> None:
    target = PurePosixPath("/", destination)
    archive = io.BytesIO()
    try:
        with tarfile.open(fileobj=archive, mode="w") as tar:
            tar.add(source, arcname=f"./{target.name}", filter=_as_root)
    except OSError as error:
        raise UsageError(
            f"Cannot read {error.filename or source}: {error.strerror}.", "Check that it exists and is readable."
        ) from error
    # Unpacked by the node itself, so that its links can only lead to its own files.
    unpack = ["sh", "-c", 'umask 022 && mkdir -p "$0" && exec tar -xpf - -C "$0"', str(target.parent)]
    done = node.run(unpack, stdin=archive.getvalue(), timeout=300)
    if done.code:
        raise HookcheckError(f"Cannot copy {source} to {target} in the node:\n{last_lines(done.stderr)}")


def _as_root(member: tarfile.TarInfo) -> tarfile.TarInfo | None:
    if member.isdev():
        return None
    member.uid = member.gid = 0
    member.uname = member.gname = "root"
    return member
