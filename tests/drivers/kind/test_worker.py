import json
import os
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from hookcheck.drivers.kind import guard
from hookcheck.drivers.kind.driver import KindDriver
from hookcheck.drivers.sandbox.isolation import Probe
from hookcheck.model.errors import RuntimeUnavailableError, UsageError
from hookcheck.model.node import NodeSpec
from hookcheck.run.cluster.lease import Clusters
from hookcheck.run.options import RunOptions
from hookcheck.testing.contract import DriverContract


@pytest.fixture(scope="module")
def driver():
    return KindDriver()


@pytest.fixture(scope="module")
def lease(driver):
    with closing(Clusters(driver, RunOptions("kind", 60, print))) as clusters, clusters.lease() as lease:
        lease.renew()
        yield lease


def node_names(lease):
    return {node["metadata"]["name"] for node in lease.api.call("GET", "/api/v1/nodes")["items"]}


def output(node, *argv):
    done = node.run(argv, timeout=90)
    assert done.code == 0, done.stderr.decode()
    return done.stdout


@pytest.mark.node
@pytest.mark.cluster
@pytest.mark.usefixtures("lease")  # No other case may see these Nodes come and go.
class TestContract(DriverContract):
    driver = KindDriver()


def test_a_kind_node_is_not_made_from_a_teams_own_image():
    with pytest.raises(UsageError, match="own image"), KindDriver().node(NodeSpec(rootfs=Path("os.tar")), print):
        pass


@pytest.mark.node
@pytest.mark.cluster
def test_a_node_that_fails_a_probe_is_refused_before_it_joins(driver, lease, monkeypatch):
    monkeypatch.setattr(guard, "_PROBES", (*guard._PROBES, Probe("it has a shell", "[ ! -x /bin/sh ]")))

    with pytest.raises(RuntimeUnavailableError, match="not guarded") as refused, driver.node(NodeSpec("open"), print):
        pytest.fail("the node was handed out")

    assert refused.value.cause.splitlines()[1:] == ["  it has a shell"]
    assert "open" not in node_names(lease)


@pytest.mark.node
@pytest.mark.cluster
def test_a_node_replaces_its_namesake_runs_a_loaded_image_and_leaves_nothing(driver, lease, tmp_path, monkeypatch):
    before, image = node_names(lease), f"mine-{os.getpid()}:1"
    with tempfile.TemporaryDirectory() as state, driver.node(NodeSpec("twin"), print) as first:
        settings = tmp_path / "storage.conf"
        settings.write_text(f'[storage]\ndriver = "vfs"\ngraphroot = "{tmp_path}/store"\nrunroot = "{state}"\n')
        monkeypatch.setenv("CONTAINERS_STORAGE_CONF", str(settings))
        files = output(first, "tar", "-xOf", "/kind/images/localhost_hookcheck_busybox_1.tar", "shell.tar")
        (tmp_path / "files.tar").write_bytes(files)
        subprocess.run(["unshare", "--net", "--mount", "podman", "import", tmp_path / "files.tar", image], check=True)
        assert lease.access.load_image(image)
        assert image.encode() in output(first, "ctr", "--namespace=k8s.io", "images", "list", "--quiet")

        with driver.node(NodeSpec("twin"), print) as second:
            assert first.run(["pidof", "kubelet"], timeout=30).code == 1
            second.put(lease.access.provided.kubeconfig, "/root/.kube/config")
            pinned = json.dumps({"spec": {"nodeName": "twin"}})
            output(second, "kubectl", "run", "it", f"--image={image}", f"--overrides={pinned}", "--", "sleep", "600")
            output(second, "kubectl", "wait", "pod/it", "--for=condition=Ready", "--timeout=60s")
            assert output(second, "pgrep", "-xf", "sleep 600")
            pods = lease.api.call("GET", "/api/v1/pods", fieldSelector="spec.nodeName=twin")["items"]
            assert [pod["metadata"]["name"] for pod in pods] == ["it"]  # No kube-proxy.
            directory = second.original("/").parent

        assert node_names(lease) == before
        assert not second.running
        assert not directory.exists()
        assert list(Path("/sys/fs/cgroup").glob(f"**/{directory.name}")) == []
