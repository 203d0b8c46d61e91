"""The node ran into one of the bounds on what it may use of this machine."""

from collections.abc import Mapping

from hookcheck.model.node import Node
from hookcheck.run.causes.failure import Failure

_CONSEQUENCES = {
    "memory": "a process was killed for that",
    "processes": "a new one was refused",
    "disk": "it is full",
}
_MIB = 2**20


def reached(node: Node) -> Mapping[str, int]:
    """The bounds that a sandbox node ran into since the last call, with their amounts."""
    ask = getattr(node, "bounds_reached", None)
    return ask() if ask else {}


def explain(failure: Failure) -> str:
    return told(failure.bounds)


def told(bounds: Mapping[str, int]) -> str:
    lines = []
    for name, amount in bounds.items():
        now, more = (amount, 2 * amount) if name == "processes" else (f"{amount // _MIB}M", f"{2 * amount // _MIB}M")
        lines += [
            f"The sandbox bounds a node's {name} at {now}, and {_CONSEQUENCES[name]}. If the hook needs more, set:",
            f"    HOOKCHECK_NODE_{name.upper()}={more}",
        ]
    return "\n".join(lines)
