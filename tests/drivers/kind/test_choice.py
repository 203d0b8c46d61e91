"""Machines are made up of small scripts in place of the engines. `test_trial.py` has the real one."""

import pytest

from docker_stub import docker_script
from hookcheck.drivers.images.cache import Cache
from hookcheck.drivers.kind import podman
from hookcheck.drivers.kind.choice import usable_engines
from hookcheck.drivers.kind.driver import KindDriver
from hookcheck.drivers.sandbox.host import require_linux
from hookcheck.model.errors import RuntimeUnavailableError, UsageError
from hookcheck.model.maintenance import Health
from hookcheck.model.node import NodeSpec

JAMMY = {"ID": "ubuntu", "VERSION_CODENAME": "jammy"}
NOBLE = {"ID": "ubuntu", "VERSION_CODENAME": "noble"}
PODMAN = {
    "podman": "echo podman version 4.9.3",
    **dict.fromkeys(("netavark", "aardvark-dns", "runc", "iptables", "unshare", "nsenter"), ""),
}
CANNOT_SERVE = [
    {"podman": "echo podman version 3.4.4"},
    {"podman": "exit 127"},
    *({name: None} for name in PODMAN),
    {"iptables": None, "nft": ""},
    {"user": 1000},
]


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """Gives the environment of a machine that has these programs, and no others."""

    def make(release=NOBLE, user=0, hybrid="", **programs):
        for name, script in programs.items():
            if script is not None:
                (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
                (tmp_path / name).chmod(0o755)
        (tmp_path / "controllers").write_text(hybrid)
        monkeypatch.setattr("hookcheck.drivers.process.SYSTEM_PATH", str(tmp_path))
        monkeypatch.setattr("hookcheck.drivers.kind.choice.PODMAN_HELPERS", [str(tmp_path)])
        monkeypatch.setattr("hookcheck.drivers.kind.podman._UNIFIED_CONTROLLERS", tmp_path / "controllers")
        monkeypatch.setattr("platform.freedesktop_os_release", lambda: release)
        monkeypatch.setattr("os.geteuid", lambda: user)
        return {"PATH": str(tmp_path)}

    return make


def usable(environ):
    return list(usable_engines(environ))


def refusal(environ):
    with pytest.raises(RuntimeUnavailableError) as raised:
        usable(environ)
    return raised.value


def test_an_unknown_engine_is_refused():
    with pytest.raises(UsageError, match="podman or docker"):
        usable({"HOOKCHECK_ENGINE": "lxc"})


def test_podman_comes_first_unless_docker_is_asked_for(machine):
    environ = machine(**PODMAN, docker=docker_script())
    assert usable(environ) == ["podman", "docker"]
    assert usable(environ | {"HOOKCHECK_ENGINE": "docker"}) == ["docker"]


def test_docker_is_left_alone_until_a_fallback_is_asked_for(machine, tmp_path):
    engines = usable_engines(machine(**PODMAN, docker=f": > {tmp_path}/asked"))
    assert (next(engines), (tmp_path / "asked").exists()) == ("podman", False)
    assert (list(engines), (tmp_path / "asked").exists()) == ([], True)


@pytest.mark.parametrize("fault", CANNOT_SERVE, ids=str)
def test_a_podman_that_cannot_serve_gives_way_to_docker(machine, fault):
    assert usable(machine(**PODMAN | fault, docker=docker_script())) == ["docker"]


def test_podman_5_may_have_nftables_alone(machine):
    assert usable(machine(**PODMAN | {"podman": "echo podman version 5.4.2", "iptables": None}, nft=""))


@pytest.mark.parametrize(
    ("others", "runtime"), [({}, "runc"), ({"runc": None}, "crun"), ({"runc": None, "hybrid": "hugetlb\n"}, None)]
)
def test_crun_serves_where_runc_is_absent_and_the_cgroups_allow(machine, others, runtime):
    environ = machine(**PODMAN | others, crun="", docker=docker_script())
    assert podman.oci_runtime() == runtime
    assert ("podman" in usable(environ)) == bool(runtime)


def test_with_neither_both_causes_are_given_and_only_what_is_missing_is_advised(machine):
    error = refusal(machine(**PODMAN | {"aardvark-dns": None}, docker=docker_script(ServerVersion="")))
    assert "missing: aardvark-dns. Docker's daemon does not answer" in error.cause
    assert "To use Podman: Run: sudo apt-get install --no-remove aardvark-dns\nTo use Docker: Start" in error.remedy


@pytest.mark.parametrize("installed", [{}, {"podman": "echo podman version 3.4.4"}])
def test_ubuntu_2204_is_not_told_to_install_its_podman(machine, installed):
    [command] = (line for line in refusal(machine(JAMMY, **installed)).remedy.splitlines() if "apt-get" in line)
    assert command == "To use Docker: Run: sudo apt-get install --no-remove docker.io"


def test_a_release_without_runc_is_told_to_install_its_crun(machine):
    environ = machine({"ID": "rhel", "VERSION_ID": "10.0"}, **PODMAN | {"runc": None})
    assert "To use Podman: Run: sudo dnf install crun\n" in refusal(environ).remedy


def test_a_user_outside_the_docker_group_is_told_so(machine):
    denied = docker_script(ServerVersion="", ServerErrors=["permission denied while trying to connect"])
    error = refusal(machine(docker=denied) | {"HOOKCHECK_ENGINE": "docker"})
    assert "usermod -aG docker" in error.remedy
    assert "Podman" not in str(error)


@pytest.mark.parametrize("architecture", ["aarch64", "ppc64le"])
def test_a_cluster_is_refused_on_other_architectures_before_anything_is_fetched(tmp_path, monkeypatch, architecture):
    monkeypatch.setattr("sys.platform", "linux")
    monkeypatch.setattr("platform.machine", lambda: architecture)
    driver, cause = KindDriver(Cache(tmp_path)), f"needs x86-64, and this machine is {architecture}"
    with pytest.raises(RuntimeUnavailableError, match=cause), driver.cluster(print, keep=False):
        pass
    with pytest.raises(RuntimeUnavailableError, match=cause):
        driver.set_up(NodeSpec(), print)
    [diagnosis] = driver.diagnose()
    assert diagnosis.health is Health.MISSING
    assert cause in diagnosis.finding
    assert not list(tmp_path.iterdir())


def test_the_sandbox_takes_arm64_and_refuses_the_rest(monkeypatch):
    monkeypatch.setattr("platform.system", lambda: "Linux")
    monkeypatch.setattr("platform.release", lambda: "6.8.0")
    monkeypatch.setattr("platform.machine", lambda: "aarch64")
    require_linux()
    monkeypatch.setattr("platform.machine", lambda: "armv7l")
    with pytest.raises(RuntimeUnavailableError, match="x86-64 or arm64, and this machine is armv7l"):
        require_linux()
