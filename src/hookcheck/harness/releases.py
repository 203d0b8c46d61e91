"""What `upgrade` asks of a platform that installs Helm releases."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import Protocol, Self, runtime_checkable

from hookcheck.kubernetes.objects import Object
from hookcheck.model.bundle import Hook, Plan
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
    faults: tuple[str, ...] = ()  # What the installer would carry out, and should not.


@dataclass(frozen=True, slots=True)
class Contents:
    """The objects that one revision gives a release, as they are written. Their strings may have holes."""

    namespace: str
    at_install: tuple[Object, ...] = ()  # Those that the installer's hooks apply, and that stay.
    at_upgrade: tuple[Object, ...] = ()
    install_programs: tuple[Hook, ...] = ()  # The hooks that are scripts or commands, and may apply more.
    upgrade_programs: tuple[Hook, ...] = ()
    preparation: str = ""  # The code that runs before an upgrade.
    chart: tuple[Object, ...] | None = None  # Without its hooks. None if it was not rendered.
    unrendered: frozenset[str] = frozenset()  # Templates and dependencies.
    doubt: str = ""  # Why the chart's objects may be others in a deployment.
    looked_up: frozenset[str] = frozenset()  # The kinds that the chart seeks. An empty name stands for any.
    may_vary: bool = False  # It takes values that are drawn or not known. Once hashed or encoded, they leave no hole.


@runtime_checkable
class Comparable(Protocol):
    def contents(self, programs: Mapping[str, Path]) -> Mapping[str, Contents]:
        """By NAMESPACE/NAME. It needs no cluster, and may run these programs to render charts."""


@runtime_checkable
class Upgradable(Protocol):
    """A `ClusterPlatform` that decides release by release. Any other plays its `install`, and then its `upgrade`.

    Neither method needs a cluster, or a platform that is free of obstacles.
    """

    def releases(self) -> Collection[str]:
        """Those that it installs, as NAMESPACE/NAME."""

    def upgrade_from(self, earlier: Self) -> Upgrade:
        """What it does to a cluster that `earlier` set up."""
