"""Which container engine holds the cluster."""

import os
import shutil
import sys
from collections.abc import Mapping

from hookcheck.drivers.process import execute, find_program
from hookcheck.model.errors import RuntimeUnavailableError, UsageError

_NETWORK_HELPERS = ("/usr/lib/podman", "/usr/libexec/podman", "/usr/local/lib/podman", "/usr/local/libexec/podman")
_INSTALL = "On Debian or Ubuntu, run: sudo apt-get install podman netavark aardvark-dns runc iptables"


def choose_engine(environ: Mapping[str, str]) -> str:
    """Podman comes first, because it can be kept apart from this machine's network."""
    lacks = {"podman": _podman_lacks, "docker": _docker_lacks}
    chosen = environ.get("HOOKCHECK_ENGINE")
    if chosen and chosen not in lacks:
        raise UsageError(f"HOOKCHECK_ENGINE is {chosen!r}.", "Set it to podman or docker, or unset it.")
    if sys.platform != "linux":
        raise RuntimeUnavailableError("A cluster needs Linux.", "Run this in a Linux virtual machine.")
    reasons = []
    for program in [chosen] if chosen else lacks:
        if not (reason := lacks[program](environ)):
            return program
        reasons.append(reason)
    raise RuntimeUnavailableError(
        f"A cluster needs a container engine. {' '.join(reasons)}", f"Start Docker, or use Podman as root. {_INSTALL}"
    )


def _podman_lacks(_: Mapping[str, str]) -> str | None:
    missing = [name for name in ("podman", "runc", "iptables", "unshare", "nsenter") if not find_program(name)]
    missing += [
        name for name in ("netavark", "aardvark-dns") if not shutil.which(name, path=":".join(_NETWORK_HELPERS))
    ]
    if missing:
        return f"For Podman, these are missing: {', '.join(missing)}."
    return None if os.geteuid() == 0 else "Podman needs root for this."


def _docker_lacks(environ: Mapping[str, str]) -> str | None:
    docker = shutil.which("docker", path=environ.get("PATH"))
    if not docker:
        return "Docker is not installed."
    return "Docker's daemon does not answer." if execute([docker, "info"], timeout=30, env=environ).code else None
