"""`hookcheck setup`."""

import argparse
from functools import partial
from pathlib import Path

from hookcheck.cli.console import AddCommand, Exit
from hookcheck.model.errors import UsageError
from hookcheck.plugins import Plugins


def register(add_command: AddCommand) -> None:
    parser = add_command("setup", help="build the images now, so that the first run does not wait")
    parser.add_argument(
        "--driver", help="whose images to build (default: the sandbox's, and a cluster's programs are fetched too)"
    )
    parser.add_argument(
        "--ansible", action="append", metavar="SERIES", help="an ansible-core series; can be repeated (default: 2.12)"
    )
    parser.add_argument("--rootfs", type=Path, metavar="TARBALL", help="your own operating system image")
    parser.add_argument(
        "--driver-option", action="append", default=[], metavar="NAME=VALUE", help="a driver's option; can be repeated"
    )
    parser.set_defaults(run=setup)


def setup(arguments: argparse.Namespace) -> Exit:
    from hookcheck.drivers.options import read_options
    from hookcheck.model.maintenance import Maintained, Prefetching
    from hookcheck.model.node import NodeSpec

    name = arguments.driver or "sandbox"
    plugins, progress = Plugins.load(), partial(print, flush=True)
    driver = plugins.driver(name)
    if not isinstance(driver, Maintained):
        raise UsageError(f"The {name} driver has nothing to build.", "Leave out --driver.")
    options = read_options(driver, arguments.driver_option)
    for series in arguments.ansible or ["2.12"]:
        driver.set_up(NodeSpec(ansible=series, rootfs=arguments.rootfs, options=options), progress)
        print(f"The {name} driver is ready, with ansible-core {series}.")
    if not arguments.driver and isinstance(source := plugins.cluster_source(driver), Prefetching):
        source.prefetch(progress)
    return Exit.CLEAN
