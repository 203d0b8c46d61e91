"""A Podman of the cluster's own: its settings, images, networks and cgroups are apart from the user's."""

import json
import shlex
from pathlib import Path

from hookcheck.drivers.kind.engine import Engine
from hookcheck.drivers.kind.image_facts import STOP_SIGNAL
from hookcheck.drivers.process import SYSTEM_PATH, find_program, system_env

_UNIFIED_CONTROLLERS = Path("/sys/fs/cgroup/unified/cgroup.controllers")
# kind passes no options on, and mounts /lib/modules whether or not this machine has it.
_WRAPPER = """\
#!/bin/sh
if [ "$1" = run ]; then
    shift
    for argument; do
        shift
        [ "$argument" != /lib/modules:/lib/modules:ro ] || [ -d /lib/modules ] || argument={empty}:/lib/modules:ro
        set -- "$@" "$argument"
    done
    set -- run --cgroup-parent=/{cluster} --pull=never --http-proxy=false --stop-signal={stop} "$@"
fi
exec {podman} "$@"
"""
_CONTAINERS = """\
[containers]
default_ulimits = {ulimits}
log_driver = "k8s-file"
pids_limit = 8192
[engine]
cgroup_manager = "cgroupfs"
events_logger = "file"
runtime = "{runtime}"
[network]
network_backend = "netavark"
network_config_dir = {networks}
"""
_STORAGE = """\
[storage]
driver = "overlay"
runroot = "/run/containers/storage"
graphroot = {storage}
"""


def oci_runtime() -> str | None:
    """runc is the tested one. crun is what most distributions install with Podman."""
    if find_program("runc"):
        return "runc"
    # crun refuses hybrid cgroups where the unified hierarchy has a controller.
    hybrid = _UNIFIED_CONTROLLERS.exists() and _UNIFIED_CONTROLLERS.read_text().strip()
    return "crun" if find_program("crun") and not hybrid else None


def configure(directory: Path) -> dict[str, str]:
    """Writes the settings, and returns the environment that makes Podman and kind use them."""
    for name in ("bin", "empty", "networks", "tmp"):
        (directory / name).mkdir()
    wrapper = directory / "bin/podman"
    empty, podman = shlex.quote(str(directory / "empty")), shlex.quote(find_program("podman") or "false")
    wrapper.write_text(_WRAPPER.format(empty=empty, cluster=directory.name, podman=podman, stop=STOP_SIGNAL))
    wrapper.chmod(0o700)
    ulimits = [_ulimit("nofile", 65536), _ulimit("nproc", 16384)]
    containers, storage = directory / "containers.conf", directory / "storage.conf"
    networks = _toml(directory / "networks")
    containers.write_text(_CONTAINERS.format(ulimits=json.dumps(ulimits), runtime=oci_runtime(), networks=networks))
    storage.write_text(_STORAGE.format(storage=_toml(directory / "storage")))
    return system_env() | {
        "PATH": f"{wrapper.parent}:{SYSTEM_PATH}",
        "HOME": str(directory),
        "TMPDIR": str(directory / "tmp"),
        "CONTAINERS_CONF": str(containers),
        "CONTAINERS_STORAGE_CONF": str(storage),
        "KIND_EXPERIMENTAL_PROVIDER": "podman",
        "PODMAN_IGNORE_CGROUPSV1_WARNING": "1",  # Podman 5 would put it before each error.
    }


def add_store(directory: Path, store: Path) -> None:
    """Lets the Podman that is configured in `directory` use the images of another store, without changing them."""
    with (directory / "storage.conf").open("a") as storage:
        storage.write(f"[storage.options]\nadditionalimagestores = [{_toml(store)}]\n")


def engine(directory: Path, unshare: int) -> Engine:
    """`unshare` is the process that made the namespaces."""
    spaces = f"/proc/{unshare}/ns"
    entrance = ("nsenter", f"--net={spaces}/net", f"--mount={spaces}/mnt", f"--pid={spaces}/pid_for_children", "--")
    return Engine("podman", directory.name, configure(directory), entrance)


def _ulimit(name: str, wanted: int) -> str:
    """Podman's defaults are above the hard limit, which not every root may raise."""
    import resource  # Windows has none, and must get as far as being told that it has no cluster.

    hard = resource.getrlimit(getattr(resource, f"RLIMIT_{name.upper()}"))[1]
    value = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
    return f"{name}={value}:{value}"


def _toml(path: Path) -> str:
    return json.dumps(str(path), ensure_ascii=False)
