"""Asks a node's systemd about units."""

from hookcheck.drivers.process import PACKAGED_PATH
from hookcheck.model.node import Node

_SECONDS = 60


def show(node: Node, properties: str, *units: str) -> list[dict[str, str]]:
    argv = ["systemctl", "show", f"--property={properties}", "--", *units]
    shown = node.run(argv, timeout=_SECONDS, env={"PATH": PACKAGED_PATH}).stdout.decode(errors="replace")
    return [dict(line.partition("=")[::2] for line in block.splitlines()) for block in shown.split("\n\n")]
