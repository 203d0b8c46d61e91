"""Commands that build an image. They run inside a node that has not been booted."""

from collections.abc import Sequence
from importlib.resources import files

from hookcheck.drivers.process import last_lines
from hookcheck.model.errors import RuntimeUnavailableError
from hookcheck.model.node import Node

_RETRY = "Check the free disk space and run again: the build resumes at this layer."


def script(name: str) -> str:
    return files("hookcheck.drivers.images").joinpath(name).read_text(encoding="utf-8")


def build_step(node: Node, purpose: str, argv: Sequence[str], stdin: bytes = b"", remedy: str = _RETRY) -> None:
    result = node.run(argv, stdin=stdin, timeout=900)
    if result.code:
        detail = "It did not finish in 15 minutes." if result.timed_out else last_lines(result.stderr)
        raise RuntimeUnavailableError(
            f"Could not {purpose} in the node's image:\n{detail}",
            remedy,
        )
