"""scripts/setup, on made-up machines. Nothing here installs anything."""

import importlib
import io
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="The scripts are for a POSIX shell.")

SCRIPTS = Path(__file__).parents[2] / "scripts"
BASE = ("nsenter", "unshare", "setpriv", "tar", "apt-get")
BOOKWORM = {"ID": "debian", "VERSION_CODENAME": "bookworm"}
JAMMY = {"ID": "ubuntu", "ID_LIKE": "debian", "VERSION_CODENAME": "jammy", "PRETTY_NAME": "Ubuntu 22.04"}
NOBLE = {"ID": "ubuntu", "ID_LIKE": "debian", "VERSION_CODENAME": "noble"}


def program(directory, name, body=""):
    directory.mkdir(parents=True, exist_ok=True)
    (directory / name).write_text(f"#!/bin/sh\n{body}\n")
    (directory / name).chmod(0o755)


@pytest.fixture
def part(monkeypatch):
    monkeypatch.syspath_prepend(SCRIPTS)
    return lambda name: importlib.import_module(f"preparation.{name}")


@pytest.fixture
def needs_on(part, tmp_path, monkeypatch):
    def make(release, *programs):
        for name in programs:
            program(tmp_path, name)
        monkeypatch.setattr("platform.freedesktop_os_release", lambda: release)
        monkeypatch.setattr(part("packages"), "_SEARCHED", str(tmp_path))
        needs = part("packages").Needs()
        needs.add_node()
        return needs

    return make


def test_a_node_needs_one_package(needs_on):
    needs = needs_on(JAMMY, *BASE)
    assert (needs.apt_packages(), needs.gaps) == (["mmdebstrap"], [])


@pytest.mark.parametrize(
    ("release", "present", "packages", "gaps"),
    [
        (BOOKWORM, [], "aardvark-dns chromium iptables netavark podman runc", []),
        (NOBLE, ["runc", "iptables", "google-chrome"], "aardvark-dns netavark podman", []),
        (NOBLE, ["runc", "iptables", "chromium"], "aardvark-dns netavark podman", ["is a snap"]),
        (JAMMY, ["podman"], "", ["Ubuntu 22.04 does not package", "is a snap"]),
        (JAMMY, ["podman", "netavark", "aardvark-dns", "runc", "google-chrome"], "iptables", []),
    ],
)
def test_the_tests_get_what_the_release_has(needs_on, release, present, packages, gaps):
    needs = needs_on(release, *BASE, "mmdebstrap", "git", "nvim", "shellcheck", *present)
    needs.add_podman()
    needs.add_test_programs()
    assert needs.apt_packages() == packages.split()
    assert all(words in gap for words, gap in zip(gaps, needs.gaps, strict=True))


def test_another_distribution_gets_its_own_command(needs_on, part):
    with pytest.raises(part("steps").SetupError, match="sudo dnf install mmdebstrap"):
        needs_on({"ID": "fedora"}, *BASE[:-1]).apt_packages()


@pytest.fixture
def shell(tmp_path):
    """Runs a copy of a script where the only programs are text tools and those that a test puts in `bin`."""
    shutil.copytree(SCRIPTS, tmp_path / "scripts")
    program(tmp_path / "bin", "id", "echo 0")
    for name in ("dirname", "env", "grep", "sed", "tr"):
        (tmp_path / "bin" / name).symlink_to(shutil.which(name))

    def run(script, *arguments, **variables):
        env = {"PATH": str(tmp_path / "bin"), **variables}
        return subprocess.run([tmp_path / "scripts" / script, *arguments], env=env, capture_output=True, text=True)

    return run


def test_apt_may_not_remove_a_package(shell, tmp_path):
    program(tmp_path / "bin", "apt-get", 'echo "apt-get $*" >&2; [ "$1" = update ]')
    done = shell("apt-install", "runc")
    assert done.returncode == 2
    installs = re.findall("apt-get install .*", done.stderr)
    assert ["--no-remove" in command for command in installs] == [True, True]  # What ran, and what is advised.


