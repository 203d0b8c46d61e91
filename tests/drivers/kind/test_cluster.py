import os
import subprocess
import tarfile
import tempfile

import pytest

from hookcheck.drivers.kind.driver import KindDriver

pytestmark = [pytest.mark.node, pytest.mark.cluster]


@pytest.fixture
def state():
    with tempfile.TemporaryDirectory() as directory:  # Podman refuses a long path.
        yield directory


def test_an_image_is_loaded_from_the_users_podman(tmp_path, state, monkeypatch):
    settings = tmp_path / "storage.conf"
    settings.write_text(f'[storage]\ndriver = "vfs"\ngraphroot = "{tmp_path}/store"\nrunroot = "{state}"\n')
    monkeypatch.setenv("CONTAINERS_STORAGE_CONF", str(settings))
    with tarfile.open(tmp_path / "files.tar", "w") as files:
        files.add(settings, "file")
    name = f"mine-{os.getpid()}:1"
    subprocess.run(["unshare", "--net", "--mount", "podman", "import", tmp_path / "files.tar", name], check=True)

    with KindDriver().cluster(print, keep=False) as cluster:
        assert not cluster.load_image("absent:1")
        assert cluster.load_image(name)
        listed = cluster.engine.in_node(["ctr", "--namespace=k8s.io", "images", "list", "--quiet"], timeout=60)
        assert f"docker.io/library/{name}" in listed.stdout.decode().split()
