import os
import socket
import subprocess
import sys

import pytest

from hookcheck.drivers import process
from hookcheck.drivers.images import debian_release
from hookcheck.drivers.images.cache import RELOCATE, Cache
from hookcheck.drivers.sandbox import SandboxDriver
from hookcheck.drivers.sandbox.diagnosis import diagnose
from hookcheck.model.maintenance import Health
from hookcheck.model.node import NodeSpec

pytestmark = pytest.mark.node


def found(cache, health):
    return [f"{each.finding}\n{each.remedy}" for each in diagnose(cache) if each.health is health]


@pytest.fixture
def offline(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        yield lambda: monkeypatch.setenv("HOOKCHECK_DEBIAN_MIRROR", f"http://127.0.0.1:{closed.getsockname()[1]}")


def test_without_an_image_a_mirror_that_does_not_answer_is_a_fault_of_the_network(tmp_path, offline):
    offline()
    (fault,) = found(Cache(tmp_path), Health.MISSING)
    assert "could not be fetched" in fault
    assert "Check the network" in fault


def test_with_an_image_a_machine_may_be_offline(offline):
    SandboxDriver().set_up(NodeSpec(ansible=None), print)
    offline()
    diagnoses = list(diagnose(Cache.locate(os.environ)))
    assert Health.MISSING not in {each.health for each in diagnoses}
    assert diagnoses[-1].health is Health.LIMITED
    assert "could not be fetched" in diagnoses[-1].finding


def test_keys_that_do_not_verify_the_mirror_are_not_blamed_on_the_network(tmp_path, monkeypatch):
    monkeypatch.setattr(debian_release, "SHIPPED_KEYS", tmp_path / "none")
    monkeypatch.setattr(debian_release, "HOST_KEYRING", tmp_path / "none")
    (fault,) = found(Cache(tmp_path), Health.MISSING)
    assert "signed by no valid key" in fault
    assert "network" not in fault


@pytest.mark.parametrize(
    ("program", "script", "cause"),
    [
        ("tar", "echo 'tar (busybox) 1.36.1'", "the one from GNU tar"),
        ("nsenter", '[ "$1" = --version ] && echo util-linux', "Cannot enter a node"),
        ("setpriv", '[ "$1" = --version ] && echo util-linux', "cannot confine"),
        ("mmdebstrap", "echo 'no Perl module' >&2; exit 2", "does not run:\nno Perl module"),
        ("mmdebstrap", "echo mmdebstrap 0.4.1", "0.7.5 or later, not 0.4.1"),
    ],
)
def test_a_program_that_is_there_but_does_not_work_is_found(tmp_path, monkeypatch, program, script, cause):
    (tmp_path / program).write_text(f"#!/bin/sh\n{script}\n")
    (tmp_path / program).chmod(0o755)
    monkeypatch.setattr(process, "SYSTEM_PATH", f"{tmp_path}:{process.SYSTEM_PATH}")
    first = next(each for each in diagnose(Cache(tmp_path / "cache")) if each.health is Health.MISSING)
    assert cause in first.finding


def test_a_cache_that_cannot_hold_an_overlay_is_found_before_any_build(tmp_path):
    """As in a container, whose own root is an overlay. The mount exists only in this test's namespace."""
    script = """
        mkdir lower upper cache
        mount -t tmpfs none upper && mkdir upper/files upper/work
        mount -t overlay overlay -o lowerdir=lower,upperdir=upper/files,workdir=upper/work cache
        HOOKCHECK_CACHE=$PWD/cache exec "$0" -m hookcheck doctor
    """
    done = subprocess.run(
        ["unshare", "--mount", "sh", "-ec", script, sys.executable], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 1, done.stderr
    assert "missing  Cannot set up a sandbox node: cannot mount overlay" in done.stdout
    assert RELOCATE in done.stdout
