import signal
import subprocess
import sys
from pathlib import Path

import pytest

from hookcheck.drivers.images.cache import Cache
from hookcheck.model.errors import RuntimeUnavailableError

BUILDER = """
import pathlib, select, sys
from hookcheck.drivers.images.cache import Cache

def build(into):
    (into / "half").touch()
    print("building", flush=True)
    while not select.select([sys.stdin], [], [], 0.1)[0]:  # A signal that comes just before a read does not end it.
        pass
    (into / "whole").touch()

Cache(pathlib.Path(sys.argv[1])).entry("layer", 1, build, lambda message: print(message, flush=True))
"""


def start_builder(root):
    pipe = subprocess.PIPE
    return subprocess.Popen([sys.executable, "-c", BUILDER, root], stdin=pipe, stdout=pipe, stderr=pipe, text=True)


def content(entry):
    return sorted(path.name for path in entry.iterdir())


def test_an_entry_is_built_once_for_each_recipe(tmp_path):
    built = []
    first, again, other = (Cache(tmp_path).entry("layer", recipe, built.append, print) for recipe in (1, 1, 2))
    assert first == again != other
    assert len(built) == 2


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda number: number.name)
def test_an_interrupted_build_is_never_used(tmp_path, number):
    with start_builder(tmp_path) as builder:
        assert builder.stdout.readline() == "building\n"
        builder.send_signal(number)
        assert builder.wait(30) == -number
    if number != signal.SIGKILL:
        assert content(tmp_path / "images") == [".layer.lock", ".uses"]
    entry = Cache(tmp_path).entry("layer", 1, lambda into: (into / "fresh").touch(), print)
    assert content(entry) == ["fresh"]
    assert content(tmp_path / "images") == [".layer.lock", ".uses", entry.name]


def test_a_second_process_waits_for_the_first_build(tmp_path):
    with start_builder(tmp_path) as first:
        assert first.stdout.readline() == "building\n"
        with start_builder(tmp_path) as second:
            assert "Waiting for another hookcheck process" in second.stdout.readline()
            first.communicate("\n", timeout=60)
            assert second.communicate(timeout=60) == ("", "")
    assert content(Cache(tmp_path).entry("layer", 1, pytest.fail, print)) == ["half", "whole"]


@pytest.mark.parametrize(
    ("environ", "root"),
    [({"XDG_CACHE_HOME": "/xdg"}, "/xdg/hookcheck"), ({"XDG_CACHE_HOME": "/xdg", "HOOKCHECK_CACHE": "/own"}, "/own")],
)
def test_location(environ, root):
    assert Cache.locate(environ).root == Path(root)


def test_an_unusable_location_names_the_remedy(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(RuntimeUnavailableError, match=r"(?s)Not a directory.*HOOKCHECK_CACHE"):
        Cache(tmp_path / "file").entry("layer", 1, print, print)
