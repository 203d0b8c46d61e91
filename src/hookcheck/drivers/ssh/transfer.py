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
            tar.add(source, arcname=f"./{target.name}", filter=lambda member: None if member.isdev() else member)
    except OSError as error:
        raise UsageError(
            f"Cannot read {error.filename or source}: {error.strerror}.", "Check that it exists and is readable."
        ) from error
    unpack = ["sh", "-c", 'umask 022 && mkdir -p "$0" && exec tar --no-same-owner -xpf - -C "$0"', str(target.parent)]
    done = node.run(unpack, stdin=archive.getvalue(), timeout=300)
    if done.code:
        raise HookcheckError(f"Cannot copy {source} to {target} on the machine:\n{last_lines(done.stderr)}")
