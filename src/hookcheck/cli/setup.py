"""`hookcheck setup`."""

import argparse
import os
from functools import partial
from pathlib import Path

from hookcheck.cli.console import AddCommand, Exit
from hookcheck.model.errors import HookcheckError, RuntimeUnavailableError, UsageError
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
    parser.set_defaults(run=setup)


def setup(arguments: argparse.Namespace) -> Exit:
    from hookcheck.model.maintenance import Maintained
    from hookcheck.model.node import NodeSpec

    name = arguments.driver or "sandbox"
    driver = Plugins.load().driver(name)
    if not isinstance(driver, Maintained):
        raise UsageError(f"The {name} driver has nothing to build.", "Leave out --driver.")
    for series in arguments.ansible or ["2.12"]:
        driver.set_up(NodeSpec(ansible=series, rootfs=arguments.rootfs), partial(print, flush=True))
        print(f"The {name} driver is ready, with ansible-core {series}.")
    if not arguments.driver:
        _fetch_cluster_programs()
    return Exit.CLEAN


def _fetch_cluster_programs() -> None:
    """Many projects need no cluster, so what stands in the way of one is only reported."""
    from hookcheck.drivers.images.cache import Cache
    from hookcheck.drivers.kind.choice import choose_engine
    from hookcheck.drivers.kind.tools import tools

    try:
        programs = tools(Cache.locate(os.environ), partial(print, flush=True))
    except RuntimeUnavailableError as error:
        print(f"Skipped kind, kubectl and helm. {error.cause}\n{error.remedy}")
        return
    print(f"kind, kubectl and helm are in {programs}.")
    try:
        choose_engine(os.environ)
    except HookcheckError as error:
        print(f"Skipped the cluster's node image. {error.cause}\n{error.remedy}")
    else:
        print("Skipped the cluster's node image. To get it now, run: hookcheck setup --driver kind")
