"""The sandbox's part of `hookcheck doctor`."""

import os
import platform
import shutil
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from hookcheck.drivers.host_packages import install_advice
from hookcheck.drivers.images import debian, debian_release, mirrors
from hookcheck.drivers.images.cache import RELOCATE, Cache, ReadOnlyCache, UnbuiltError
from hookcheck.drivers.process import execute, find_program, last_lines, system_env
from hookcheck.drivers.sandbox import host
from hookcheck.drivers.sandbox.bounds import Bounds
from hookcheck.drivers.sandbox.cgroups import DELEGATE, find_cgroups
from hookcheck.drivers.sandbox.layers import Layers
from hookcheck.drivers.sandbox.lifecycle import boot, empty_node, unbooted_node
from hookcheck.drivers.sandbox.node import hold_namespaces
from hookcheck.model.errors import HookcheckError, RuntimeUnavailableError
from hookcheck.model.maintenance import Diagnosis, Health

# By program: what its `--version` must name. BusyBox has programs of these names, without the options that are used.
_MAKERS = {"nsenter": "util-linux", "unshare": "util-linux", "setpriv": "util-linux", "tar": "GNU tar"}
_PATIENCE = 5  # Seconds, for an answer from the mirror.
_IMAGE_BYTES = 2 * 10**9


def diagnose(cache: Cache, proc: Path = Path("/proc"), etc: Path = Path("/etc")) -> Iterator[Diagnosis]:
    system = _tried(f"Linux {platform.release()}", host.require_linux)
    yield system
    if system.health is Health.MISSING:
        return
    ids = "Subordinate ids, so root is not needed" if os.geteuid() else "Unprivileged ids for a node's accounts"
    needs = [
        _tried("The programs that start a node run", _run_programs),
        _tried("No setting forbids namespaces", lambda: host.require_namespaces(proc)),
        _tried(ids, lambda: host.choose_ids(proc, etc)),
        _tried("A writable cgroup", lambda: find_cgroups(proc)),
        _tried(f"The cache, {cache.root}", lambda: cache.directory("nodes")),
    ]
    yield from needs
    if any(need.health is Health.MISSING for need in needs):
        return
    machine = host.inspect_host(proc, etc)
    made = _tried("A node's namespaces, cgroup and overlay were made and entered", lambda: _enter(machine, cache))
    yield made
    if made.health is Health.OK:
        yield from _bounds(machine, Bounds.read(os.environ))
        yield from _image(machine, replace(cache, as_owner=machine.ids.as_owner))


def _tried(success: str, attempt: Callable[[], object]) -> Diagnosis:
    try:
        attempt()
    except HookcheckError as error:
        return Diagnosis(Health.MISSING, error.cause, error.remedy)
    return Diagnosis(Health.OK, success)


def _run_programs() -> None:
    host.require_programs()
    for program, maker in _MAKERS.items():
        result = execute(["env", program, "--version"], timeout=30, env=system_env())
        if result.code or maker.encode() not in result.stdout:
            said = last_lines(result.stdout + result.stderr, 1)
            cause = f"{find_program(program)} does not run as the one from {maker}: {said}"
            raise RuntimeUnavailableError(cause, install_advice([program]))


def _enter(machine: host.SandboxHost, cache: Cache) -> None:
    with empty_node(machine, cache) as pid, hold_namespaces(pid) as namespaces:
        # Its root directory has no program to run.
        options = [option for option in namespaces.nsenter_options() if not option.startswith("--mount=")]
        result = execute(["nsenter", *options, "--", "true"], timeout=30, env=system_env())
    if result.code:
        raise RuntimeUnavailableError(f"Cannot enter a node:\n{last_lines(result.stderr)}", host.NEEDS_PRIVILEGES)


def _bounds(machine: host.SandboxHost, bounds: Bounds) -> Iterator[Diagnosis]:
    controllers = machine.cgroups.controllers
    remedy = f"This needs cgroup v2 alone, or root. {DELEGATE}" if os.geteuid() else "Enable its cgroup controller."
    for what, amount, bounded, how in (
        ("memory", f"{bounds.memory // 2**20} MiB", "memory" in controllers, remedy),
        ("process count", bounds.processes, "pids" in controllers, remedy),
        ("disk", f"{bounds.disk // 2**20} MiB", machine.bounds_disk, "Boot Linux 6.6 or later."),
    ):
        if bounded:
            yield Diagnosis(Health.OK, f"A node's {what} is limited to {amount}")
        else:
            yield Diagnosis(Health.LIMITED, f"A node's {what} cannot be limited.", how)


def _image(machine: host.SandboxHost, cache: Cache) -> Iterator[Diagnosis]:
    def start() -> None:
        layers = Layers(machine, ReadOnlyCache(cache.root), lambda _: None).stack(None)
        with unbooted_node(machine, cache, layers) as node:
            boot(node)

    try:
        yield _tried("A node passed the isolation probes and booted", start)
    except UnbuiltError:
        yield from _build(cache)
        yield Diagnosis(Health.LIMITED, "The image is not built, so no node was booted.", "Run: hookcheck setup")
        return
    mirror = _mirror()
    if mirror.health is Health.MISSING:
        finding = f"{mirror.finding}\nThe image is built, so this stops only what needs new packages."
        mirror = Diagnosis(Health.LIMITED, finding, mirror.remedy)
    yield mirror


def _build(cache: Cache) -> Iterator[Diagnosis]:
    try:
        debian.archive(ReadOnlyCache(cache.root), lambda _: None)
    except UnbuiltError:
        yield _tried("mmdebstrap runs", debian.require_mmdebstrap)
        yield _tried("The image's build can be confined", lambda: debian.require_confinement(cache))
    yield _mirror()
    if (free := shutil.disk_usage(cache.root).free) < _IMAGE_BYTES:
        yield Diagnosis(Health.LIMITED, f"The cache has only {free // 10**6} MB free for the image.", RELOCATE)


def _mirror() -> Diagnosis:
    if not find_program("apt-get"):  # It comes with mmdebstrap, which a machine with an image does not need.
        return Diagnosis(Health.LIMITED, "Debian's mirror was not tried, as this machine has no apt.")
    mirror = mirrors.debian_mirror(os.environ)
    success = f"Debian's keys verify the release at {mirrors.without_credentials(mirror)}"
    return _tried(success, lambda: debian_release.verified_release(mirror, patience=_PATIENCE))
