"""No command that the project runs or advises on the user's machine can remove a package."""

import os
import platform
import re
import subprocess
from fnmatch import fnmatchcase
from pathlib import Path

import pytest

from hookcheck.drivers import host_packages

ROOT = Path(__file__).parents[1]
PLACES = (
    *("README.md", "CONTRIBUTING.md", "action.yml", ".ci", ".github", ".gitlab-ci.yml"),
    *("benchmarks", "docs", "examples", "pytest_plugin", "scripts", "src"),
)
# These run in a node, or speak of the code that is checked.
NOT_FOR_THE_HOST = (
    *("src/hookcheck/drivers/images/*.sh", "src/hookcheck/effects/*", "docs/packages.md", "docs/rules.md"),
    *("examples/*/sample/*", "*/__pycache__/*"),
)
OPTIONS = r"""(?:["', ]+-\S+(?:["', ]+\S+=\S+)?)*["', ]+"""  # In a command line or a list of arguments.
REMOVING = re.compile(
    rf"""\b(?:apt|apt-get|aptitude){OPTIONS}(?:install|reinstall|satisfy|build-dep)\b(?![^;&|`\n]*--no-remove)
    | \b(?:apt|apt-get|aptitude){OPTIONS}(?:remove|purge|autoremove|autopurge|dist-upgrade|full-upgrade)\b
    | \bzypper{OPTIONS}(?:install|in)\b(?![^;&|`\n]*--no-force-resolution)
    | \b(?:dnf|yum|zypper|apk){OPTIONS}(?:remove|erase|swap|autoremove|rm|del)\b
    | --allowerasing | \bpacman\ +-R | \bdpkg\ +(?:-r|-P|--remove|--purge)\b""",
    re.VERBOSE,
)
OLD_ADVICE = "sudo apt-get install podman netavark aardvark-dns runc iptables"


def host_files():
    found = (path for place in PLACES for path in (ROOT / place, *(ROOT / place).rglob("*")) if path.is_file())
    names = (path.relative_to(ROOT).as_posix() for path in found)
    return [name for name in names if not any(fnmatchcase(name, pattern) for pattern in NOT_FOR_THE_HOST)]


def test_no_command_for_the_host_can_remove_a_package():
    texts = {name: (ROOT / name).read_bytes().decode(errors="replace") for name in host_files()}
    assert {"README.md", "scripts/setup", "src/hookcheck/drivers/host_packages.py"} <= texts.keys()
    lines = ((name, line) for name, text in texts.items() for line in text.replace("\\\n", " ").splitlines())
    assert [f"{name}: {line.strip()}" for name, line in lines if REMOVING.search(line)] == []


@pytest.mark.parametrize(
    ("command", "can_remove"),
    [
        (OLD_ADVICE, True),
        ("apt-get -qq -o Dpkg::Use-Pty=0 install runc", True),
        ('["apt-get", "install", "-y", "runc"]', True),
        ("apt install runc && apt install --no-remove git", True),
        ("apt-get purge containerd", True),
        ("dnf install --allowerasing podman", True),
        ("zypper -n install podman", True),
        ("apt-get update && apt-get install -y --no-remove runc", False),
        ("sudo dnf install podman", False),
    ],
)
def test_the_search_knows_such_a_command(command, can_remove):
    assert bool(REMOVING.search(command)) == can_remove


@pytest.fixture
def simulate(tmp_path):
    """What real apt would do with a command, on a made-up machine that has Docker's own packages."""

    def stanza(name, *fields):
        return "\n".join([f"Package: {name}", "Version: 1", "Architecture: all", *fields, "", ""])

    installed = "Status: install ok installed"
    offered = {**dict.fromkeys(host_packages.PODMAN, ()), "podman": ("Depends: runc",)}
    for name, text in {
        "apt.conf": f'Dir "{tmp_path}"; Dir::State::status "{tmp_path}/status"; Dir::Cache "";',
        "status": stanza("containerd.io", installed, "Conflicts: runc", "Provides: runc", "Replaces: runc")
        + stanza("docker-ce", installed, "Depends: containerd.io"),
        "etc/apt/sources.list": "deb [trusted=yes] file:/made-up ./\n",
        "var/lib/apt/lists/_made-up_._Packages": "".join(
            stanza(name, f"Filename: {name}.deb", "Size: 1", *fields) for name, fields in offered.items()
        ),
    }.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)

    def simulate(advice):
        argv = ["apt-get", "--simulate", *advice.partition("sudo apt-get ")[2].split()]
        env = {**os.environ, "APT_CONFIG": str(tmp_path / "apt.conf"), "LC_ALL": "C"}
        done = subprocess.run(argv, env=env, capture_output=True, text=True)
        return done.stderr if done.returncode else set(re.findall(r"(?m)^(?:Inst|Remv) \S+", done.stdout))

    return simulate


@pytest.mark.node
def test_apt_keeps_docker_when_it_follows_the_advice(simulate, tmp_path, monkeypatch):
    assert {"Remv docker-ce", "Remv containerd.io"} <= simulate(OLD_ADVICE)

    monkeypatch.setattr(platform, "freedesktop_os_release", lambda: {"ID": "ubuntu", "VERSION_CODENAME": "noble"})
    monkeypatch.setattr(host_packages, "_CONTAINERD_IO", tmp_path / "containerd.io.list")
    assert "remove is disabled" in simulate(host_packages.install_advice(host_packages.PODMAN))

    (tmp_path / "containerd.io.list").touch()
    wanted = {f"Inst {name}" for name in ("podman", "netavark", "aardvark-dns", "iptables")}
    assert simulate(host_packages.install_advice(host_packages.PODMAN)) == wanted
