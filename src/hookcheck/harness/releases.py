"""What `upgrade` asks of a platform that installs Helm releases."""

from collections.abc import Collection
from dataclasses import dataclass
from enum import Enum, auto
from typing import Protocol, Self, runtime_checkable

from hookcheck.model.bundle import Plan
from hookcheck.model.source import Span


class Fate(Enum):
    LOST = auto()  # Uninstalled, or replaced by an empty one, and nothing says that this is meant.
    SWITCHED_OFF = auto()  # Uninstalled on purpose, and its data with it.
    AT_RISK = auto()  # Worth a warning, which does not excuse the loss of a claim.


@dataclass(frozen=True, slots=True)
class Departure:
    """A release of the earlier revision that does not simply go on."""

    release: str  # NAMESPACE/NAME
    span: Span  # In either revision.
    fate: Fate
    told: str  # Completes "the release ...".
    remedy: str = ""


@dataclass(frozen=True, slots=True)
class Upgrade:
    history: tuple[Plan, ...]  # The earlier platform's. They make the cluster that is upgraded.
    plan: Plan
    departures: tuple[Departure, ...] = ()
    refusal: str = ""  # Why the installer would stop before its first step.
    obstacle: str = ""  # Why the installer would carry out `plan`, but hookcheck cannot.
    untouched: frozenset[str] = frozenset()  # The releases that are not upgraded, whatever has changed.
    notes: tuple[str, ...] = ()


@runtime_checkable
class Upgradable(Protocol):
    """A `ClusterPlatform` that decides release by release. Any other plays its `install`, and then its `upgrade`.

    Neither method needs a cluster, or a platform that is free of obstacles.
    """

    def releases(self) -> Collection[str]:
        """Those that it installs, as NAMESPACE/NAME."""

    def upgrade_from(self, earlier: Self) -> Upgrade:
        """What it does to a cluster that `earlier` set up."""
