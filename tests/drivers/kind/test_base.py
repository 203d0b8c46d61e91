"""Which node image is used. A registry on loopback stands in for Docker Hub, and a small image for kindest/node."""

import json
import os
import socket
import tarfile
from dataclasses import replace

import pytest

from hookcheck.drivers.images.cache import Cache
from hookcheck.drivers.kind import base
from hookcheck.drivers.kind.driver import KindDriver
from hookcheck.drivers.kind.image_facts import BUSYBOX, VERSION
from hookcheck.model.errors import RuntimeUnavailableError, UsageError
from hookcheck.model.stand_in import conditions
from hookcheck.run.cluster.lease import Clusters
from hookcheck.run.options import RunOptions
from image_registry import digest_of, serving, two_platform_image
from trees import write


@pytest.fixture
def registry(tmp_path):
    """Gives Podman's environment, the paths asked for, and the digest of its image, which it passes off as kind's."""
    image = two_platform_image(write(tmp_path, {"file": ""}) / "file")
    image[base.STOCK.partition("@")[2]] = image["1"]
    listener = socket.create_server(("127.0.0.1", 0))
    settings, location = tmp_path / "registries.conf", f"127.0.0.1:{listener.getsockname()[1]}"
    settings.write_text(f'[[registry]]\nprefix = "docker.io"\nlocation = "{location}"\ninsecure = true\n')
    environ = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "CONTAINERS_REGISTRIES_CONF": str(settings)}
    with serving(listener, image) as asked:
        yield environ, asked.paths, digest_of(image["1"][1])


def test_an_unknown_image_is_refused():
    with pytest.raises(UsageError, match="packages or registry"):
        base.wants_stock({"HOOKCHECK_KIND_IMAGE": "hub"})


def test_the_digest_is_of_this_kubernetes():
    """With a new version, take the digest from the notes of the kind release that `tools.py` names."""
    assert (VERSION, base.STOCK.partition(":")[2][:12]) == ("v1.34.3", "08497ee19eac")


@pytest.mark.node
def test_by_default_no_registry_is_asked_even_if_one_answers(registry, tmp_path, monkeypatch):
    environ, asked, _ = registry
    monkeypatch.setattr(base, "node_image", lambda *_: tmp_path / "built")
    assert base.find_base(Cache(tmp_path), "podman", environ, print) == base.Base(tmp_path / "built", stock=False)
    assert not asked


@pytest.mark.node
def test_the_registrys_image_is_taken_only_if_it_has_the_digest(registry, tmp_path, monkeypatch):
    environ, asked, digest = registry
    cache = Cache(tmp_path / "cache")
    with pytest.raises(RuntimeUnavailableError, match=r"(?s)does not match.*Unset HOOKCHECK_KIND_IMAGE"):
        base.stock_base(cache, "podman", environ, print)
    assert f"/v2/kindest/node/manifests/{base.STOCK.partition('@')[2]}" in asked

    monkeypatch.setattr(base, "STOCK", f"docker.io/kindest/node@{digest}")
    pulled = base.stock_base(cache, "podman", environ, print)
    with tarfile.open(pulled.archive) as archive:
        assert json.load(archive.extractfile("manifest.json"))[0]["RepoTags"] == [pulled.name]


@pytest.mark.node
@pytest.mark.cluster
def test_a_node_without_the_busybox_image_is_given_it(shared_cluster, tmp_path):
    def images(*arguments):
        result = shared_cluster.engine.in_node(["ctr", "--namespace=k8s.io", "images", *arguments], timeout=60)
        assert result.code == 0, result.stderr
        return result.stdout.decode().split()

    assert base.base_is_cached(Cache.locate(os.environ), "podman", {})
    clusters = Clusters(KindDriver(), RunOptions("kind", 60, print))
    try:
        with clusters.lease():  # No other test has a Pod meanwhile.
            images("remove", BUSYBOX)
            try:
                assert BUSYBOX not in images("list", "--quiet")
                stock, cache = base.Base(tmp_path, stock=True), Cache.locate(os.environ)
                stock.complete(shared_cluster.engine, tmp_path, shared_cluster.programs, cache, print)
                assert BUSYBOX in images("list", "--quiet")
            finally:
                images("import", "/kind/images/localhost_hookcheck_busybox_1.tar")
    finally:
        clusters.close()


@pytest.mark.node
@pytest.mark.cluster
def test_only_a_run_on_the_registrys_image_says_that_it_is_untested(shared_cluster):
    assert "not tested" not in " ".join(shared_cluster.stand_ins)
    assert (
        "kindest/node, with which hookcheck is not tested"
        in conditions(replace(shared_cluster, stock=True).stand_ins)[0]
    )
