import json
import tarfile

import pytest

from hookcheck.drivers.images.cache import Cache
from hookcheck.drivers.kind.driver import KindDriver
from hookcheck.drivers.kind.tools import fetched_program, tools, tools_are_cached
from hookcheck.model.errors import RuntimeUnavailableError
from trees import write


def test_a_channel_without_the_programs_is_named_and_nothing_is_cached(tmp_path, monkeypatch):
    channel = tmp_path / "channel"
    (channel / "noarch").mkdir(parents=True)
    (channel / "noarch/repodata.json").write_text('{"packages": {}}')
    monkeypatch.setenv("HOOKCHECK_CONDA_CHANNEL", channel.as_uri())
    cache = Cache(tmp_path / "cache")

    with pytest.raises(RuntimeUnavailableError) as raised:
        tools(cache, lambda _: None)

    assert channel.as_uri() in raised.value.cause
    assert "No candidates were found for" in raised.value.cause
    assert "HOOKCHECK_CONDA_CHANNEL" in raised.value.remedy
    assert not tools_are_cached(cache)
    assert [path.name for path in cache.root.glob("images/*/")] == [".uses"]


def test_on_arm64_setup_fetches_helm_from_a_channel_that_has_no_kubernetes(tmp_path, monkeypatch):
    record = {"name": "kubernetes-helm", "version": "3.19.0", "build": "0", "build_number": 0, "subdir": "noarch"}
    paths = {"paths_version": 1, "paths": [{"_path": "bin/helm", "path_type": "hardlink"}]}
    files = {"bin/helm": "helm", "info/index.json": json.dumps(record), "info/paths.json": json.dumps(paths)}
    package = "kubernetes-helm-3.19.0-0.tar.bz2"
    channel = write(tmp_path / "channel", {"noarch/repodata.json": json.dumps({"packages": {package: record}})})
    with tarfile.open(channel / "noarch" / package, "w:bz2") as archive:
        archive.add(write(tmp_path / "package", files), ".")
    monkeypatch.setenv("HOOKCHECK_CONDA_CHANNEL", channel.as_uri())
    monkeypatch.setattr("platform.machine", lambda: "aarch64")
    cache, said = Cache(tmp_path / "cache"), []

    KindDriver(cache).prefetch(said.append)

    assert fetched_program("helm", cache).read_text() == "helm", said
    assert "A cluster needs x86-64, and this machine is aarch64" in said[-1]
