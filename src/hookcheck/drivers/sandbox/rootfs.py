"""Checks an operating system image that a team brings."""

import hashlib
import os
from pathlib import Path

from hookcheck.drivers.sandbox.overlay import Overlay
from hookcheck.model.errors import UsageError

REPACK = "Pack the root directory itself, as `docker export` or `tar -C ROOT -cf FILE .` does."
_NEEDS = {
    "systemd": ("/usr/lib/systemd/systemd", "/lib/systemd/systemd"),
    "systemd as /sbin/init": ("/sbin/init",),
    "python3": ("/usr/bin/python3",),
    "iproute2": ("/usr/sbin/ip", "/sbin/ip", "/usr/bin/ip"),
}


def digest(archive: Path) -> str:
    try:
        with archive.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
    except OSError as error:
        raise UsageError(f"Cannot read {archive}: {error.strerror}.", "Name a tar archive of a system.") from error


def require_a_system(root: Path, archive: Path) -> None:
    image = Overlay(root, (root,))
    found = {name: any(os.path.lexists(image.original(path)) for path in paths) for name, paths in _NEEDS.items()}
    if missing := [name for name, present in found.items() if not present]:
        remedy = "Install what is missing in the image, and pack it again." if any(found.values()) else REPACK
        raise UsageError(f"{archive} cannot be a node. It lacks {', '.join(missing)}.", remedy)
