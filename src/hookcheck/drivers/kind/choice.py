"""Which container engines could hold the cluster, judged without starting a container."""

import os
import re
import shutil
from collections.abc import Iterator, Mapping

from hookcheck.drivers.host_packages import PODMAN_HELPERS, distribution, install_advice
from hookcheck.drivers.kind import podman
from hookcheck.drivers.kind.docker_daemon import inspect_daemon
from hookcheck.drivers.process import execute, find_program, system_env
from hookcheck.model.errors import RuntimeUnavailableError, UsageError

_FIRST_WITH_NETAVARK = 4
_FIRST_WITH_NFTABLES = 5
_NOT_PACKAGED = "Get 4.0 or later from elsewhere, as this release does not package it."


def usable_engines(environ: Mapping[str, str]) -> Iterator[str]:
    """At least one, each examined when it is asked for. Podman is first: it can be kept off this machine's network."""
    checks = {"podman": _require_podman, "docker": inspect_daemon}
    chosen = environ.get("HOOKCHECK_ENGINE")
    if chosen and chosen not in checks:
        raise UsageError(f"HOOKCHECK_ENGINE is {chosen!r}.", "Set it to podman or docker, or unset it.")
    candidates, refusals = [chosen] if chosen else list(checks), {}
    for program in candidates:
        try:
            checks[program](environ)
        except RuntimeUnavailableError as refusal:
            refusals[program] = refusal
        else:
            yield program
    if len(refusals) < len(candidates):
        return
    causes = " ".join(refusal.cause for refusal in refusals.values())
    remedies = [f"To use {program.capitalize()}: {refusal.remedy}" for program, refusal in refusals.items()]
    if chosen:
        remedies.append(f"Only {chosen.capitalize()} was considered, because HOOKCHECK_ENGINE is set.")
    raise RuntimeUnavailableError(f"A cluster needs a container engine. {causes}", "\n".join(remedies))


def _require_podman(_: Mapping[str, str]) -> None:
    program = find_program("podman")
    version = _version(program) if program else None
    if version and version[0] < _FIRST_WITH_NETAVARK:
        remedy = _NOT_PACKAGED if _too_old_for_podman() else "Upgrade it."
        raise RuntimeUnavailableError(f"Podman is {version[0]}.{version[1]}, and 4.0 or later is needed.", remedy)
    if not program and _too_old_for_podman():
        raise RuntimeUnavailableError("Podman is not installed.", _NOT_PACKAGED)
    missing = [name for name in ("podman", "unshare", "nsenter") if not find_program(name)]
    helpers = ":".join(PODMAN_HELPERS)
    missing += [name for name in ("netavark", "aardvark-dns") if not shutil.which(name, path=helpers)]
    if not podman.oci_runtime():
        missing.append("runc" if "runc" in distribution().packages else "crun")
    if not (find_program("iptables") or (version and version[0] >= _FIRST_WITH_NFTABLES and find_program("nft"))):
        missing.append("iptables")
    causes, remedies = [], []
    if os.geteuid():
        causes.append("Podman needs root for this.")
        remedies.append('Run as root, with sudo env "PATH=$PATH" COMMAND.')
    if missing:
        causes.append(f"For Podman, these are missing: {', '.join(missing)}.")
        remedies.append(install_advice(missing))
    elif not version:
        causes.append("Podman does not run.")
        remedies.append(f"Find out why this fails: {program} --version")
    if causes:
        raise RuntimeUnavailableError(" ".join(causes), " ".join(remedies))


def _too_old_for_podman() -> bool:
    known = distribution()
    return bool(known.command) and not known.has_podman


def _version(program: str) -> tuple[int, int] | None:
    said = execute([program, "--version"], timeout=30, env=system_env()).stdout
    found = re.search(rb"version (\d+)\.(\d+)", said)
    return (int(found[1]), int(found[2])) if found else None
