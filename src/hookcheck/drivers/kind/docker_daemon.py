"""Whether the user's Docker can hold a cluster. It is asked before anything is built."""

import json
import shutil
import socket
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hookcheck.drivers.host_packages import install_advice
from hookcheck.drivers.images.mirrors import without_credentials
from hookcheck.drivers.kind import docker_proxy
from hookcheck.drivers.process import execute, last_lines
from hookcheck.model.errors import RuntimeUnavailableError
from hookcheck.model.maintenance import Diagnosis, Health

_SECONDS = 60
_CONTAINER_MARKS = (Path("/.dockerenv"), Path("/run/.containerenv"))
_OWN_DAEMON = "In a CI job, start dockerd in the job's own privileged container, or use Podman there."
_USE_ROOTFUL = "Or use a Docker daemon that runs as root."


@dataclass(frozen=True, slots=True)
class Daemon:
    client: str  # The path of `docker`.
    context: str
    version: str
    rootless: bool
    desktop: bool


def inspect_daemon(environ: Mapping[str, str]) -> Daemon:
    """Raises `RuntimeUnavailableError` unless a cluster can run on it."""
    client = _client(environ)
    context, address = _context(client, environ)
    _require_local(context, address, environ)
    info = _info(client, address, environ)
    _require_same_network(info)
    security = {option.split(",")[0].removeprefix("name=") for option in info.get("SecurityOptions") or ()}
    _require_features(info, security, environ)
    desktop = info.get("OperatingSystem") == "Docker Desktop"
    return Daemon(client, context, info["ServerVersion"], "rootless" in security, desktop)


def limits(environ: Mapping[str, str]) -> Iterator[Diagnosis]:
    """What `doctor` adds about a Docker that was accepted."""
    daemon = inspect_daemon(environ)
    if daemon.rootless or daemon.desktop:
        name = "rootless Docker" if daemon.rootless else "Docker Desktop"
        remedy = "If it does not start, use Docker Engine or Podman, as root."
        yield Diagnosis(Health.LIMITED, f"A cluster on {name} is untested.", remedy)
    if docker_proxy.is_on_loopback(environ):
        yield Diagnosis(
            Health.LIMITED,
            "The proxy is on this machine's loopback, which the cluster's node cannot reach, so it can pull no image.",
            "Pull images with Docker first, or set HTTPS_PROXY to an address that containers can reach.",
        )


def other_than_docker(client: str, environ: Mapping[str, str]) -> str | None:
    """What a `docker` says that it is, unless it is Docker's own. podman-docker installs one too."""
    done = execute([client, "--version"], timeout=_SECONDS, env=environ)
    is_docker = done.stdout.startswith(b"Docker version")  # As kind tells them apart.
    return None if is_docker else last_lines(done.stdout or done.stderr, 1)


def _client(environ: Mapping[str, str]) -> str:
    client = shutil.which("docker", path=environ.get("PATH"))
    if not client:
        raise RuntimeUnavailableError("Docker is not installed.", install_advice(["docker"]))
    client = str(Path(client).absolute())  # Not resolved: a snap's is a link to a launcher that reads its own name.
    if (said := other_than_docker(client, environ)) is not None:
        raise RuntimeUnavailableError(
            f"{client} is not Docker: it says `{said}`.",
            "If it stands for Podman, run hookcheck as root with HOOKCHECK_ENGINE=podman.",
        )
    return client


def _context(client: str, environ: Mapping[str, str]) -> tuple[str, str]:
    """Its name and its daemon's address. The client weighs DOCKER_HOST against its settings, and contacts nothing."""
    template = "--format={{.Name}} {{.Endpoints.docker.Host}}"
    done = execute([client, "context", "inspect", template], timeout=_SECONDS, env=environ)
    name, _, address = last_lines(done.stdout, 1).partition(" ")
    if done.code or not address:
        raise RuntimeUnavailableError(
            without_credentials(f"Docker cannot tell which daemon to use: {last_lines(done.stderr, 1)}"),
            "Correct or unset DOCKER_HOST and DOCKER_CONTEXT, or run: docker context use default",
        )
    return name, address


