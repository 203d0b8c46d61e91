"""A cluster's life. The namespaces and the keeper are always real; only the last test starts Kubernetes in them."""

import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest

from hookcheck.drivers.images.cache import Cache
from hookcheck.drivers.kind.driver import KindDriver
from hookcheck.drivers.kind.engine import Engine
from hookcheck.drivers.kind.home import Home
from hookcheck.drivers.locks import locked
from trees import write

pytestmark = pytest.mark.node

ENGINE_ONLY = """
import os, sys
from hookcheck.drivers.images.cache import Cache
from hookcheck.drivers.kind import keeper, sharing

def create(home):
    keeper.start(home, "podman")
    if "fail" in sys.argv:
        sys.exit(3)
    home.ready.touch()

gate = Cache.locate(os.environ).directory("clusters")
with sharing.shared(gate, create, lambda home: True, keep="keep" in sys.argv) as home:
    print(home.path, flush=True)
    sys.stdin.read()
"""
GATE = """
import os, sys, pytest

os.chdir(sys.argv[1])
sys.exit(pytest.main(["--hookcheck", "--capture=no", "test_own.py", *sys.argv[2:]]))
"""
PROJECT = {
    "site.yml": "- {hosts: localhost, gather_facts: false, tasks: [command: kubectl create namespace shop]}",
    "test_own.py": "def test_it(hookcheck_cluster):\n    print('applied', flush=True)\n    assert input() == 'pass'\n",
}


@pytest.fixture
def cache():
    """A cache with the usual images and no cluster. It is not in `tmp_path`, which is too long for a socket."""
    with tempfile.TemporaryDirectory() as root:
        Path(root, "images").symlink_to(Cache.locate(os.environ).directory("images"))
        yield Cache(Path(root))
        list(KindDriver(Cache(Path(root))).clean(kept=True))


@pytest.fixture
def join(cache):
    """Starts a process that uses the cluster until its input ends."""
    with ExitStack() as stack:

        def start(script, *arguments):
            own = {"HOOKCHECK_CACHE": str(cache.root), "KUBECONFIG": str(cache.root / "users-kubeconfig")}
            env = os.environ | own | {"HOOKCHECK_ENGINE": "podman"}
            interruptible = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
            argv = [sys.executable, "-c", interruptible + script, *arguments]
            pipe = subprocess.PIPE
            return stack.enter_context(subprocess.Popen(argv, env=env, stdin=pipe, stdout=pipe, text=True))

        yield start


def home_of(user):
    line = user.stdout.readline().strip()
    assert line, "the cluster did not start"
    return Path(line)


def network_of(home):
    return Engine.load(home).beside(["readlink", "/proc/self/ns/net"], timeout=30).stdout.decode().strip()


def remains(home, network):
    """Its directory, cgroups and mounts, and the processes that name it or hold its network."""
    found = [*home.parent.glob(home.name), *Path("/sys/fs/cgroup").glob(home.name)]
    found += Path("/sys/fs/cgroup").glob(f"*/{home.name}")
    found += [line for line in Path("/proc/mounts").read_text().splitlines() if home.name in line]
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            named = home.name.encode() in (process / "cmdline").read_bytes()
            # The kernel gives a namespace's number out again, so that alone proves nothing.
            inside = str((process / "ns/net").readlink()) == network and home.name in (process / "mounts").read_text()
            found += [process] if named or inside else []
    return found


def assert_goes(home, network):
    deadline = time.monotonic() + 120
    while remains(home, network) and time.monotonic() < deadline:
        time.sleep(0.2)
    assert not remains(home, network)


def host_settings(before=None):
    """Only the sysctls of `before`: a kernel module brings new ones, and another worker's Docker may load one."""
    keys = ["vm/overcommit_memory", "vm/panic_on_oom", "kernel/panic", "kernel/panic_on_oops", "kernel/keys/root_max*"]
    keys += [
        "kernel/core_pattern",
        "kernel/pid_max",
        "fs/inotify/*",
        "fs/protected_*",
        "net/netfilter/nf_conntrack_max",
    ]
    keys += ["net/ipv4/ip_forward", "net/ipv4/conf/all/*", "net/ipv6/conf/all/forwarding", "net/bridge/*"]
    paths = before[0] if before else [path for key in keys for path in Path("/proc/sys").glob(key)]
    sysctls = {path: path.read_text() for path in paths}
    rules = subprocess.run(["/usr/sbin/iptables", "--list-rules"], capture_output=True, check=True).stdout
    nat = subprocess.run(["/usr/sbin/iptables", "-t", "nat", "--list-rules"], capture_output=True, check=True).stdout
    return sysctls, rules, nat, sorted(path.name for path in Path("/sys/class/net").iterdir())


