"""Registers the built-in drivers."""

from hookcheck.hookspecs import hookimpl
from hookcheck.model.node import Driver


@hookimpl
def hookcheck_drivers() -> list[Driver]:
    # Every lint imports this module, and none needs a driver.
    from hookcheck.drivers.kind.driver import KindDriver
    from hookcheck.drivers.sandbox import SandboxDriver
    from hookcheck.drivers.ssh import SshDriver

    return [SandboxDriver(), KindDriver(), SshDriver()]
