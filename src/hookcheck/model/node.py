"""The machines that hooks run on, and the drivers that provide them."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Protocol

from hookcheck.model.packages import Demand

Progress = Callable[[str], None]


@dataclass(frozen=True, slots=True)
class Completed:
    """How a command ended."""

    code: int
    stdout: bytes
    stderr: bytes
    timed_out: bool = False
    truncated: bool = False  # It printed more than is kept: the middle of a stream is missing.


@dataclass(frozen=True, slots=True)
class Relay:
    """A port on the node's 127.0.0.1 whose connections are carried to a Unix socket on this machine."""

    port: int
    socket: Path


@dataclass(frozen=True, slots=True)
class NodeSpec:
    """What a run needs of its node."""

    hostname: str = "node"
    ansible: str | None = None  # The ansible-core series to put on the node's PATH, such as "2.12".
    release: str | None = None  # The distribution that the node presents itself as, such as "ubuntu/jammy".
    packages: tuple[str, ...] = ()  # To be installed before any hook runs, from the machine's own mirror.
    network: bool = False
    rootfs: Path | None = None  # A tar archive of the operating system, in place of the driver's own.
    address: str | None = None  # The machine to use, for a driver that makes none.
    relays: tuple[Relay, ...] = ()
    kubernetes_tools: Path | None = None  # A directory with kubectl and helm. With it, Ansible can reach clusters too.
    workstation: bool = False  # It only talks to a cluster, so no driver makes it one of that cluster's Nodes.
    options: Mapping[str, str] = field(default_factory=dict, hash=False)  # Those of the driver's that were given.
    # The packages that hooks may ask for, which a node without a network should have on offer.
    demand: Demand = field(default=Demand(), kw_only=True, metadata={"internal": True})


class Node(Protocol):
    @property
    def stand_ins(self) -> Sequence[str]:
        """What is only simulated on this node, one phrase each, for the report."""

    @property
    def running(self) -> bool:
        """False once the node's init has ended, as when a hook reboots it. Every command then fails."""

    def run(
        self,
        argv: Sequence[str],
        *,
        timeout: float,
        stdin: bytes = b"",
        env: Mapping[str, str] | None = None,
        cwd: str = "/",
    ) -> Completed:
        """Run a command as root, with a minimal environment plus `env`."""

    def put(self, source: Path, destination: str) -> None:
        """Copy a file or a directory tree in. Symbolic links are copied as links."""

    def touched_paths(self) -> Sequence[str]:
        """Every path outside the node's memory file systems that may differ from the image, deleted ones too."""

    def original(self, path: str) -> Path:
        """Where the image's own version of `path` is on this machine, if it has one. Only to be read."""

    def keep(self) -> str:
        """Spares the node from removal, and returns the command that enters it."""


@dataclass(frozen=True, slots=True)
class Rebooted:
    """How a reboot ended."""

    failure: str = ""  # Why the node did not come up. Empty if it did, even with failed units.
    warnings: tuple[str, ...] = ()


class RebootableNode(Node, Protocol):
    """A node of a driver with `Capability.REBOOT`."""

    def reboot(self, *, timeout: float, restore: Callable[[], None]) -> Rebooted:
        """Shut down, unless that has happened, and boot on the same files. Returns when the boot is over.

        Call `restore` as soon as commands can be run, if possible before any service starts.
        """


class Capability(StrEnum):
    """What a driver can do besides running commands on a node."""

    FRESH_NODES = "fresh-nodes"  # It makes a new node whenever one is asked for. This follows from `throwaway`.
    REBOOT = "reboot"  # Its nodes have `reboot`.
    CLUSTER_ACCESS = "cluster-access"  # Its nodes reach a cluster, through `NodeSpec.relays` and `kubernetes_tools`.
    CLUSTER_NODES = "cluster-nodes"  # It is a `ClusterSource` too, and its nodes join that cluster as Nodes.


@dataclass(frozen=True, slots=True)
class DriverOption:
    """A setting that the user gives as `--hookcheck-driver-option=NAME=VALUE`."""

    name: str
    help: str
    required: bool = False


class Driver(Protocol):
    """It may also have `hookcheck_capabilities`, a set of `Capability`, and `hookcheck_options`, its `DriverOption`s.

    They have the prefix because a driver's other attributes are its own, whatever their names.
    """

    @property
    def name(self) -> str: ...

    @property
    def throwaway(self) -> bool:
        """False for a real machine, which cannot be renewed and must not be harmed."""

    def node(self, spec: NodeSpec, progress: Progress) -> AbstractContextManager[Node]:
        """A fresh node, removed on exit. Raises `RuntimeUnavailableError` if this machine cannot provide one."""


def capabilities_of(driver: Driver) -> frozenset[Capability]:
    """A throwaway driver that states none is taken to reach clusters."""
    usual = [Capability.CLUSTER_ACCESS] if driver.throwaway else []
    stated = frozenset(getattr(driver, "hookcheck_capabilities", usual))
    if Capability.CLUSTER_NODES in stated:
        stated |= {Capability.CLUSTER_ACCESS}
    return stated | {Capability.FRESH_NODES} if driver.throwaway else stated - {Capability.FRESH_NODES}


def options_of(driver: Driver) -> tuple[DriverOption, ...]:
    return tuple(getattr(driver, "hookcheck_options", ()))