@pytest.mark.parametrize("ending", [None, signal.SIGINT, signal.SIGKILL])
def test_users_share_a_cluster_until_the_last_has_left(join, ending):
    first, second = join(ENGINE_ONLY), join(ENGINE_ONLY)
    home = home_of(first)
    assert home_of(second) == home
    first.communicate()
    network = network_of(home)
    assert network not in ("", str(Path("/proc/self/ns/net").readlink()))
    assert remains(home, network)

    if ending:
        second.send_signal(ending)
    second.communicate()
    assert ending == signal.SIGKILL or not home.exists()
    assert_goes(home, network)


def test_a_failed_start_leaves_nothing(join, cache):
    assert join(ENGINE_ONLY, "fail").wait() == 3
    assert not list(cache.root.glob("clusters/*"))


def test_a_kept_cluster_serves_later_runs_until_it_is_cleaned(join, cache):
    home = Path(join(ENGINE_ONLY, "keep").communicate()[0].strip())
    later = join(ENGINE_ONLY)
    assert home_of(later) == home
    assert list(KindDriver(cache).clean(kept=True)) == [f"Left the cluster {home.name}, which a run is using."]
    later.communicate()
    network = network_of(home)

    assert "Left the kept cluster" in next(KindDriver(cache).clean(kept=False))
    assert list(KindDriver(cache).clean(kept=True)) == [f"Removed the kept cluster {home.name}."]
    assert_goes(home, network)


def test_clean_removes_what_a_killed_keeper_left(join, cache):
    home = Path(join(ENGINE_ONLY, "keep").communicate()[0].strip())
    network = network_of(home)
    unshare = re.search(r"/proc/(\d+)/", Engine.load(home).entrance[1])[1]
    keeper = re.search(r"PPid:\s*(\d+)", Path("/proc", unshare, "status").read_text())[1]
    assert str(home) in Path("/proc", keeper, "cmdline").read_text()
    os.kill(int(keeper), signal.SIGKILL)
    with locked(home):  # Free once the keeper is dead.
        pass

    assert list(KindDriver(cache).clean(kept=False)) == [f"Removed the abandoned cluster {home.name}."]
    assert_goes(home, network)


@pytest.mark.cluster
def test_runs_leave_this_machine_as_it_was(join, cache, tmp_path):
    """One cluster serves both, as it is slow to start. test_docker.py has a run that fails."""

    def applied(*arguments):
        gate = join(GATE, write(tmp_path, PROJECT), *arguments)
        assert any(line.endswith("applied\n") for line in gate.stdout), "the playbook was not applied"
        return gate

    before = host_settings()
    passing = applied("--hookcheck-keep-cluster")
    [home] = (path.parent for path in cache.root.glob("clusters/*/kubeconfig"))
    network = network_of(home)
    assert host_settings(before) == before
    assert any(str(thing).startswith("/sys/fs/cgroup") for thing in remains(home, network))
    output, _ = passing.communicate("pass\n")
    assert passing.returncode == 0, output
    assert f"Left the kept cluster {home.name}" in next(KindDriver(cache).clean(kept=False))

    interrupted = applied()
    assert list(cache.root.glob("clusters/*/kubeconfig")) == [home / "kubeconfig"]
    Home(home).kept.unlink()  # Now it is as if this run had started it.
    interrupted.send_signal(signal.SIGINT)
    output, _ = interrupted.communicate("\n")
    assert interrupted.returncode == 2, output
    assert not home.exists()
    assert_goes(home, network)
    assert host_settings(before) == before
    assert not (cache.root / "users-kubeconfig").exists()
