"""Why no hook runs on a kind node."""

from hookcheck.drivers.kind.guard import Enter, breaches
from hookcheck.model.errors import RuntimeUnavailableError

_REMEDY = (
    "Leave out --hookcheck-driver=kind. The hooks then run in a sandbox node, and those that call kubectl "
    "still reach the kind cluster: a kubeadm plugin through /etc/kubernetes/admin.conf."
)


def refusal(enter: Enter) -> RuntimeUnavailableError:
    """`enter` leads to the cluster's node. Only the guard's probes are run there."""
    if found := breaches(enter):
        reasons = "".join(f"\n  {breach}" for breach in found)
        return RuntimeUnavailableError(f"The kind node is not guarded, so no hook was run on it:{reasons}", _REMEDY)
    return RuntimeUnavailableError(
        "The kind node is guarded, but hookcheck cannot renew it for each case, so no hook was run on it.",
        _REMEDY,
    )
