"""The real Podman, on machines that a mount namespace makes up. No Kubernetes is started."""

import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from hookcheck.drivers.images.cache import Cache
from hookcheck.drivers.kind.base import base_is_cached
from hookcheck.drivers.kind.driver import KindDriver
from hookcheck.model.maintenance import Health

pytestmark = pytest.mark.node

BROKEN_RUNC = 'mount --bind /usr/bin/false "$(PATH=$PATH:/usr/sbin command -v runc)"'
SYSTEMD_RESOLVED = """
mount -t tmpfs tmpfs /run
mkdir -p /run/upper /run/work /run/systemd/resolve
mount -t overlay overlay -o lowerdir=/etc,upperdir=/run/upper,workdir=/run/work /etc
echo nameserver 127.0.0.53 > /run/systemd/resolve/stub-resolv.conf
ln -sf ../run/systemd/resolve/stub-resolv.conf /etc/resolv.conf
"""
DOCTOR = """
from hookcheck.cli import main
main(["doctor", "--driver=kind"])
"""
CHOOSE = """
import os
from hookcheck.drivers.images.cache import Cache
from hookcheck.drivers.kind.driver import _first_working
from hookcheck.drivers.locks import locked

gate = Cache.locate(os.environ).directory("clusters")
with locked(gate):
    print("chose", _first_working(["podman", "docker"], gate, print))
"""
READ_RESOLVER = """
import os
from hookcheck.drivers.images.cache import Cache
from hookcheck.drivers.kind import keeper, sharing

gate = Cache.locate(os.environ).directory("clusters")
with sharing.shared(gate, lambda home: keeper.start(home, "podman"), lambda home: True, keep=False) as home:
    result = keeper.Engine.load(home.path).beside(["cat", "/etc/resolv.conf"], timeout=30)
    print(result.code, result.stdout, result.stderr)
print(open("/etc/resolv.conf").read(), end="")
"""


@pytest.fixture
def cache(monkeypatch):
    monkeypatch.setenv("HOOKCHECK_ENGINE", "podman")
    with tempfile.TemporaryDirectory() as root:  # `tmp_path` is too long for a socket.
        monkeypatch.setenv("HOOKCHECK_CACHE", root)
        yield Cache(Path(root))


def on_machine(setup, program):
    argv = ["unshare", "--mount", "sh", "-ec", f'{setup}\nexec "$@"', "sh", sys.executable, "-c", program]
    return subprocess.run(argv, check=True, stdout=subprocess.PIPE, text=True).stdout


def test_doctor_starts_a_container_and_leaves_nothing(cache, monkeypatch):
    monkeypatch.setenv("HOOKCHECK_KIND_IMAGE", "registry")
    engine, image, _ = KindDriver(cache).diagnose()
    assert (engine.health, image.health) == (Health.OK, Health.LIMITED), engine
    assert "Podman started a privileged container" in engine.finding
    assert "not tested" in image.finding
    assert not list(cache.root.glob("*/*"))


def test_the_image_of_another_release_does_not_count_as_cached(cache):
    (cache.directory("images") / "kind-node-000000000000").mkdir()
    assert not base_is_cached(cache, "podman", {})


@pytest.mark.usefixtures("cache")
def test_a_working_engine_is_not_enough_without_the_sandbox():
    said = on_machine('mount --bind /dev/null "$(command -v setpriv)"', DOCTOR)
    assert "kind\n  missing  A sandbox node needs setpriv" in said


@pytest.mark.usefixtures("cache")
def test_doctor_finds_a_runtime_that_is_installed_and_does_not_work():
    assert "missing  Podman cannot start a privileged container" in on_machine(BROKEN_RUNC, DOCTOR)


@pytest.mark.parametrize(("setup", "chosen"), [("", "podman"), (BROKEN_RUNC, "docker")])
def test_podman_gives_way_to_docker_if_it_starts_no_container(cache, setup, chosen):
    said = on_machine(setup, CHOOSE)
    assert said.endswith(f"chose {chosen}\n")
    assert ("Podman is passed over" in said) == (chosen == "docker")
    assert not list(cache.root.glob("clusters/*"))


@pytest.mark.usefixtures("cache")
def test_a_resolv_conf_that_links_into_run_can_be_read_by_podman():
    assert on_machine(SYSTEMD_RESOLVED, READ_RESOLVER) == "0 b'' b''\nnameserver 127.0.0.53\n"
