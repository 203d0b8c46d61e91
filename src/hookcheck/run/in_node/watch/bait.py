"""Flushing an empty table changes nothing, so the kernel would not announce it. No packet matches these entries."""

from __future__ import annotations

import subprocess
from contextlib import suppress
from pathlib import Path

_CHAINS = "".join(f"*{table}\n:HOOKCHECK - [0:0]\n-A HOOKCHECK -j RETURN\nCOMMIT\n" for table in ("filter", "nat"))
_NOWHERE = "src 192.0.2.255 dst 192.0.2.255"
# A reserved SPI is the one kind of association that needs no cipher in the kernel.
_IPSEC = f"xfrm policy add {_NOWHERE} dir fwd\nxfrm state allocspi {_NOWHERE} proto esp\n"
_RESERVATION_SECONDS = Path("/proc/sys/net/core/xfrm_acq_expires")


def lay() -> None:
    _feed(["iptables-restore", "--noflush"], _CHAINS)
    usual = b""
    with suppress(OSError):
        usual = _RESERVATION_SECONDS.read_bytes()
        _RESERVATION_SECONDS.write_bytes(b"1000000")
    _feed(["ip", "-force", "-batch", "-"], _IPSEC)
    with suppress(OSError):
        _RESERVATION_SECONDS.write_bytes(usual)


def _feed(argv: list[str], text: str) -> None:
    with suppress(OSError):  # A node that lacks the program cannot flush with it.
        subprocess.run(argv, input=text.encode(), capture_output=True, check=False)
