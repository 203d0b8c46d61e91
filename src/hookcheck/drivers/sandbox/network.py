"""Gives a node a way out: a port on its loopback that leads to a proxy on this machine."""

import os
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from hookcheck.drivers.sandbox.node_config import NodeConfig
from hookcheck.drivers.sandbox.proxy.routes import Routes
from hookcheck.model.node import Relay

_PORT = 31280
_ADDRESS = f"http://127.0.0.1:{_PORT}"
STAND_IN = "the network, an HTTP proxy: DNS, ping and clients that ignore http_proxy do not reach it"


@contextmanager
def connected(config: NodeConfig, hostname: str, *, mirror_only: bool = False) -> Iterator[NodeConfig]:
    variables = {"http_proxy": _ADDRESS, "https_proxy": _ADDRESS, "no_proxy": f"localhost,127.0.0.1,::1,{hostname}"}
    variables |= {name.upper(): value for name, value in variables.items()}
    assignments = [f"{name}={value}" for name, value in variables.items()]
    files = {
        "/etc/apt/apt.conf.d/00hookcheck-proxy": "".join(
            f'Acquire::{scheme}::Proxy "{_ADDRESS}";\n' for scheme in ("http", "https")
        ),
        "/etc/systemd/system.conf.d/hookcheck-proxy.conf": f"[Manager]\nDefaultEnvironment={' '.join(assignments)}\n",
    }
    # A company's proxy or mirror is often signed by an authority that only this machine knows.
    trusted = ssl.get_default_verify_paths().cafile
    copies = {"/etc/ssl/certs/ca-certificates.crt": Path(trusted)} if trusted and not mirror_only else {}
    from hookcheck.drivers.sandbox.proxy.server import serving  # It cannot be imported on Windows.

    routes = Routes.of_this_machine(os.environ, mirror_only=mirror_only)
    with serving(routes) as socket:
        yield replace(
            config,
            files={**config.files, **files},
            copies={**config.copies, **copies},
            environment={**config.environment, **variables},
            relays=(*config.relays, Relay(_PORT, socket)),
        )
