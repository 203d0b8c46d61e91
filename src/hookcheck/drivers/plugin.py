"""Registers the built-in drivers and the built-in cluster source."""

from hookcheck.hookspecs import hookimpl
from hookcheck.model.cluster import ClusterSource
from hookcheck.model.node import Driver

DEFAULT_CLUSTER = "kind"


@hookimpl
def hookcheck_drivers() -> list[Driver]:
    # Every lint imports this module, and none needs a driver.
    from hookcheck.drivers.kind.driver import KindDriver
    from hookcheck.drivers.sandbox import SandboxDriver
    from hookcheck.drivers.ssh import SshDriver

    return [SandboxDriver(), KindDriver(), SshDriver()]


@hookimpl
def hookcheck_clusters() -> list[ClusterSource]:
    from hookcheck.drivers.kind.driver import KindDriver

    return [KindDriver()]
