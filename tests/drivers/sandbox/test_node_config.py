import socket
import subprocess
import tarfile

import pytest

from hookcheck.drivers.images import debian
from hookcheck.drivers.images.cache import Cache
from hookcheck.drivers.sandbox import SandboxDriver
from hookcheck.model.errors import UsageError
from hookcheck.model.node import NodeSpec

pytestmark = pytest.mark.node


def test_packages_are_there_without_a_network():
    with SandboxDriver().node(NodeSpec(packages=("hello",)), print) as node:
        script = "hello; apt-config dump | grep -i ::proxy"
        assert node.run(["sh", "-c", script], timeout=60).stdout == b"Hello, world!\n"
        assert "/usr/bin/hello" not in node.touched_paths()


def test_a_node_with_a_network_reaches_the_mirror_but_not_this_machine():
    with socket.create_server(("127.0.0.1", 0)) as mine, SandboxDriver().node(NodeSpec(network=True), print) as node:
        assert node.run(["sh", "-c", "apt-get install -qq hello && hello"], timeout=300).code == 0
        curl = ["curl", "-sm9", "--noproxy", "", f"http://127.0.0.1:{mine.getsockname()[1]}/"]
        assert b"is this machine" in node.run(curl, timeout=60).stdout


@pytest.mark.slow
def test_a_teams_own_image_boots_as_itself(tmp_path):
    own = tmp_path / "own.tar"
    own.write_bytes(debian.archive(SandboxDriver()._located_cache(), print).read_bytes())
    (tmp_path / "team").write_text("ours\n")
    subprocess.run(["tar", "-rf", own, "-C", tmp_path, "./team"], check=True)
    with SandboxDriver(Cache(tmp_path)).node(NodeSpec(release="ubuntu/jammy", rootfs=own), print) as node:
        script = "cat /team; systemctl is-active kubelet; . /etc/os-release; echo $ID"
        assert node.run(["sh", "-c", script], timeout=60).stdout.split() == [b"ours", b"active", b"debian"]


def test_an_archive_that_is_no_system_is_explained(tmp_path):
    with tarfile.open(tmp_path / "bare.tgz", "w:gz") as archive:
        archive.addfile(tarfile.TarInfo("usr/sbin/ip"))
    (tmp_path / "text").write_text("no archive")
    for name, message in (("bare.tgz", r"lacks systemd, .*python3\."), ("text", "Cannot unpack"), ("x", "Cannot read")):
        with pytest.raises(UsageError, match=message):
            SandboxDriver(Cache(tmp_path)).set_up(NodeSpec(rootfs=tmp_path / name), print)
    assert list(tmp_path.glob("images/*rootfs-*")) == []
