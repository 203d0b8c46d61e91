import json
import os
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from hookcheck.cli import main
from hookcheck.drivers.images.cache import Cache
from hookcheck.drivers.sandbox import SandboxDriver
from hookcheck.model.errors import RuntimeUnavailableError
from hookcheck.model.node import NodeSpec

KEEPER = """
from hookcheck.drivers.sandbox import SandboxDriver
from hookcheck.model.node import NodeSpec

with SandboxDriver().node(NodeSpec("kept"), lambda message: None) as node:
    print(node.keep())
"""


@pytest.fixture
def nodes(tmp_path, monkeypatch):
    """A cache with this machine's images, but none of its nodes."""
    (tmp_path / "images").symlink_to(Cache.locate(os.environ).directory("images"))
    monkeypatch.setenv("HOOKCHECK_CACHE", str(tmp_path))
    return tmp_path / "nodes"


def test_doctor_names_what_is_missing_and_fails(monkeypatch, capsys):
    monkeypatch.setattr("platform.system", lambda: "Darwin")
    assert main(["doctor"]) == 1
    assert "missing  A sandbox node needs Linux" in capsys.readouterr().out


@pytest.mark.node
def test_doctor_builds_nothing(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("HOOKCHECK_CACHE", str(tmp_path))
    assert main(["doctor"]) == 0
    assert "Run: hookcheck setup" in capsys.readouterr().out
    assert list(tmp_path.glob("*/*")) == []


@pytest.mark.node
def test_after_setup_doctor_boots_a_node(capsys):
    assert (main(["setup"]), main(["doctor"])) == (0, 0)
    assert "ok       A node passed the isolation probes and booted" in capsys.readouterr().out


@pytest.mark.node
def test_setup_gets_the_clusters_programs_without_a_container_engine(monkeypatch, capsys):
    monkeypatch.setattr("hookcheck.drivers.kind.choice.find_program", lambda _: None)
    monkeypatch.setenv("HOOKCHECK_ENGINE", "podman")
    assert main(["setup"]) == 0
    said = capsys.readouterr().out
    programs = Path(said.partition("kind, kubectl and helm are in ")[2].partition(".\n")[0])
    assert all((programs / name).is_file() for name in ("kind", "kubectl", "helm"))
    assert "Skipped the cluster's node image. A cluster needs a container engine." in said


@pytest.mark.linux
def test_clean_removes_an_unfinished_image_but_not_one_being_built(tmp_path):
    (tmp_path / "images/.killed.partial/root").mkdir(parents=True)
    cache, swept = Cache(tmp_path), []
    cache.entry("busy", 1, lambda _: swept.extend(cache.sweep()), print)
    assert [path.name for path in swept] == [".killed.partial"]
    assert not swept[0].exists()


@pytest.mark.node
def test_clean_tells_abandoned_kept_and_running_nodes_apart(nodes, capsys):
    with pytest.raises(RuntimeUnavailableError, match="hookcheck clean"), SandboxDriver().node(NodeSpec(), print):  # noqa: PT012
        (abandoned,) = nodes.iterdir()
        record = json.loads((abandoned / "keeper.json").read_text())
        os.kill(record["keeper"], signal.SIGKILL)
    (nodes / "mine").mkdir()
    enter = shlex.split(subprocess.check_output([sys.executable, "-c", KEEPER], text=True))
    try:
        with SandboxDriver().node(NodeSpec(), print) as running:
            assert main(["clean"]) == 0
            assert f"Removed the abandoned node {abandoned.name}" in capsys.readouterr().out
            assert not any(Path(path).exists() for path in (abandoned, *record["cgroups"]))
            assert subprocess.check_output([*enter, "hostname"]) == b"kept\n"
            assert main(["clean", "--kept"]) == 0
            assert running.run(["true"], timeout=60).code == 0
        assert [path.name for path in nodes.iterdir()] == ["mine"]
    finally:
        main(["clean", "--kept"])
