"""`hookcheck clean --images`, on a scratch cache that real processes of several releases use."""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest

import hookcheck
from hookcheck.cli import main
from hookcheck.drivers.images.cache import Cache
from hookcheck.drivers.locks import locked

pytestmark = pytest.mark.linux

PACKAGE = Path(hookcheck.__file__).parent
USER = """
import os, sys
from hookcheck.drivers.images.cache import Cache

for name in sys.argv[1:]:
    Cache.locate(os.environ).entry(name, 1, lambda into: (into / "data").write_bytes(os.urandom(2 * 10**6)), print)
print("using", flush=True)
sys.stdin.read()
"""


@pytest.fixture
def images(tmp_path, monkeypatch):
    monkeypatch.setenv("HOOKCHECK_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))  # Without this machine's Docker.
    return Cache.locate(os.environ).directory("images")


@pytest.fixture
def clean(images, capsys):
    def run(*options):
        assert main(["clean", "--images", *options]) == 0
        return capsys.readouterr().out

    return run


@pytest.fixture
def other_release(tmp_path):
    """A copy of this one with another recipe."""
    package = tmp_path / "other/hookcheck"
    shutil.copytree(PACKAGE / "drivers", package / "drivers")
    for part in set(PACKAGE.iterdir()) - {PACKAGE / "drivers"}:
        (package / part.name).symlink_to(part)
    change_a_recipe(package.parent)
    return package.parent


def change_a_recipe(release):
    with (release / "hookcheck/drivers/images/stand_ins.sh").open("a") as script:
        script.write("true\n")


@contextmanager
def using(release, *names):
    argv, pipe = [sys.executable, "-S", "-c", USER, *names], subprocess.PIPE
    with subprocess.Popen(argv, env={**os.environ, "PYTHONPATH": str(release)}, stdin=pipe, stdout=pipe) as process:
        assert process.stdout.readline() == b"using\n"
        yield


def use(release, *names):
    with using(release, *names):
        pass


def unrecorded(images, name, digest="0123456789ab"):
    """As the first release leaves an entry."""
    (entry := images / f"{name}-{digest}").mkdir()
    return entry


def left(images):
    return sorted(path.name[:-13] for path in images.glob("[!.]*"))


def age(images, days):
    for record in images.glob(".uses/*/*"):
        os.utime(record, (time.time() - days * 86400,) * 2)


@pytest.mark.parametrize("end", [change_a_recipe, shutil.rmtree], ids=["upgraded", "uninstalled"])
def test_another_releases_images_stay_while_it_is_installed(images, clean, other_release, end):
    use(PACKAGE.parent, "base", "ours")
    use(other_release, "base", "theirs")
    assert clean() == f"No unused image in {images}.\n"
    (theirs,) = images.glob("theirs-*")
    end(other_release)
    assert clean().splitlines() == [
        f"Removed the image {theirs.name} (2 MB): the release that used it is no longer installed.",
        f"Freed 2 MB in {images}. Images that stay: 2.",
    ]
    assert left(images) == ["base", "ours"]
    assert len(list(images.glob(".uses/*"))) == 1
    assert not list(images.glob(".*.partial"))


def test_an_image_goes_when_it_has_not_been_used_for_long(images, clean, other_release):
    use(PACKAGE.parent, "base", "packages", "rootfs")
    use(other_release, "theirs")
    age(images, 31)
    use(PACKAGE.parent, "base", "rootfs")
    assert "No unused image" in clean("--unused-for=32")
    assert clean().count("not used for 30 days or more") == 2
    assert left(images) == ["base", "rootfs"]


def test_a_run_keeps_its_images_whatever_happens_to_its_release(images, clean, other_release):
    with using(other_release, "theirs"):
        shutil.rmtree(other_release)
        assert "No unused image" in clean("--unused-for=0")
    assert "Removed the image theirs-" in clean()


def test_what_this_release_needs_stays_without_a_record(images, clean):
    from hookcheck.drivers.kind import tools

    needed = Cache(images.parent).place(tools._NAME, tools._recipe())
    needed.mkdir()
    (needed / "bin").mkdir()
    for name in tools.PROGRAMS:
        (needed / "bin" / name).touch()
    earlier = unrecorded(images, tools._NAME)
    assert "no use of it is recorded" in clean("--unused-for=0")
    assert (needed.exists(), earlier.exists()) == (True, False)


@pytest.mark.node
def test_on_arm64_the_programs_are_helm_alone(images, clean, monkeypatch):
    from hookcheck.drivers.kind import tools

    monkeypatch.setattr(tools, "platform", SimpleNamespace(machine=lambda: "aarch64"))
    programs = Cache(images.parent).place(tools._NAME, tools._recipe()) / "bin"
    programs.mkdir(parents=True)
    (programs / "helm").touch()
    assert "No unused image" in clean()


def test_a_build_under_way_may_rest_on_any_unrecorded_image(images, clean):
    unrecorded(images, "parent")
    (images / ".child.partial").mkdir()
    with locked(images / ".child.lock", create=True):
        assert "No unused image" in clean()
        assert (images / ".child.partial").exists()
    assert "Removed the image parent-" in clean()


def test_a_kept_cluster_keeps_its_programs_and_its_store(images, clean):
    from hookcheck.drivers.kind import podman
    from hookcheck.drivers.kind.home import Home

    programs, store, _ = (unrecorded(images, name) for name in ("programs", "store", "spare"))
    home = Home(images.parent / "clusters/hookcheck-0123abcd")
    home.path.mkdir(parents=True)
    home.kept.touch()
    with locked(home.path):
        assert "No unused image" in clean()  # It is still starting.
        podman.add_store(home.path, store)
        home.ready.write_text(json.dumps({"programs": str(programs / "bin")}))
        clean()
    assert left(images) == ["programs", "store"]


def test_a_node_of_unknown_layers_stops_the_cleaning(images, capsys):
    unrecorded(images, "layer")
    node = images.parent / "nodes/hookcheck-0123456789ab"
    node.mkdir(parents=True)
    (node / "keeper.json").write_text(json.dumps({"keeper": os.getpid()}))
    with locked(node):
        assert main(["clean", "--images"]) == 4
    assert "is out of sight" in capsys.readouterr().err
    assert left(images) == ["layer"]


def test_a_shared_package_counts_only_if_its_last_link_goes(images, clean):
    use(PACKAGE.parent, "repository")
    (staying,) = images.glob("repository-*")
    going, pool = unrecorded(images, "repository"), unrecorded(images, "pool-base")
    (going / "own").write_bytes(os.urandom(3 * 10**6))
    for source, target in ((staying / "data", going), (staying / "data", pool), (going / "own", pool)):
        os.link(source, target / source.name)
    assert "Freed 3 MB" in clean()
    assert list(images.glob("[!.]*")) == [staying]


def test_only_the_option_removes_images_and_only_ours(images, clean, tmp_path, capsys):
    unrecorded(images, "old")
    (images / "notes").mkdir()
    (images / "link-0123456789ab").symlink_to(tmp_path)
    assert (main(["clean"]), capsys.readouterr().out) == (0, "Nothing to remove.\n")
    (images / ".killed.partial").mkdir()
    before = sorted(images.iterdir())
    listed = clean("--dry-run")
    assert "Would remove the image old-0123456789ab" in listed
    assert "Would free" in listed
    assert sorted(images.iterdir()) == before
    clean()
    assert sorted(path.name for path in images.glob("[!.]*")) == ["link-0123456789ab", "notes"]


def test_no_cache_is_made(images, clean):
    shutil.rmtree(images.parent)
    assert "No unused image" in clean()
    assert not images.parent.exists()


@pytest.mark.parametrize("options", ["--dry-run", "--unused-for=1", "--images --dry-run --kept"])
def test_options_that_make_no_sense_together(images, options):
    assert main(["clean", *options.split()]) == 2


@pytest.mark.node
def test_a_real_nodes_layers_are_known_to_be_running_and_standard(tmp_path):
    from hookcheck.drivers.images.cache import entries
    from hookcheck.drivers.pruning.running import named_by_nodes_and_clusters
    from hookcheck.drivers.pruning.standard import standard_images
    from hookcheck.drivers.sandbox import SandboxDriver
    from hookcheck.model.node import NodeSpec

    (images := tmp_path / "images").symlink_to(Cache.locate(os.environ).directory("images"))
    with SandboxDriver(Cache(tmp_path)).node(NodeSpec(ansible="2.12"), print):
        running = named_by_nodes_and_clusters(tmp_path, entries(images))
    assert {"system", "furniture", "ansible-2.12", "repository"} < {name[:-13] for name in running}
    assert running < standard_images(Cache(tmp_path))
    assert not named_by_nodes_and_clusters(tmp_path, entries(images))