def _require_local(context: str, address: str, environ: Mapping[str, str]) -> None:
    if address.startswith("unix://") or (address.startswith("tcp://") and docker_proxy.names_loopback(address)):
        return
    if environ.get("DOCKER_HOST"):
        source, remedy = "DOCKER_HOST", "Unset DOCKER_HOST"
    elif environ.get("DOCKER_CONTEXT"):
        source, remedy = f"The Docker context {context}", "Unset DOCKER_CONTEXT"
    else:
        source, remedy = f"The Docker context {context}", "Set DOCKER_CONTEXT=default"
    raise RuntimeUnavailableError(
        f"{source} names a remote daemon, {without_credentials(address)}. "
        "The cluster's API server would listen on that machine's loopback, out of reach.",
        f"{remedy} to use this machine's Docker, or run hookcheck on that machine. {_OWN_DAEMON}",
    )


def _info(client: str, address: str, environ: Mapping[str, str]) -> dict[str, Any]:
    done = execute([client, "info", "--format={{json .}}"], timeout=_SECONDS, env=environ)
    try:
        info: dict[str, Any] = json.loads(done.stdout)
    except ValueError:
        info = {}
    if info.get("ServerVersion"):  # Some clients exit with 0 even if no daemon answers.
        return info
    said = " ".join(info.get("ServerErrors") or ()) or last_lines(done.stderr, 2)
    if "permission denied" in said:
        raise RuntimeUnavailableError(
            f"Docker's daemon refuses this user, at {address}.",
            'Run as root. Or join its group, which amounts to root, and log in again: sudo usermod -aG docker "$USER"',
        )
    raise RuntimeUnavailableError(
        without_credentials(f"Docker's daemon does not answer at {address}. {said}".strip()),
        f"Start it: {_start_command(client, address)}",
    )


def _start_command(client: str, address: str) -> str:
    if "/.docker/desktop/" in address:
        return "systemctl --user start docker-desktop"
    if address.startswith("unix:///run/user/"):
        return "systemctl --user start docker"
    return "sudo snap start docker" if client.startswith("/snap/") else "sudo systemctl start docker"


def _require_same_network(info: Mapping[str, Any]) -> None:
    """A container that shares the daemon's network has its host name too."""
    if info.get("Name") != socket.gethostname() and any(mark.exists() for mark in _CONTAINER_MARKS):
        raise RuntimeUnavailableError(
            f"hookcheck runs in a container, and Docker's daemon outside it, on {info.get('Name')}. "
            "The cluster's API server would listen on that machine's loopback, out of reach.",
            f"Start this container with --network=host and no --hostname. {_OWN_DAEMON}",
        )


def _require_features(info: Mapping[str, Any], security: set[str], environ: Mapping[str, str]) -> None:
    if info.get("OSType") != "linux":
        raise RuntimeUnavailableError("Docker's daemon runs no Linux containers.", "Switch it to Linux containers.")
    major = info["ServerVersion"].partition(".")[0]
    if major.isdigit() and int(major) < 20:
        raise RuntimeUnavailableError(f"Docker {info['ServerVersion']} is too old for kind.", "Use 20.10 or later.")
    if "userns" in security and environ.get("HOOKCHECK_KIND_IMAGE") != "registry":
        raise RuntimeUnavailableError(
            "Docker remaps user ids (userns-remap), so root would not own the files of the node image.",
            "Set HOOKCHECK_KIND_IMAGE=registry, or use Podman as root.",
        )
    if "rootless" not in security:
        return
    if info.get("CgroupVersion") != "2":
        raise RuntimeUnavailableError(
            "kind needs cgroup v2 for rootless Docker.", f"Boot with systemd.unified_cgroup_hierarchy=1. {_USE_ROOTFUL}"
        )
    if info.get("CgroupDriver") == "none" or not all(map(info.get, ("MemoryLimit", "PidsLimit", "CPUShares"))):
        raise RuntimeUnavailableError(
            "kind needs the cpu, memory and pids controllers, which rootless Docker has not been given.",
            f"Set Delegate=yes for user@.service: https://kind.sigs.k8s.io/docs/user/rootless/. {_USE_ROOTFUL}",
        )
