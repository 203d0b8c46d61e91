"""A real Docker daemon for the tests, in namespaces of its own. It neither needs nor touches this machine's."""

import ctypes
import os
import secrets
import shutil
import socket
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from hookcheck.drivers.images.cache import Cache
from hookcheck.drivers.images.steps import build_step
from hookcheck.drivers.process import SYSTEM_PATH
from hookcheck.drivers.sandbox import network
from hookcheck.drivers.sandbox.host import inspect_host
from hookcheck.drivers.sandbox.layers import Layers
from hookcheck.drivers.sandbox.lifecycle import unbooted_node
from hookcheck.drivers.sandbox.node_config import NodeConfig

ADDRESS = "192.0.2.1"  # The daemon's network namespace has it, and its containers can reach it.
# Debian 13's Docker has the containerd image store, and runs on the C library of Debian 12 and Ubuntu 22.04.
PACKAGES = ("docker.io/trixie", "docker-cli/trixie", "containerd/trixie", "runc/bookworm", "busybox-static/bookworm")

_UNPACK = """
sed -n '1s/ bookworm / trixie /p' /etc/apt/sources.list > /etc/apt/sources.list.d/trixie.list
apt-get update -qq --error-on=any -o Acquire::Languages=none
mkdir /docker && cd /tmp
apt-get download -qq "$@"
for package in *.deb; do dpkg -x "$package" /docker; done
find /var/lib/apt/lists /var/cache/apt -type f -delete
"""
# `--privileged` asks for every capability, and a machine that is itself confined may lack CAP_SYS_RESOURCE.
_RUNTIME = r"""#!/bin/sh
if [ $((0x$(sed -n 's/^CapBnd:[[:space:]]*//p' /proc/self/status) >> 24 & 1)) = 0 ]; then
    for argument; do
        case $previous in
            --bundle) sed -i 's/"CAP_SYS_RESOURCE",//g' "$argument/config.json" ;;
            --process) sed -i 's/"CAP_SYS_RESOURCE",//g' "$argument" ;;
        esac
        previous=$argument
    done
fi
exec runc "$@"
"""
# The first process of the namespaces ends with its input, and the kernel then ends the others.
# The mounts hide this machine's own Docker and containerd, and take what theirs would write.
_INIT = f"""
mount -t tmpfs tmpfs /run
[ ! -d /opt ] || mount -t tmpfs tmpfs /opt
resolver=$(readlink -m /etc/resolv.conf)
case $resolver in /run/*) mkdir -p "${{resolver%/*}}" && : > "$resolver" ;; esac
busybox ip link set lo up
busybox ip address add {ADDRESS}/32 dev lo
dockerd "$@" >&2 &
exec env --ignore-signal=CHLD cat
"""
_CLONE_NEWNET = 0x40000000


@dataclass(frozen=True)
class Dockerd:
    programs: Path
    directory: Path
    unshare: int

    @property
    def env(self):
        """What a client needs."""
        return {
            "PATH": f"{self.programs}/usr/bin:{SYSTEM_PATH}",
            "DOCKER_HOST": f"unix://{self.directory}/docker.sock",
            "DOCKER_CONFIG": str(self.directory / "client"),
        }

    @property
    def entrance(self):
        """Goes before a command that has to reach the ports that the daemon publishes."""
        return ["nsenter", f"--net=/proc/{self.unshare}/ns/net", "--"]

    def docker(self, *arguments):
        done = subprocess.run(["docker", *arguments], env=self.env, capture_output=True, text=True, timeout=300)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def listen(self):
        """A socket on every address of the daemon's network namespace."""

        def inside():
            with Path(f"/proc/{self.unshare}/ns/net").open() as namespace:
                assert ctypes.CDLL(None).setns(namespace.fileno(), _CLONE_NEWNET) == 0
            return socket.create_server(("", 0))

        with ThreadPoolExecutor(1) as thread:  # Only that thread changes its namespace.
            return thread.submit(inside).result()

    def processes(self):
        """The names of the processes in the daemon's namespaces, its containers' too."""
        names = []
        for name in Path(f"/proc/{self.unshare}/root/proc").glob("[0-9]*/comm"):
            with suppress(OSError):
                names.append(name.read_text().strip())
        return sorted(names)


def unpacked(packages):
    """A sandbox node fetches them, so this machine's distribution and packages do not matter."""
    host = inspect_host()
    cache = replace(Cache.locate(os.environ), as_owner=host.ids.as_owner)

    def build(into):
        system, plain = Layers(host, cache, print).stack(None)[-1], NodeConfig()
        with (
            network.connected(plain, plain.hostname, mirror_only=True) as config,
            unbooted_node(host, cache, [system], config, keep_changes_in=into / "root") as node,
        ):
            build_step(node, "unpack Docker", ["sh", "-euc", _UNPACK, "unpack", *packages])

    return cache.entry("test-docker", [packages, _UNPACK], build, print) / "root/docker"


@contextmanager
def running(packages=PACKAGES, settings='{"features": {"containerd-snapshotter": true}}'):
    programs = unpacked(packages)
    directory = Path(tempfile.mkdtemp(dir="/var/tmp"))  # A short path for sockets, on a real disk.
    cgroup = f"dockerd-{secrets.token_hex(4)}"
    (directory / "client").mkdir()
    (directory / "daemon.json").write_text(settings)
    (directory / "runtime").write_text(_RUNTIME)
    (directory / "runtime").chmod(0o755)
    options = [
        *(f"--host=unix://{directory}/docker.sock", f"--config-file={directory}/daemon.json", "--group=root"),
        *(f"--data-root={directory}/data", f"--add-runtime=confined={directory}/runtime", "--default-runtime=confined"),
        *("--exec-opt=native.cgroupdriver=cgroupfs", f"--cgroup-parent=/{cgroup}"),
    ]
    namespaces = ["unshare", "--net", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"]
    env = {"PATH": f"{programs}/usr/sbin:{programs}/usr/bin:{programs}/bin:{SYSTEM_PATH}"}
    argv, log = [*namespaces, "sh", "-ec", _INIT, "init", *options], directory / "log"
    try:
        with (
            log.open("wb") as errors,
            subprocess.Popen(argv, env=env, stdin=subprocess.PIPE, stderr=errors, start_new_session=True) as unshare,
        ):
            daemon = Dockerd(programs, directory, unshare.pid)
            deadline = time.monotonic() + 120
            while subprocess.run(["docker", "version"], env=daemon.env, capture_output=True).returncode:
                assert unshare.poll() is None, log.read_text()
                assert time.monotonic() < deadline, log.read_text()
                time.sleep(0.5)
            yield daemon
    finally:
        shutil.rmtree(directory)
        for top in [*Path("/sys/fs/cgroup").glob(cgroup), *Path("/sys/fs/cgroup").glob(f"*/{cgroup}")]:
            for path, _, _ in os.walk(top, topdown=False):
                with suppress(FileNotFoundError):
                    Path(path).rmdir()
