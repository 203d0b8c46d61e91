"""`hookcheck cache`."""

import argparse
import os
from dataclasses import replace
from pathlib import Path

from hookcheck.cli.console import AddCommand, Exit
from hookcheck.model.errors import UsageError


def register(add_command: AddCommand) -> None:
    parser = add_command("cache", help="carry the built images from one CI job to the next, as one file")
    parser.add_argument(
        "action",
        choices=("save", "restore", "key"),
        help="pack the images into FILE, add those in FILE, or print a key that changes when the images do",
    )
    parser.add_argument("file", nargs="?", type=Path, metavar="FILE", help="the archive, for save and restore")
    parser.set_defaults(run=cache)


def cache(arguments: argparse.Namespace) -> Exit:
    from hookcheck.drivers.images import packing
    from hookcheck.drivers.images.cache import Cache
    from hookcheck.drivers.sandbox import host

    action, file = arguments.action, arguments.file
    if action == "key" and file:
        raise UsageError("`hookcheck cache key` takes no file.", f"Leave out {file}.")
    if action != "key" and not file:
        raise UsageError(f"`hookcheck cache {action}` needs a file.", f"Run: hookcheck cache {action} images.tar")
    host.require_linux()
    located = Cache.locate(os.environ)
    images = packing.images_in(located.root / "images")
    if action == "key":
        if images:
            print(packing.key_of(images))
        return Exit.CLEAN

    host.require_programs()
    located = replace(located, as_owner=host.choose_ids(Path("/proc"), Path("/etc")).as_owner)
    archive = file.absolute()
    if action == "restore":
        print(f"Images restored from {file}: {len(packing.unpack(located, archive))}.")
    elif not images:
        print(f"{located.root} has no images, so nothing was saved.")
    elif packing.saved_key(located, archive) == packing.key_of(images):
        print(f"{file} already holds these images.")
    else:
        packing.pack(located, images, archive)
        print(f"Images saved in {file}: {len(images)}, of {archive.stat().st_size // 2**20} MiB.")
    return Exit.CLEAN
