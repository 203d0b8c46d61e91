"""The HTTP proxy through which a node on Docker pulls images.

Only containerd is told of it. kind would put it in the node's environment, and kubeadm from there in the Pods of
kube-system, where any hook could read its password.
"""

import ipaddress
import json
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from hookcheck.drivers.kind.engine import Engine, succeeded

_KEYS = {"HTTP_PROXY": "httpProxy", "HTTPS_PROXY": "httpsProxy", "NO_PROXY": "noProxy"}
# The running containers outlive a restart of containerd.
_INSTALL = """
mkdir -p /etc/systemd/system/containerd.service.d
printf '[Service]\\nEnvironmentFile=/etc/containerd/proxy\\n' > /etc/systemd/system/containerd.service.d/proxy.conf
umask 077
cat > /etc/containerd/proxy
systemctl daemon-reload
systemctl restart containerd
"""


def variables(environ: Mapping[str, str]) -> dict[str, str]:
    """From the environment, or else from what Docker's config.json gives to containers. Empty without a proxy."""
    configured = _configured(environ)
    from_environment = {name: environ.get(name) or environ.get(name.lower()) for name in _KEYS}
    from_file = {name: configured.get(key) for name, key in _KEYS.items()}
    for found in (from_environment, from_file):
        if found["HTTP_PROXY"] or found["HTTPS_PROXY"]:
            return {name: str(value) for name, value in found.items() if value}
    return {}


def is_on_loopback(environ: Mapping[str, str]) -> bool:
    """The node has a loopback of its own, so it cannot reach such a proxy."""
    return names_loopback(variables(environ).get("HTTPS_PROXY", ""))


def names_loopback(url: str) -> bool:
    with suppress(ValueError):
        host = urlsplit(url if "://" in url else f"//{url}").hostname or ""
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    return False


def give_to_containerd(docker: Engine, environ: Mapping[str, str]) -> None:
    if found := variables(environ):
        lines = "".join(f"{name}={_quoted(value)}\n" for name, value in found.items())
        # Not as an argument, which other users of this machine could read.
        done = docker.in_node(["sh", "-ec", _INSTALL], timeout=120, stdin=lines.encode(errors="replace"))
        succeeded(done, "tell the node's containerd of the proxy")


def _quoted(value: str) -> str:
    """For systemd's EnvironmentFile."""
    return '"' + re.sub(r'["\\$`]', r"\\\g<0>", value) + '"'


def _configured(environ: Mapping[str, str]) -> dict[str, object]:
    directory = Path(environ.get("DOCKER_CONFIG") or Path(environ.get("HOME", "/"), ".docker"))
    try:
        return dict(json.loads((directory / "config.json").read_bytes())["proxies"]["default"])
    except (OSError, ValueError, LookupError, TypeError):
        return {}
