"""`hookcheck setup`."""

import argparse
from functools import partial
from pathlib import Path

from hookcheck.cli.console import AddCommand, Exit
from hookcheck.model.errors import UsageError
from hookcheck.plugins import Plugins


def register(add_command: AddCommand) -> None:
    parser = add_command("setup", help="build the images now, so that the first run does not wait")
    parser.add_argument("--driver", default="sandbox", help="whose images to build (default: sandbox)")
    parser.add_argument(
        "--ansible", action="append", metavar="SERIES", help="an ansible-core series; can be repeated (default: 2.12)"
    )
    parser.add_argument("--rootfs", type=Path, metavar="TARBALL", help="your own operating system image")
    parser.set_defaults(run=setup)


def setup(arguments: argparse.Namespace) -> Exit:
    from hookcheck.model.node import NodeSpec
    from hookcheck.model.upkeep import Maintained

    driver = Plugins.load().driver(arguments.driver)
    if not isinstance(driver, Maintained):
        raise UsageError(f"The {arguments.driver} driver has nothing to build.", "Leave out --driver.")
    for series in arguments.ansible or ["2.12"]:
        driver.set_up(NodeSpec(ansible=series, rootfs=arguments.rootfs), partial(print, flush=True))
        print(f"The {arguments.driver} driver is ready, with ansible-core {series}.")
    return Exit.CLEAN
