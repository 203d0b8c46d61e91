"""Daemons and settings that are made up. `test_docker.py` has a real one."""

import json
import os
from pathlib import Path

import pytest

from docker_stub import docker_script
from hookcheck.drivers.kind import docker, docker_proxy
from hookcheck.drivers.kind.docker_daemon import inspect_daemon, limits
from hookcheck.model.errors import RuntimeUnavailableError

ROOTLESS = {
    "SecurityOptions": ["name=seccomp,profile=builtin", "name=rootless"],
    "CgroupVersion": "2",
    "CgroupDriver": "systemd",
    **dict.fromkeys(("MemoryLimit", "PidsLimit", "CPUShares"), True),
}
STOPPED = {"ServerVersion": "", "ServerErrors": ["Cannot connect"]}


@pytest.fixture
def client(tmp_path, monkeypatch):
    monkeypatch.setattr("hookcheck.drivers.kind.docker_daemon._CONTAINER_MARKS", [tmp_path / ".dockerenv"])

    def install(script):
        (tmp_path / "docker").write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "docker").chmod(0o755)
        return {"PATH": str(tmp_path), "HOME": str(tmp_path)}

    return install


@pytest.mark.parametrize(
    ("facts", "said"),
    [
        (ROOTLESS | {"CgroupVersion": "1"}, "needs cgroup v2"),
        (ROOTLESS | {"CPUShares": False}, "Delegate=yes"),
        (ROOTLESS | {"CgroupDriver": "none"}, "Delegate=yes"),
        ({"SecurityOptions": ["name=userns"]}, "userns-remap"),
        ({"ServerVersion": "19.03.15"}, "20.10 or later"),
        ({"OSType": "windows"}, "Linux containers"),
        (STOPPED, "sudo systemctl start docker"),
        (STOPPED | {"address": "unix:///run/user/1000/docker.sock"}, "systemctl --user start docker"),
        (STOPPED | {"address": "unix:///home/me/.docker/desktop/docker.sock"}, "start docker-desktop"),
    ],
)
def test_a_daemon_that_cannot_hold_a_cluster_is_refused(client, facts, said):
    with pytest.raises(RuntimeUnavailableError, match=said):
        inspect_daemon(client(docker_script(**facts)))


def test_the_tests_are_kept_from_this_machines_docker():
    socket = Path(os.environ["DOCKER_HOST"].removeprefix("unix://"))
    assert not list(socket.parent.iterdir())
    assert "DOCKER_CONTEXT" not in os.environ


def test_podman_under_the_name_docker_is_refused(client):
    with pytest.raises(RuntimeUnavailableError, match="HOOKCHECK_ENGINE=podman"):
        inspect_daemon(client("echo Emulate Docker CLI using podman. >&2; echo podman version 4.9.3"))


def test_a_container_may_use_only_a_daemon_on_its_own_network(client, tmp_path):
    assert inspect_daemon(client(docker_script(Name="virtual-machine")))
    (tmp_path / ".dockerenv").touch()
    assert inspect_daemon(client(docker_script("tcp://localhost:2375")))
    with pytest.raises(RuntimeUnavailableError, match="--network=host"):
        inspect_daemon(client(docker_script(Name="runner")))


@pytest.mark.parametrize(
    ("facts", "variables", "found"),
    [
        ({}, {"HTTPS_PROXY": "http://proxy.example:3128"}, []),
        ({}, {"https_proxy": "user:secret@127.0.0.1:3128"}, ["The proxy is on this machine's loopback"]),
        (ROOTLESS, {}, ["A cluster on rootless Docker is untested."]),
        ({"OperatingSystem": "Docker Desktop"}, {}, ["A cluster on Docker Desktop is untested."]),
    ],
)
def test_doctor_names_what_may_not_work(client, facts, variables, found):
    assert [limit.finding.split(",")[0] for limit in limits(client(docker_script(**facts)) | variables)] == found


@pytest.mark.parametrize("facts", [{}, ROOTLESS], ids=["as root", "rootless"])
def test_the_options_of_kinds_node_are_amended(client, tmp_path, facts):
    (tmp_path / "cluster").mkdir()
    engine = docker.engine(tmp_path / "cluster", client(docker_script(**facts)))
    asked = ["--restart=on-failure:1", "--volume", "/var", "--volume", "/dev/mapper:/dev/mapper", "-e", "A=b c", "node"]
    given = engine.run(["run", *asked], timeout=60).stdout.decode().splitlines()

    mapper = [] if facts else ["--volume", "/dev/mapper:/dev/mapper"]
    assert given[given.index("--volume") :] == ["--volume", "/var", *mapper, "-e", "A=b c", "node"]
    assert {"--rm", "--stop-signal=SIGRTMIN+3"} <= set(given)
    assert "--restart=on-failure:1" not in given


def test_the_proxy_comes_from_the_environment_or_else_from_dockers_settings(tmp_path):
    environ = {"DOCKER_CONFIG": str(tmp_path), "NO_PROXY": "mirror.example"}
    assert docker_proxy.variables(environ) == {}
    settings = {"proxies": {"default": {"httpsProxy": "http://file.example", "noProxy": ".corp"}}}
    (tmp_path / "config.json").write_text(json.dumps(settings))
    assert docker_proxy.variables(environ) == {"HTTPS_PROXY": "http://file.example", "NO_PROXY": ".corp"}
    own = docker_proxy.variables(environ | {"https_proxy": "http://own.example"})
    assert own == {"HTTPS_PROXY": "http://own.example", "NO_PROXY": "mirror.example"}
