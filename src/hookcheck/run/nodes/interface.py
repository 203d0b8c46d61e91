"""Gives a throwaway node an address and a default route, as hooks commonly read them. They lead nowhere."""

from hookcheck.drivers.process import PACKAGED_PATH, last_lines
from hookcheck.model.node import Node
from hookcheck.model.stand_in import StandIn

# A corner of a range for documentation (RFC 5737), so that a hook's own example routes do not collide with it.
_NETWORK, _GATEWAY, _LENGTH = "203.0.113", 161, 27
_HAS_OWN = 3
_READS_ADDRESS = r"eth0|default_ipv4|all_ipv4_addresses|hostname -[iI]|\bip (?:-\S+ )*(?:a|addr|address|r|route)\b"
# A bridge without ports, as some kernels lack the dummy driver. A hook's default route fits beside one with a metric.
_CREATE = f"""
PATH={PACKAGED_PATH}
[ -z "$(ip -o address show scope global)" ] || exit {_HAS_OWN}
ip link add eth0 type bridge
ip link set eth0 addrgenmode none || true
ip address add "$1/{_LENGTH}" broadcast + dev eth0
ip link set eth0 up
ip route add default via {_NETWORK}.{_GATEWAY} metric 1024
"""


def add_interface(node: Node, index: int) -> tuple[str, ...]:
    """Call it before the node is watched. `index` tells the nodes of a case apart. Returns phrases for the report."""
    done = node.run(["sh", "-ec", _CREATE, "sh", f"{_NETWORK}.{_GATEWAY + 1 + index}"], timeout=60)
    if done.code == _HAS_OWN:
        return ()
    if done.code or done.timed_out:
        reason = last_lines(done.stderr, 1) or "it took too long"
        return (f"no default route, as eth0 could not be set up: {reason}",)
    phrase = f"eth0, with an address in {_NETWORK}.{_GATEWAY - 1}/{_LENGTH} and a default route that leads nowhere"
    return (StandIn(phrase, words=_READS_ADDRESS, general=True),)
