"""Tells when the node, and not the hook, is why a step failed.

A cause is a function from a `Failure` to its explanation, which is empty unless the node is to blame.
"""

from collections.abc import Callable

from hookcheck.run.causes import bounds, commands, kernel, network, packages, privileges
from hookcheck.run.causes.failure import Failure

# The first that has something to say is told, so the more specific come first.
_CAUSES: tuple[Callable[[Failure], str], ...] = (
    bounds.explain,
    packages.explain,
    network.explain,
    kernel.explain,
    commands.explain,
    privileges.explain_devices,
    privileges.explain_refusal,
)


def explain(failure: Failure) -> str:
    return next(filter(None, (cause(failure) for cause in _CAUSES)), "")
