"""The kubeconfigs that upstream gives to plugins."""

from collections.abc import Sequence

from hookcheck.harness.cluster.access import ADMIN_CONF, NODE_KUBECONFIG
from hookcheck.harness.volatile import WORKSPACE
from hookcheck.model.errors import HookcheckError
from hookcheck.model.node import Node

_MOVED = f"{WORKSPACE}/kubeconfig-moved"  # A node is given a bundle more than once if another revision runs on it.
_MOVE = f"""
if [ -e {_MOVED} ]; then exit; fi
rm -f {ADMIN_CONF}
for host; do
    if [ "$host" = "$(uname -n)" ]; then install -D -m 600 {NODE_KUBECONFIG} {ADMIN_CONF}; fi
done
rm {NODE_KUBECONFIG}
install -D /dev/null {_MOVED}
"""


def move_to_admin_conf(node: Node, administrators: Sequence[str]) -> None:
    """Takes away root's own kubeconfig, which a host does not have until it has joined the control plane.

    admin.conf cannot wait for `post_init`: writing it while the node is watched would count as a hook's doing.
    """
    _run(node, _MOVE, *administrators)


def give_root_a_kubeconfig(node: Node) -> None:
    _run(node, f"[ -e {NODE_KUBECONFIG} ] || install -D -m 600 {ADMIN_CONF} {NODE_KUBECONFIG}")


def _run(node: Node, code: str, *arguments: str) -> None:
    done = node.run(["sh", "-ec", code, "sh", *arguments], timeout=30)
    if done.code:
        raise HookcheckError(f"cannot set up the node's kubeconfig: {done.stderr.decode(errors='replace').strip()}")
