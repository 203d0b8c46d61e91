"""Installs a case's packages in an image."""

import re
from collections.abc import Sequence

from hookcheck.drivers.images.steps import build_step, script
from hookcheck.model.errors import UsageError
from hookcheck.model.node import Node

_REMEDY = (
    "Check that Debian 12 has them, and that apt works on this machine. An image of your own must have them already."
)


def checked(names: Sequence[str]) -> tuple[str, ...]:
    for name in names:
        if not re.fullmatch(r"[a-z0-9][a-z0-9+.-]*[a-z0-9+](=[\w.+~:-]+)?", name):
            raise UsageError(f"{name!r} is not a package name.", "Write NAME or NAME=VERSION, one to an entry.")
    return tuple(sorted(set(names)))


def install(node: Node, names: Sequence[str]) -> None:
    argv = ["sh", "-euc", script("packages.sh"), "packages", *names]
    build_step(node, f"install {', '.join(names)}", argv, remedy=_REMEDY)
