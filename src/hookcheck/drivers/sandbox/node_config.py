"""What one node has beyond its image."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from hookcheck.drivers.sandbox.bounds import Bounds
from hookcheck.model.node import Relay


@dataclass(frozen=True, slots=True)
class NodeConfig:
    hostname: str = "node"
    files: Mapping[str, str] = field(default_factory=dict)  # Content, by path in the node.
    copies: Mapping[str, Path] = field(default_factory=dict)  # Files of this machine, by path in the node.
    environment: Mapping[str, str] = field(default_factory=dict)
    relays: tuple[Relay, ...] = ()
    bounds: Bounds = field(default_factory=Bounds)
    stand_ins: tuple[str, ...] = ()
