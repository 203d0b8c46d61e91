"""Tells when the node, and not the hook, is why a step failed.

A cause is a function from a `Failure` to its explanation, which is empty unless the node is to blame,
or it is a `Slip` that only looks like something that the node lacks.
"""

from collections.abc import Callable

from hookcheck.run.causes import bounds, commands, kernel, network, packages, privileges, units
from hookcheck.run.causes.failure import Failure

# The first that has something to say is told, so the more specific come first.
_CAUSES: tuple[Callable[[Failure], str], ...] = (
    bounds.explain,
    packages.explain,
    network.explain,
    kernel.explain,
    commands.explain,
    units.explain,
    privileges.explain_devices,
    privileges.explain_refusal,
)


def explain(failure: Failure) -> str:
    return next(filter(None, (cause(failure) for cause in _CAUSES)), "")
