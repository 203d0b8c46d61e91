"""`hookcheck clean`."""

import argparse
import os
import sys
from collections.abc import Iterator

from hookcheck.cli.console import AddCommand, Exit
from hookcheck.model.errors import UsageError
from hookcheck.plugins import Plugins

_DAYS = 30


def register(add_command: AddCommand) -> None:
    parser = add_command("clean", help="remove what killed runs left, and on request the images that are not needed")
    parser.add_argument("--kept", action="store_true", help="also remove the nodes that --hookcheck-keep spared")
    parser.add_argument("--images", action="store_true", help="also remove the images that no release in use needs")
    parser.add_argument(
        "--unused-for",
        type=_days,
        metavar="DAYS",
        help=f"with --images: how long a project's or another release's images stay unused (default: {_DAYS})",
    )
    parser.add_argument("--dry-run", action="store_true", help="with --images: only list them, and remove nothing")
    parser.set_defaults(run=clean)


def clean(arguments: argparse.Namespace) -> Exit:
    if not arguments.images and (arguments.dry_run or arguments.unused_for is not None):
        raise UsageError("--dry-run and --unused-for are about images.", "Add --images.")
    if arguments.dry_run and arguments.kept:
        raise UsageError("A dry run leaves kept nodes, and so the images that they use.", "Leave out --kept.")
    found = False
    for sentence in _removals(arguments):
        print(sentence, flush=True)
        found = True
    if not found:
        print("Nothing to remove.")
    return Exit.CLEAN


def _removals(arguments: argparse.Namespace) -> Iterator[str]:
    if not arguments.dry_run:
        for provider in Plugins.load().maintained.values():
            yield from provider.clean(kept=arguments.kept)
    if arguments.images and sys.platform == "linux":  # No other system has images.
        from hookcheck.drivers.images.cache import Cache
        from hookcheck.drivers.pruning import prune

        days = _DAYS if arguments.unused_for is None else arguments.unused_for
        yield from prune(Cache.locate(os.environ), os.environ, days=days, dry_run=arguments.dry_run)


def _days(text: str) -> int:
    if not (text.isdecimal() and len(text) <= 5):
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of days from 0 to 99999")
    return int(text)