@pytest.mark.parametrize(
    ("offered", "remedy"), [("python3.11-venv", "apt-get install --no-remove python3.11-venv"), ("", "Install it, or")]
)
def test_an_old_python_is_named_with_what_the_release_offers(shell, tmp_path, offered, remedy):
    program(tmp_path / "bin", "python3", '[ "$1" = -V ] && echo Python 3.10.12')
    program(tmp_path / "bin", "apt-cache", f'[ "$2" = "{offered}" ] && echo "Package: $2"')
    done = shell("setup")
    assert done.returncode == 2
    assert "python3 is Python 3.10.12" in done.stderr
    assert remedy in done.stderr


def test_sudo_is_asked_to_keep_every_setting_of_hookcheck(shell, tmp_path):
    program(tmp_path / "bin", "id", "echo 1000")
    assert "sudo is not installed" in shell("as-root", "true").stderr
    program(tmp_path / "bin", "sudo", 'echo "$1"')
    kept = shell("as-root", "true", HOOKCHECK_CACHE="/a", HOOKCHECK_ENGINE="docker", OTHER="b").stdout
    names = set(kept.strip().removeprefix("--preserve-env=").split(","))
    assert names & {"HOOKCHECK_CACHE", "HOOKCHECK_ENGINE", "OTHER"} == {"HOOKCHECK_CACHE", "HOOKCHECK_ENGINE"}


def test_the_tools_are_added_after_a_demo_and_nothing_is_installed_twice(part, tmp_path, monkeypatch):
    program(tmp_path / ".venv/bin", "python", f'[ "$2" != pip ] || echo "$*" >> {tmp_path}/pip')
    for name in ("pyproject.toml", "constraints.txt"):
        (tmp_path / name).write_text("old")
    monkeypatch.setattr("sys.prefix", str(tmp_path / ".venv"))

    def install(*purposes):
        for purpose in purposes:
            part("environment").install(tmp_path, part("display").Display(io.StringIO()), for_development=purpose)
        return [line.endswith("[dev]") for line in (tmp_path / "pip").read_text().splitlines()]

    assert install(False, False, True, True, False) == [False, True]
    (tmp_path / "constraints.txt").write_text("new")
    assert install(False, True) == [False, True, False, True]


def test_the_image_can_be_built_before_any_library_is_installed():
    done = subprocess.run([sys.executable, "-S", SCRIPTS / "prepare", "--help"], capture_output=True, text=True)
    assert "--demo" in done.stdout, done.stderr
    imports = f"import runpy; runpy.run_path({str(SCRIPTS / 'preparation/image.py')!r})"
    subprocess.run(
        [sys.executable, "-S", "-c", f"{imports}; import hookcheck.drivers.sandbox.proxy.server"], check=True
    )


def test_a_failed_step_shows_what_the_program_said(part):
    with pytest.raises(part("steps").SetupError, match=r"^Could not work:\nno space$"):
        part("steps").run("work", ["sh", "-c", "echo busy; echo no space >&2; exit 1"])


def two_jobs(display):
    with display.line() as first:
        first("Installing")
        with display.line() as second:
            second("Downloading " + "x" * 200)
            second("Unpacking")
        display.done("Built")
    display.done("Installed")


def test_a_log_has_one_plain_line_for_each_step(part):
    log = io.StringIO()
    two_jobs(part("display").Display(log))
    steps = [re.fullmatch(r"\[ *\d+ s\] (\w+)[ x]*", line)[1] for line in log.getvalue().splitlines()]
    assert steps == ["Installing", "Downloading", "Unpacking", "Built", "Installed"]


def test_a_terminal_is_left_with_only_the_results(part, monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

        def fileno(self):
            return 1

    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr("os.get_terminal_size", lambda _: os.terminal_size((40, 24)))
    terminal, screen = Terminal(), []
    two_jobs(part("display").Display(terminal))
    for up, line in re.findall(r"(\x1b\[A)|(\[ *\d+ s\] .*?)\r\n", terminal.getvalue()):
        screen = screen[:-1] if up else [*screen, line]
        assert len(line) < 40
    assert "Unpacking..." in terminal.getvalue()
    assert [line.partition("] ")[2] for line in screen] == ["Built", "Installed"]
